#include "results/run_report.hpp"

#include <algorithm>
#include <bit>
#include <cctype>
#include <cmath>
#include <tuple>
#include <utility>

#include "util/input_error.hpp"
#include "util/json.hpp"
#include "util/strings.hpp"
#include "util/units.hpp"

namespace collinfo::inline results {
namespace {

auto identity(const ReportRow& row) {
  return std::tuple_cat(
      std::tie(row.collective, row.ranks, row.nodes),
      std::tuple(size_class(row.bytes_max), row.detail ? row.bytes_max : 0),
      std::tie(row.algorithm, row.parameters, row.reason, row.detail, row.library));
}

void add_count(Count& sum, Count more) { sum += std::min(more, unbounded - sum); }

void add_if_known(std::optional<double>& sum, const std::optional<double>& more) {
  if (more) sum = sum.value_or(0) + *more;
}

void merge_sites(std::vector<ReportSite>& sites) {
  std::ranges::sort(sites, {}, [](const ReportSite& one) { return one.site.key(); });
  std::vector<ReportSite> kept;
  for (ReportSite& one : sites) {
    if (!kept.empty() && kept.back().site == one.site) {
      kept.back().add(one);
    } else {
      kept.push_back(std::move(one));
    }
  }
  sites = std::move(kept);
}

void add_row(ReportRow& sum, const ReportRow& row) {
  sum.bytes_min = std::min(sum.bytes_min, row.bytes_min);
  sum.bytes_max = std::max(sum.bytes_max, row.bytes_max);
  add_count(sum.count, row.count);
  if (sum.predicted_seconds && row.predicted_seconds && sum.count > 0) {
    *sum.predicted_seconds += (*row.predicted_seconds - *sum.predicted_seconds) *
                              static_cast<double>(row.count) / static_cast<double>(sum.count);
  } else if (!sum.predicted_seconds) {
    sum.predicted_seconds = row.predicted_seconds;
  }
  sum.seconds += row.seconds;
  sum.cause.user_operation |= row.cause.user_operation;
  if (sum.cause.unmet.empty()) sum.cause.unmet = row.cause.unmet;
  sum.setup_seconds += row.setup_seconds;
  add_if_known(sum.waiting_seconds, row.waiting_seconds);
  sum.sites.insert(sum.sites.end(), row.sites.begin(), row.sites.end());
}

// As in leaders=ring or simd=sse4.2. Numbers and sizes start with a digit.
bool is_name(std::string_view value) {
  const auto is_allowed = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '.';
  };
  return !value.empty() && std::isalpha(static_cast<unsigned char>(value.front())) != 0 &&
         std::all_of(value.begin(), value.end(), is_allowed);
}

Json parameters_json(std::string_view parameters) {
  Json object = Json::object();
  for (const std::string_view setting : split(parameters, ',')) {
    const std::size_t equals = setting.find('=');
    const std::string value(setting.substr(equals + 1));
    object[std::string(setting.substr(0, equals))] =
        is_name(value) ? Json(value) : Json(parse_size(value));
  }
  return object;
}

std::string parameter_text(const std::string& name, const Json& value) {
  if (!is_name(name)) throw InputError("not a parameter name");
  const std::string word = word_of(value);
  const bool is_size = name == "segment";
  if (!is_size && is_name(word)) return fmt::format("{}={}", name, word);
  const Count number = parse_size(word);
  return fmt::format("{}={}", name,
                     is_size && number != 0 ? format_size(number) : std::to_string(number));
}

std::string parameters_text(const Json& object) {
  if (!object.is_object()) throw InputError("must be an object");
  std::vector<std::string> settings;
  for (const auto& setting : object.items()) {
    settings.push_back(at_place(in_quotes(setting.key()),
                                [&] { return parameter_text(setting.key(), setting.value()); }));
  }
  return join(settings, ",");
}

Cause read_cause(const Json& row) {
  Cause cause = row.contains("source") ? Cause{read_member(row, "source", string_of)}
                                       : cause_from_old_reason(string_of(row["reason"]));
  read_optional(row, "measured", cause.measured, flag_of);
  read_optional(row, "unmet", cause.unmet, [](const Json& list) {
    std::vector<std::string> names;
    for (const Json& name : list_of(list)) names.push_back(string_of(name));
    return names;
  });
  read_optional(row, "passthrough", cause.passthrough, string_of);
  read_optional(row, "user_operation", cause.user_operation, flag_of);
  return cause;
}

Json site_json(const ReportSite& one) {
  const CallSite& site = one.site;
  Json json = {{"object", site.object}, {"build_id", site.build_id}, {"address", site.address}};
  if (!site.function.empty()) json["function"] = site.function;
  if (!site.file.empty()) json.update({{"file", site.file}, {"line", site.line}});
  json.update({{"count", one.count}, {"seconds", one.seconds}});
  if (one.setup_seconds > 0) json["setup_seconds"] = one.setup_seconds;
  if (one.waiting_seconds) json["waiting_seconds"] = *one.waiting_seconds;
  for (const auto& [rank, calls] : one.late_ranks) {
    json["late_ranks"].push_back({{"rank", rank}, {"count", calls}});
  }
  if (const std::optional<SiteSums>& sums = one.sums) {
    json["sums"] = {{"most_calls", sums->most_calls},
                    {"call_shares", sums->call_shares},
                    {"samples", sums->samples},
                    {"working_seconds", sums->working_seconds}};
  }
  return json;
}

ReportSite read_site(const Json& json) {
  ReportSite one;
  read_optional(json, "object", one.site.object, string_of);
  read_optional(json, "build_id", one.site.build_id, string_of);
  read_optional(json, "address", one.site.address, count_of);
  read_optional(json, "function", one.site.function, string_of);
  read_optional(json, "file", one.site.file, string_of);
  read_optional(json, "line", one.site.line, count_of);
  one.count = read_member(json, "count", count_of);
  one.seconds = read_member(json, "seconds", seconds_of);
  read_optional(json, "setup_seconds", one.setup_seconds, seconds_of);
  read_optional(json, "waiting_seconds", one.waiting_seconds, seconds_of);
  read_optional(json, "late_ranks", one.late_ranks, [](const Json& list) {
    std::map<Count, Count> calls;
    for (const Json& late : list_of(list)) {
      add_count(calls[read_member(late, "rank", count_of)], read_member(late, "count", count_of));
    }
    return calls;
  });
  read_optional(json, "sums", one.sums, [](const Json& sums) {
    return SiteSums{
        read_member(sums, "most_calls", count_of), read_member(sums, "call_shares", seconds_of),
        read_member(sums, "samples", count_of), read_member(sums, "working_seconds", seconds_of)};
  });
  return one;
}

CallDetail read_detail(const Json& json) {
  return {read_member(json, "element_bytes", count_of), read_member(json, "commutative", flag_of),
          read_member(json, "predefined", flag_of), read_member(json, "in_place", flag_of),
          read_member(json, "equal_blocks", flag_of)};
}

void add_optional_keys(Json& json, const ReportRow& row) {
  if (!row.cause.passthrough.empty()) json["passthrough"] = row.cause.passthrough;
  if (row.cause.user_operation) json["user_operation"] = true;
  if (row.waiting_seconds) json["waiting_seconds"] = *row.waiting_seconds;
  if (row.setup_seconds > 0) json["setup_seconds"] = row.setup_seconds;
  if (const std::optional<CallDetail>& detail = row.detail) {
    json["detail"] = {{"element_bytes", detail->element_bytes},
                      {"commutative", detail->commutative},
                      {"predefined", detail->predefined},
                      {"in_place", detail->in_place},
                      {"equal_blocks", detail->equal_blocks}};
  }
  if (const std::optional<LibraryRun>& library = row.library) {
    json["library_algorithm"] = library->algorithm.empty() ? Json() : Json(library->algorithm);
    json["library_reason"] = library->reason;
  }
  if (row.predicted_seconds) json["predicted_seconds"] = *row.predicted_seconds;
  for (const ReportSite& site : row.sites) json["sites"].push_back(site_json(site));
}

LibrarySettings read_library_settings(const Json& json) {
  LibrarySettings settings;
  for (const auto& [name, value] : members_of(required_member(json, "variables"))) {
    settings.variables[name] = string_of(value);
  }
  read_optional(json, "rule_file", settings.rule_file, string_of);
  read_optional(json, "problem", settings.problem, string_of);
  return settings;
}

LearningTotals read_learning(const Json& json) {
  return {count_of(required_member(json, "races")), count_of(required_member(json, "new_winners")),
          seconds_of(required_member(json, "saved_seconds")),
          seconds_of(required_member(json, "trial_seconds"))};
}

// Unknown keys are ignored: a later release may add some within this version.
ReportRow read_row(const Json& json) {
  ReportRow row;
  row.collective = normalized(read_member(json, "collective", string_of));
  row.algorithm = normalized(read_member(json, "algorithm", string_of));
  read_optional(json, "parameters", row.parameters, parameters_text);
  row.reason = read_member(json, "reason", string_of);
  row.ranks = read_member(json, "ranks", count_of);
  row.nodes = read_member(json, "nodes", count_of);
  row.bytes_min = read_member(json, "bytes_min", count_of);
  row.bytes_max = read_member(json, "bytes_max", count_of);
  row.count = read_member(json, "count", count_of);
  row.seconds = read_member(json, "seconds", seconds_of);
  read_optional(json, "waiting_seconds", row.waiting_seconds, seconds_of);
  row.cause = read_cause(json);
  read_optional(json, "setup_seconds", row.setup_seconds, seconds_of);
  read_optional(json, "detail", row.detail, read_detail);
  read_optional(json, "predicted_seconds", row.predicted_seconds, seconds_of);
  read_optional(json, "library_algorithm", row.library, [&](const Json& name) {
    LibraryRun run{name.is_null() ? "" : string_of(name)};
    read_optional(json, "library_reason", run.reason, string_of);
    return run;
  });
  read_optional(json, "sites", row.sites, [](const Json& list) {
    std::vector<ReportSite> sites;
    for (const Json& site : list_of(list)) sites.push_back(read_site(site));
    return sites;
  });
  return row;
}

}  // namespace

