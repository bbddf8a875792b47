#include "cli/commands/call_args.hpp"

#include <numeric>

#include "decision/model/machine_figures.hpp"
#include "decision/model/profiles.hpp"
#include "util/input_error.hpp"
#include "util/paragraphs.hpp"
#include "util/strings.hpp"
#include "util/suggest.hpp"
#include "util/text_table.hpp"

namespace collinfo::inline cli {
namespace {

struct TypeName {
  std::string_view name;
  Count bytes;
  bool integer;
};

constexpr auto types = std::to_array<TypeName>({
    {"double", 8, false},
    {"float", 4, false},
    {"long_double", 16, false},
    {"complex", 8, false},
    {"double_complex", 16, false},
    {"real", 4, false},
    {"double_precision", 8, false},
    {"float_int", 8, false},
    {"double_int", 12, false},
    {"int", 4, true},
    {"integer", 4, true},
    {"unsigned", 4, true},
    {"long", 8, true},
    {"unsigned_long", 8, true},
    {"long_long", 8, true},
    {"short", 2, true},
    {"char", 1, true},
    {"byte", 1, true},
    {"bool", 1, true},
    {"2int", 8, true},
    {"int8", 1, true},
    {"int16", 2, true},
    {"int32", 4, true},
    {"int64", 8, true},
    {"uint8", 1, true},
    {"uint16", 2, true},
    {"uint32", 4, true},
    {"uint64", 8, true},
});

// "MPI_INT64_T" is "int64".
std::string plain_name(std::string_view word) {
  std::string name = normalized(word);
  if (name.starts_with("mpi_")) name.erase(0, 4);
  if (name.ends_with("_t")) name.resize(name.size() - 2);
  return name;
}

TypeName read_type(const std::string& word) {
  for (const TypeName& type : types) {
    if (type.name == plain_name(word)) return type;
  }
  throw InputError(unknown_name("type", word, names_in(types)));
}

ReductionTraits read_reduction(const CallFlags& flags) {
  const TypeName type = read_type(flags.type.value_or("double"));
  const std::string op = plain_name(flags.op.value_or("sum"));
  // Throws for any other name.
  index_of_name("operation", op,
                {"sum", "max", "min", "prod", "land", "lor", "lxor", "band", "bor", "bxor",
                 "maxloc", "minloc", "user", "noncommutative", "non_commutative"});
  const bool commutative = !op.starts_with("non");
  const bool predefined = commutative && op != "user";
  return {type.bytes, commutative, predefined, predefined && type.integer};
}

// "between.latency" has --between-latency.
std::string flag_for(std::string name) {
  std::ranges::replace_if(
      name, [](char letter) { return letter == '.' || letter == '_'; }, '-');
  return "--" + name;
}

void add_machine_flags(CLI::App& command, CallFlags& flags) {
  const auto add = [&](const std::string& name, const char* type, std::string_view meaning) {
    add_option(command, name, flags.machine[name], type, std::string(meaning))
        ->group("Machine model");
  };
  add("--machine", "NAME|FILE",
      fmt::format("{}, or a file of collinfo tune", join(profile_names(), ", ")));
  add("--latency", "TIME", "Of every link, as in 2us");
  add("--bandwidth", "RATE", "Of every link, as in 12.5GB/s or 100Gbit/s");
  add("--overhead", "TIME", "The time that a message costs its sender and receiver, on every link");
  for (const MachineFigure& figure : machine_figures()) {
    constexpr std::array units = {"TIME", "RATE", "SIZE", "N", "FRACTION"};
    add(flag_for(figure.name()), units[static_cast<std::size_t>(figure.unit)], figure.meaning);
  }
}

Machine read_machine_flags(const CallFlags& flags, Machine machine) {
  if (const auto& name = flags.machine.at("--machine")) {
    machine = at_place("--machine", [&] { return load_profile(*name); });
  }
  for (const MachineFigure& figure : machine_figures()) {
    // The flags of one link override the general ones.
    for (const std::string& flag : {flag_for(std::string(figure.key)), flag_for(figure.name())}) {
      const auto& word = flags.machine.at(flag);
      if (!word) continue;
      at_place(flag, [&] { figure.parse(machine, *word); });
      machine.error = 0;
    }
  }
  return machine;
}

Count read_count(std::string_view flag, const std::optional<std::string>& word, Count default_value,
                 Range allowed) {
  if (!word) return default_value;
  const Count value = at_place(flag, [&] { return parse_count(*word); });
  if (allowed.contains(value)) return value;
  throw InputError("{} must be from {} to {}, not {}", flag, allowed.min, allowed.max, value);
}

}  // namespace

void add_call_flags(CLI::App& command, CallFlags& flags, bool with_algorithm) {
  add_option(command, "collective", flags.collective, "NAME", "As in bcast or MPI_Bcast")
      ->required();
  if (with_algorithm) {
    add_option(command, "algorithm", flags.algorithm, "NAME", "As in 'knomial(radix=4)'")
        ->required();
  }
  add_json_flag(command, flags.json);
  add_option(command, "-n,--np", flags.ranks, "P", "Ranks")->required(with_algorithm);
  add_option(command, "-s,--size", flags.size, "S", "Bytes of one rank's block, as in 64KiB");
  add_option(command, "--nodes", flags.nodes, "N", "Nodes that the ranks are spread over (1)");
  add_option(command, "--network", flags.network, "rdma|tcp", "Between the nodes (rdma)");
  add_option(command, "--root", flags.root, "R", "The root (0)");
  add_option(command, "--op", flags.op, "OP", "sum (default), max, ..., user or noncommutative");
  add_option(command, "--type", flags.type, "TYPE",
             "double (default; int in explain --library or --peer), float, ...");
  add_option(command, "--rules", flags.rules, "FILE",
             "A rule file, before those of COLLINFO_RULES");
  add_machine_flags(command, flags);
}

Query read_query(const CallFlags& flags, const Settings& settings) {
  Query query{.machine = read_machine_flags(flags, settings.machine),
              .reproducible = settings.policy.reproducible()};
  UniformCall& call = query.call;
  call.collective = parse_collective(*flags.collective);
  const CollectiveTraits& kind = traits(call.collective);
  call.ranks = read_count("--np", flags.ranks, max_query_ranks, {1, max_query_ranks});
  call.nodes = read_count("--nodes", flags.nodes, 1, {1, call.ranks});
  query.root = static_cast<Rank>(read_count("--root", flags.root, 0, {0, call.ranks - 1}));
  if (!kind.rooted()) query.root = 0;
  if (!flags.ranks) call.ranks = call.nodes;
  query = on_machine(query);
  call.has_shared_memory = (settings.shared_memory_bytes > 0 && !flags.no_shared_memory) ||
                           (flags.ranks && call.ranks == call.nodes);
  call.offload = flags.offload ? Offload::declared : settings.offload.value_or(Offload::none);
  call.network = flags.network
                     ? at_place("--network", [&] { return parse_network(*flags.network); })
                     : settings.network.value_or(Network::rdma);
  call.nonblocking = flags.nonblocking;
  call.has_single_copy = !flags.no_single_copy;
  call.processor = flags.processor
                       ? at_place("--processor", [&] { return parse_processor(*flags.processor); })
                       : this_processor();

  call.bytes = at_place("--size", [&] { return parse_size(flags.size.value_or("0")); });
  if (call.collective == Collective::barrier) call.bytes = 0;
  if (call.bytes > max_query_total_bytes / call.ranks) {
    throw InputError("--size times --np is above the limit of {}",
                     format_size(max_query_total_bytes));
  }

  const ReductionTraits reduction = read_reduction(flags);
  if (!kind.reduces()) return query;
  call.reduction = reduction;
  if (call.bytes % reduction.element_bytes == 0) return query;
  if (flags.type && flags.size) read_type_bytes(flags, call.bytes);
  call.reduction.element_bytes = std::gcd(call.bytes, reduction.element_bytes);
  return query;
}

Count read_type_bytes(const CallFlags& flags, Count bytes) {
  const std::string type = flags.type.value_or("double");
  const Count element = read_type(type).bytes;
  if (bytes % element == 0) return element;
  throw InputError("--size {} is not a whole number of {}, which has {} bytes", bytes, type,
                   element);
}

Choice read_choice(const CallFlags& flags, const Query& query) {
  const Choice choice = parse_choice(query.call.collective, *flags.algorithm);
  UniformCall call = query.call;
  call.has_shared_memory = true;
  // Without --type, accept an algorithm that requires integers.
  call.reduction.exact |= !flags.type && call.reduction.predefined;
  if (const auto unmet = unmet_requirement(choice, call, false)) {
    throw InputError("{} cannot serve this call: {}", choice.algorithm->name, why_unmet(*unmet));
  }
  return choice;
}

std::string describe(const Query& query, bool with_size) {
  const UniformCall& call = query.call;
  std::string words = fmt::format("{}, {} on {}", name_of(call.collective),
                                  counted(call.ranks, "rank"), counted(call.nodes, "node"));
  if (with_size && call.collective != Collective::barrier) words += ", " + format_size(call.bytes);
  if (query.root != 0) words += fmt::format(", root {}", query.root);
  if (!call.reduction.predefined) {
    words += call.reduction.commutative ? ", a user's operation" : ", a non-commutative operation";
  }
  return words;
}

std::string describe_machine(const Query& query) {
  const auto link = [](std::string_view name, const Link& figures) {
    return fmt::format("{} {}, {}, {}; ", name, format_seconds(figures.latency),
                       format_rate(figures.bandwidth), format_seconds(figures.overhead));
  };
  const Machine& machine = query.machine;
  std::string words = fmt::format(
      "Times are predictions, not measurements. {} Model{} (latency, bandwidth, overhead): ",
      describe_error(machine), machine.name.empty() ? "" : " of " + machine.name);
  if (query.call.nodes < query.call.ranks || query.call.nodes == 1) {
    words += link("shared memory", machine.shared) + link("inside a node", machine.inside);
  }
  if (query.call.nodes > 1) words += link("between nodes", machine.between);
  return paragraph(fmt::format("{}reduction {}.", words, format_rate(machine.reduction_rate)));
}

}  // namespace collinfo::inline cli
