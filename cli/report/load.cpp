#include "cli/report/load.hpp"

#include <filesystem>
#include <fstream>
#include <limits>

#include "cli/report/sites.hpp"
#include "results/rank_record.hpp"
#include "util/files.hpp"
#include "util/input_error.hpp"
#include "util/json.hpp"
#include "util/strings.hpp"
#include "util/text.hpp"
#include "util/text_table.hpp"

namespace collinfo::inline cli {
namespace {

constexpr Count max_result_bytes = 256 << 20;

// The top-level key that tells the format.
std::string kind_of(const std::string& path, std::string_view contents) {
  if (normalized(path).ends_with(".csv")) {
    throw InputError("only JSON is read; give 'collinfo bench -o' a name that ends in .json");
  }
  // Each format's own reader checks the version.
  const Json root = parse_json(contents, "calls", std::numeric_limits<int>::max()).root;
  for (const char* key : {"calls", "measurements", "rules", "machine"}) {
    if (root.contains(key)) return key;
  }
  throw InputError(
      "not a report, a benchmark's results or a rule file: it has no \"calls\", \"measurements\" "
      "or \"rules\"");
}

// The calls of a run that has not finished are in a file for each rank.
void read_parts(const std::string& path, Run& run, std::vector<std::string>& notes) {
  namespace fs = std::filesystem;
  const fs::path parts = fs::path(path).parent_path() / run.info.parts;
  const auto record = std::make_unique<RankRecord>();
  Count found = 0;
  std::error_code missing;
  for (const fs::directory_entry& entry : fs::directory_iterator(parts.parent_path(), missing)) {
    if (entry.path().stem() != parts.filename() || !entry.is_regular_file(missing)) continue;
    try {
      std::ifstream file(entry.path(), std::ios::binary);
      if (!file.read(reinterpret_cast<char*>(record.get()), sizeof *record))
        throw InputError("it is cut short");
      for (ReportRow& row : report_of(*record)) run.calls.push_back(std::move(row));
      run.calls = merged(std::move(run.calls));
      ++found;
    } catch (const InputError& error) {
      notes.push_back(
          printable(fmt::format("{} is left out: {}", entry.path().string(), error.what())));
    }
  }
  finish_sites(run.calls);
  if (found >= run.info.ranks) return;
  notes.push_back(
      printable(fmt::format("{}: only {} of {} left their calls in {}", path, found,
                            counted(run.info.ranks, "rank"), parts.parent_path().string())));
}

}  // namespace

std::string shown_algorithm(const ReportRow& row) {
  // One rank needs no algorithm.
  if (!row.library || (row.ranks == 1 && row.library->algorithm.empty())) return algorithm_of(row);
  const std::string& name = row.library->algorithm;
  return fmt::format("native: {}", name.empty() ? "unknown" : printable(name));
}

std::string algorithm_of(const ReportRow& row) {
  return row.parameters.empty() ? row.algorithm
                                : fmt::format("{}({})", row.algorithm, row.parameters);
}

Results read_results(const std::vector<std::string>& paths) {
  Results results;
  for (const std::string& path : paths) {
    const std::string contents = read_text_file(path, max_result_bytes);
    const std::string kind = at_place(path, [&] { return kind_of(path, contents); });
    if (kind == "calls") {
      Run run{parse_run_info(path, contents), parse_report(path, contents)};
      if (!run.info.parts.empty()) read_parts(path, run, results.notes);
      results.runs.push_back({path, std::move(run)});
    } else if (kind == "measurements") {
      results.benchmarks.push_back({path, parse_bench_results(path, contents)});
    } else {
      results.rule_files.push_back({path, parse_rule_file(path, contents)});
    }
  }
  return results;
}

void add_up_runs(Results& results, const Machine& machine) {
  if (results.runs.empty()) return;
  RunInfo& common = results.info;
  common.settings = results.runs.front().contents.info.settings;
  std::vector<std::string> libraries;
  for (auto& [path, run] : results.runs) {
    // A report of an earlier release names no library.
    if (run.info.settings) name_library_algorithms(RunLibrary(run.info), machine, run.calls);
    results.run.insert(results.run.end(), run.calls.begin(), run.calls.end());
    if (run.info.learning)
      results.notes.push_back(fmt::format("{}: {}", path, describe(*run.info.learning)));
    common.complete &= run.info.complete;
    const std::string& library = run.info.library;
    if (!library.empty() && std::ranges::count(libraries, library) == 0)
      libraries.push_back(library);
    if (run.info.settings != common.settings || libraries.size() > 1) common.settings.reset();
  }
  common.library = join(libraries, "; ");
  results.run = merged(std::move(results.run));
  results.library_advice = advise_library(RunLibrary(common), machine, results.run);
  for (std::string& note : resolve_sites(results.run)) results.notes.push_back(std::move(note));
  // Now the exact sizes have served their purpose.
  for (ReportRow& row : results.run) {
    if (row.detail && !row.detail->predefined) row.cause.user_operation = true;
    if (row.detail && !row.detail->commutative)
      row.cause.unmet = {std::string(name_of(Requirement::commutative))};
    row.detail.reset();
  }
  results.run = merged(std::move(results.run));
}

}  // namespace collinfo::inline cli