int size_class(Count bytes) {
  return bytes == 0 ? 0
                    : 1 + static_cast<int>(std::bit_width(static_cast<std::uint64_t>(bytes - 1)));
}

Report merged(Report rows) {
  std::ranges::sort(rows, {}, identity);
  Report report;
  for (ReportRow& row : rows) {
    if (report.empty() || identity(report.back()) != identity(row)) {
      report.push_back(std::move(row));
      continue;
    }
    add_row(report.back(), row);
  }
  for (ReportRow& row : report) merge_sites(row.sites);
  return report;
}

void ReportSite::add(const ReportSite& other) {
  add_count(count, other.count);
  seconds += other.seconds;
  setup_seconds += other.setup_seconds;
  add_if_known(waiting_seconds, other.waiting_seconds);
  for (const auto& [rank, calls] : other.late_ranks) add_count(late_ranks[rank], calls);
  if (!other.sums) return;
  SiteSums& own = sums ? *sums : sums.emplace();
  own.most_calls = std::max(own.most_calls, other.sums->most_calls);
  own.call_shares += other.sums->call_shares;
  add_count(own.samples, other.sums->samples);
  own.working_seconds += other.sums->working_seconds;
}

// The waiting is what the calls' mean work leaves, so one long wait counts even if it was not
// sampled.
void finish_sites(Report& report) {
  for (ReportRow& row : report) {
    for (ReportSite& site : row.sites) {
      const SiteSums sums = std::exchange(site.sums, std::nullopt).value_or(SiteSums{});
      // The rank that counts may make its call from another line.
      site.count = std::max(site.count, sums.most_calls);
      if (sums.samples == 0) continue;
      const auto samples = static_cast<double>(sums.samples);
      site.waiting_seconds =
          std::max(0.0, site.seconds - sums.working_seconds / samples * sums.call_shares);
      add_if_known(row.waiting_seconds, site.waiting_seconds);
      for (auto& [rank, calls] : site.late_ranks) {
        calls =
            std::llround(static_cast<double>(calls) / samples * static_cast<double>(site.count));
      }
    }
    if (row.waiting_seconds) row.waiting_seconds = std::min(*row.waiting_seconds, row.seconds);
  }
}

