#include <filesystem>

#include "cli/commands/commands.hpp"
#include "cli/output/print.hpp"
#include "cli/rules/print_ranges.hpp"
#include "decision/rules/lint.hpp"
#include "decision/rules/rule_file.hpp"
#include "util/files.hpp"
#include "util/input_error.hpp"
#include "util/subprocess.hpp"
#include "util/text_table.hpp"

namespace collinfo::inline cli {
namespace {

using Messages = std::vector<std::string>;

Messages messages(const Diagnostics& diagnostics, Severity least, Severity most) {
  Messages found;
  for (const auto& [severity, message] : diagnostics.all()) {
    if (severity >= least && severity <= most) found.push_back(message);
  }
  return found;
}

// A conversion continues past an error whose intent is clear, so such errors are warnings here.
void print_diagnostics(const Diagnostics& diagnostics) {
  print_messages("warning", messages(diagnostics, Severity::warning, Severity::fault));
  print_messages("not carried over", messages(diagnostics, Severity::loss, Severity::loss));
}

void print_json(Json answer, const Diagnostics& diagnostics) {
  answer["warnings"] = messages(diagnostics, Severity::warning, Severity::fault);
  answer["not_carried_over"] = messages(diagnostics, Severity::loss, Severity::loss);
  print(answer);
}

// Earlier sources win. Throws InputError if one could not be read.
RuleSource joined(const std::vector<RuleSource>& sources, bool built_in) {
  RuleSource all;
  Messages origins;
  for (const RuleSource& source : sources) {
    all.rules.insert(all.rules.end(), source.rules.begin(), source.rules.end());
    all.diagnostics.add(source.diagnostics);
    origins.push_back(fmt::format("{} ({})", source.name, source.format));
  }
  all.name = join(origins, ", ");
  Messages errors = messages(all.diagnostics, Severity::unreadable, Severity::unreadable);
  if (!errors.empty()) {
    const std::string last = errors.back();
    errors.pop_back();
    print_messages("error", errors);
    throw InputError(last);
  }
  if (built_in) {
    for (Rule& rule : built_in_rules().rules) all.rules.push_back(std::move(rule));
  }
  return all;
}

std::vector<RuleSource> given_or_configured(const RulesFlags& flags) {
  if (flags.sources.empty()) return {configured_rules()};
  return read_sources(flags.sources, conversion_options(flags));
}

// Refuses to write over one of the command's own sources.
void write_output(const RulesFlags& flags, const std::string& contents) {
  for (const std::string& source : flags.sources) {
    std::error_code ignored;
    if (!std::filesystem::equivalent(source, *flags.output, ignored)) continue;
    throw InputError("{}: this is also the input; choose another name", *flags.output);
  }
  write_text_file(*flags.output, contents);
}

void check_rules(const RulesFlags& flags) {
  std::vector<RuleSource> sources = given_or_configured(flags);
  if (flags.sources.empty()) {
    if (auto others = library_environment(conversion_options(flags))) sources.push_back(*others);
  }
  bool valid = true;
  Json files = Json::array();
  for (const RuleSource& source : sources) {
    const Messages errors = messages(source.diagnostics, Severity::fault, Severity::unreadable);
    Messages warnings = messages(source.diagnostics, Severity::warning, Severity::warning);
    const Messages dead = source.is_library_format ? Messages() : dead_rules(source.rules);
    warnings.insert(warnings.end(), dead.begin(), dead.end());
    valid &= errors.empty();
    files.push_back({{"file", source.name},
                     {"format", source.format},
                     {"valid", errors.empty()},
                     {"rules", source.rules.size()},
                     {"error", errors.empty() ? Json() : Json(errors[0])},
                     {"errors", errors},
                     {"warnings", warnings}});
    if (flags.json) continue;
    print_messages("warning", warnings);
    print_messages("error", errors);
    if (!errors.empty()) continue;
    std::cout << source.name << ": valid, "
              << (source.is_library_format ? source.format
                                           : counted(std::ssize(source.rules), "rule"))
              << '\n';
  }
  if (flags.json) print({{"valid", valid}, {"files", files}});
  if (!valid) throw CLI::RuntimeError(exit_check_failed);
}

Json range_json(const EffectiveRange& range, const std::vector<const char*>& sides) {
  const Conditions& conditions = range.conditions;
  const auto bounds = [](Range of, Count least) {
    return Json{{"min", std::max(of.min, least)}, {"max", bound_json(of.max)}};
  };
  const auto test = [](std::optional<bool> wanted) { return wanted ? Json(*wanted) : Json(); };
  Json json = {{"collective", name_of(range.collective)},
               {"ranks", bounds(conditions.ranks, 1)},
               {"nodes", bounds(conditions.nodes, 1)},
               {"ranks_per_node", bounds(conditions.ranks_per_node, 1)},
               {"bytes", bounds(conditions.bytes, 0)},
               {"power_of_two", test(conditions.power_of_two)},
               {"commutative", test(conditions.commutative)},
               {"predefined", test(conditions.predefined)},
               {"processor", conditions.processor ? Json(name_of(*conditions.processor)) : Json()},
               {"network", conditions.network ? Json(name_of(*conditions.network)) : Json()}};
  for (std::size_t i = 0; i < sides.size(); ++i) {
    Json& chain = json[sides[i]] = Json::array();
    for (const Rule* rule : range.chains[i]) {
      chain.push_back(choice_json(rule->choice));
      chain.back()["place"] = rule->place;
      if (!rule->why.empty()) chain.back()["why"] = rule->why;
    }
  }
  return json;
}

Json ranges_json(const std::vector<EffectiveRange>& ranges, const std::vector<const char*>& sides) {
  Json list = Json::array();
  for (const EffectiveRange& range : ranges) list.push_back(range_json(range, sides));
  return list;
}

void show_rules(const RulesFlags& flags) {
  const std::vector<RuleSource> sources = given_or_configured(flags);
  const Messages dead = dead_rules(joined(sources, false).rules);
  const RuleSource all = joined(sources, flags.built_in || flags.sources.empty());
  const std::vector<EffectiveRange> ranges = effective_ranges({&all.rules}, flags);
  if (flags.json)
    return print_json({{"ranges", ranges_json(ranges, {"runs"})}, {"never_run", dead}},
                      all.diagnostics);
  print_diagnostics(all.diagnostics);
  if (ranges.empty()) {
    std::cout << "No rule decides such a call.\n";
  } else {
    print_ranges(std::cout, ranges, {"RUNS", "RULE"});
  }
  Table never({"RULES THAT CAN NEVER RUN"});
  for (const std::string& line : dead) never.add({line});
  if (!dead.empty()) std::cout << '\n' << never;
}

void diff_rules(const RulesFlags& flags) {
  if (flags.sources.size() != 2) {
    throw InputError("give two sources to compare, not {}", flags.sources.size());
  }
  const auto side = [&](std::size_t i) {
    return joined(read_sources({flags.sources[i]}, conversion_options(flags)), flags.built_in);
  };
  RuleSource first = side(0);
  const RuleSource second = side(1);
  const std::vector<EffectiveRange> ranges = effective_ranges({&first.rules, &second.rules}, flags);
  first.diagnostics.add(second.diagnostics);
  if (!flags.json) print_diagnostics(first.diagnostics);
  if (flags.json) {
    print_json({{"same", ranges.empty()}, {"ranges", ranges_json(ranges, {"first", "second"})}},
               first.diagnostics);
  } else if (ranges.empty()) {
    std::cout << "They make the same decisions.\n";
  } else {
    print_ranges(std::cout, ranges, {"FIRST", "SECOND"});
  }
  if (!ranges.empty()) throw CLI::RuntimeError(exit_check_failed);
}

void import_rules(const RulesFlags& flags) {
  const ConversionOptions conversion = conversion_options(flags);
  std::vector<RuleSource> sources = read_sources(flags.sources, conversion);
  if (sources.empty()) {
    std::optional<RuleSource> others = library_environment(conversion);
    if (!others)
      throw InputError(
          "give a file or NAME=VALUE; the environment has no other library's variables");
    sources.push_back(std::move(*others));
  }
  const RuleSource all = joined(sources, false);
  const std::string contents = format_rule_file(
      {.rules = all.rules, .description = fmt::format("Imported from {}", all.name)});
  if (flags.output) write_output(flags, contents);
  if (flags.json) return print_json(parse_json(contents).root, all.diagnostics);
  print_diagnostics(all.diagnostics);
  if (flags.output) {
    std::cout << *flags.output << ": " << counted(std::ssize(all.rules), "rule") << '\n';
  } else {
    std::cout << contents;
  }
}

void export_to_library(const RulesFlags& flags) {
  const LibraryFormat format = at_place("--to", [&] { return parse_library_format(*flags.to); });
  RuleSource all = joined(given_or_configured(flags), flags.built_in);
  if (all.rules.empty() && flags.sources.empty()) {
    throw InputError("give a rule file, or 'built-in'; the COLLINFO_ variables have no rules");
  }
  Exported exported = export_rules(all.rules, format, conversion_options(flags));
  if (flags.output) write_output(flags, exported.contents);
  const std::string path =
      flags.output ? std::filesystem::absolute(*flags.output).string() : "FILE";
  if (!exported.file_variable.empty())
    exported.settings.push_back(exported.file_variable + "=" + path);
  all.diagnostics.add(exported.diagnostics);
  if (flags.json)
    return print_json({{"contents", exported.contents}, {"settings", exported.settings}},
                      all.diagnostics);
  print_diagnostics(all.diagnostics);
  std::string usage = exported.settings.empty() ? fmt::format(". {}\n", shell_quoted(path)) : "";
  for (const std::string& setting : exported.settings)
    usage += fmt::format("export {}\n", shell_quoted(setting));
  if (flags.output) {
    std::cout << "# To use it:\n" << usage;
  } else {
    std::cout << exported.contents;
    if (!exported.settings.empty())
      std::cerr << "collinfo: to use it, save it as FILE and:\n" << usage;
  }
}

using RulesCommand = void (*)(const RulesFlags&);

RulesFlags& add_source_flags(CLI::App& command, RulesCommand run) {
  RulesFlags& flags = set_callback(command, run);
  add_option(
      command, "sources", flags.sources, "SOURCE",
      "A file of collinfo or another library, NAME=VALUE, built-in, or - for standard input");
  add_json_flag(command, flags.json);
  add_option(command, "--from", flags.from, "LIBRARY",
             "The library and version that a source is for, as in openmpi-4.1");
  add_option(command, "--cpu", flags.cpu, "MODEL",
             "Selects the sections of ucc.conf, as in skylake");
  return flags;
}

void add_built_in_flag(CLI::App& command, RulesFlags& flags) {
  command.add_flag("--built-in", flags.built_in, "Let the built-in rules decide the rest");
}

// For `show` and `diff`.
void add_filter_flags(CLI::App& command, RulesCommand run) {
  RulesFlags& flags = add_source_flags(command, run);
  add_option(command, "-c,--collective", flags.collective, "NAME", "Only this collective");
  add_option(command, "-n,--np", flags.ranks, "LIST",
             "Only these numbers of ranks, as in 2-64,100");
  add_option(command, "--nodes", flags.nodes, "N", "Only this number of nodes");
  add_built_in_flag(command, flags);
}

// For `import` and `export`.
RulesFlags& add_conversion_flags(CLI::App& command, RulesCommand run) {
  RulesFlags& flags = add_source_flags(command, run);
  add_option(command, "-o,--output", flags.output, "FILE", "Write this file, not standard output");
  add_option(command, "-n,--np", flags.ranks, "LIST",
             "The numbers of ranks whose sizes convert exactly (1-64)");
  return flags;
}

}  // namespace

void add_rules_commands(CLI::App& app) {
  CLI::App& rules = add_command(app, "rules", "Rule files of collinfo and of other libraries",
                                "  collinfo rules check site.json\n"
                                "  collinfo rules export site.json --to openmpi");
  CLI::App& check = add_command(
      rules, "check", "Check rule files and libraries' settings; by default, the environment",
      "  collinfo rules check site.json\n"
      "  collinfo rules check tuned.rules ~/.openmpi/mca-params.conf");
  add_source_flags(check, check_rules);
  CLI::App& show =
      add_command(rules, "show", "The ranges that rules decide, and the rules that can never run",
                  "  collinfo rules show site.json\n"
                  "  collinfo rules show tuned.rules --collective allgather --np 16");
  add_filter_flags(show, show_rules);
  CLI::App& diff = add_command(
      rules, "diff", "The ranges in which two sources decide differently; exits 1 if there are any",
      "  collinfo rules diff old.json new.json\n"
      "  collinfo rules diff built-in site.json --built-in");
  add_filter_flags(diff, diff_rules);
  CLI::App& importer =
      add_command(rules, "import", "Turn another library's file or variables into a rule file",
                  "  collinfo rules import tuned.rules -o site.json\n"
                  "  collinfo rules import 'I_MPI_ADJUST_ALLREDUCE=1:0-4096;8'");
  add_conversion_flags(importer, import_rules);
  CLI::App& exporter =
      add_command(rules, "export", "Write rules in another library's format",
                  "  collinfo rules export site.json --to openmpi -o tuned.rules\n"
                  "  collinfo rules export site.json --to intel --np 128 --nodes 4");
  RulesFlags& flags = add_conversion_flags(exporter, export_to_library);
  add_option(exporter, "--to", flags.to, "openmpi|openmpi-json|intel|mpich|ucc",
             "The format, or a version such as mpich-5")
      ->required();
  add_option(exporter, "--nodes", flags.nodes, "N", "Write the decisions for this number of nodes");
  add_option(exporter, "--ranks-per-node", flags.ranks_per_node, "C",
             "Or for nodes of this many ranks");
  add_built_in_flag(exporter, flags);
}

}  // namespace collinfo::inline cli