std::string describe(const LearningTotals& totals) {
  return fmt::format("{} of {} races had a new winner, which saved about {}; trials cost about {}",
                     totals.new_winners, totals.races, format_seconds(totals.saved_seconds),
                     format_seconds(totals.trial_seconds));
}

std::string format_report(const Report& report, const RunInfo& info) {
  Json calls = Json::array();
  for (const ReportRow& row : report) {
    calls.push_back({{"collective", row.collective},
                     {"algorithm", row.algorithm},
                     {"parameters", parameters_json(row.parameters)},
                     {"reason", row.reason},
                     {"source", row.cause.source},
                     {"measured", row.cause.measured},
                     {"unmet", row.cause.unmet},
                     {"ranks", row.ranks},
                     {"nodes", row.nodes},
                     {"bytes_min", row.bytes_min},
                     {"bytes_max", row.bytes_max},
                     {"count", row.count},
                     {"seconds", row.seconds}});
    add_optional_keys(calls.back(), row);
  }
  Json root = {{"version", report_version}, {"complete", info.complete}};
  if (!info.library.empty()) root["library"] = info.library;
  if (info.ranks > 0) root["ranks"] = info.ranks;
  if (!info.parts.empty()) root["parts"] = info.parts;
  if (const std::optional<LearningTotals>& totals = info.learning) {
    root["learning"] = {{"races", totals->races},
                        {"new_winners", totals->new_winners},
                        {"saved_seconds", totals->saved_seconds},
                        {"trial_seconds", totals->trial_seconds}};
  }
  root["calls"] = std::move(calls);
  if (const std::optional<LibrarySettings>& settings = info.settings) {
    Json& json = root["library_settings"] = {{"variables", settings->variables}};
    if (!settings->rule_file.empty()) json["rule_file"] = settings->rule_file;
    if (!settings->problem.empty()) json["problem"] = settings->problem;
  }
  return dump(root);
}

RunInfo parse_run_info(const std::string& path, std::string_view contents) {
  return at_place(path, [&] {
    const JsonDocument document = parse_json(contents, "calls", report_version);
    RunInfo info;
    read_optional(document.root, "complete", info.complete, flag_of);
    read_optional(document.root, "library", info.library, string_of);
    read_optional(document.root, "ranks", info.ranks, count_of);
    read_optional(document.root, "parts", info.parts, string_of);
    read_optional(document.root, "library_settings", info.settings, read_library_settings);
    read_optional(document.root, "learning", info.learning, read_learning);
    return info;
  });
}

Report parse_report(const std::string& path, std::string_view contents) {
  return at_place(path, [&] {
    const JsonDocument document = parse_json(contents, "calls", report_version);
    if (!document.root.contains("calls") || !document.root["calls"].is_array()) {
      throw InputError("not a report: it has no list of \"calls\"");
    }
    Report report;
    for (const Json& row : document.root["calls"]) {
      report.push_back(
          at_place(fmt::format("call {}", report.size() + 1), [&] { return read_row(row); }));
    }
    return report;
  });
}

}  // namespace collinfo::inline results
