#include "cli/rules/print_ranges.hpp"

#include <algorithm>
#include <utility>

#include "util/text_table.hpp"

namespace collinfo::inline cli {
namespace {

bool is_wanted(const Conditions& conditions, const RulesFlags& flags,
               const ConversionOptions& given) {
  if (given.nodes && !conditions.nodes.contains(*given.nodes)) return false;
  if (!flags.ranks) return true;
  for (const Range range : given.exact_ranks) {
    for (Count ranks = range.min; ranks <= range.max; ++ranks) {
      Conditions of_ranks{.ranks = conditions.ranks, .power_of_two = conditions.power_of_two};
      if (given.nodes) of_ranks.ranks_per_node = conditions.ranks_per_node;
      const Count nodes = given.nodes.value_or(1);
      if (conditions.nodes.min <= ranks && of_ranks.match({.ranks = ranks, .nodes = nodes}))
        return true;
    }
  }
  return false;
}

// "neighbor_exchange if the ranks are even, else ring". Only JSON has all of a long chain.
std::string describe_chain(const RuleList& chain, bool settled) {
  std::vector<std::string> steps;
  for (const Rule* rule : chain) {
    if (steps.size() == 2 && chain.size() > 3) return join(steps, ", else ") + ", else ...";
    steps.push_back(format_choice(rule->choice));
    if (settled && rule == chain.back()) break;
    const bool needs_even = rule->choice.algorithm->requirements.even_ranks;
    steps.back() += rule->is_built_in_native() ? " if blocking"
                    : needs_even               ? " if the ranks are even"
                                               : " if it can serve";
  }
  return chain.empty() ? "-" : join(steps, ", else ");
}

}  // namespace

std::vector<EffectiveRange> effective_ranges(const std::vector<const Rules*>& sets,
                                             const RulesFlags& flags) {
  const ConversionOptions given = conversion_options(flags);
  std::vector<EffectiveRange> ranges;
  for (const Collective collective : all_collectives) {
    if (flags.collective && parse_collective(*flags.collective) != collective) continue;
    std::vector<RuleList> lists;
    lists.reserve(sets.size());
    for (const Rules* rules : sets) lists.push_back(rules_of(*rules, collective));
    const bool compares = sets.size() > 1;
    for (Region& region :
         regions(lists, Reading::as_run, compares ? Merge::same_choice : Merge::same_rule)) {
      const std::vector<RuleList>& chains = region.chains;
      if (compares ? same_choices(chains[0], chains[1]) : lists[0].empty()) continue;
      if (is_wanted(region.conditions, flags, given))
        ranges.push_back({std::move(region), collective});
    }
  }
  return ranges;
}

void print_ranges(std::ostream& out, const std::vector<EffectiveRange>& ranges,
                  const std::vector<std::string>& headings) {
  Table::Row row = {"COLLECTIVE", "RANKS", "SIZE", "ONLY"};
  row.insert(row.end(), headings.begin(), headings.end());
  const bool shows_evidence = std::ranges::any_of(ranges, [](const EffectiveRange& range) {
    return !evidence_of(range.chains.back()).empty();
  });
  if (shows_evidence) row.emplace_back("WHY");
  Table table(row);
  for (const EffectiveRange& range : ranges) {
    Conditions rest = range.conditions;
    row = {std::string(name_of(range.collective)),
           format_range(std::exchange(rest.ranks, {}), false),
           format_range(std::exchange(rest.bytes, {}), true)};
    const std::string only = describe(rest);
    row.push_back(only == describe(Conditions{}) ? "" : only);
    for (std::size_t i = 0; i < range.chains.size(); ++i) {
      row.push_back(describe_chain(range.chains[i], range.settled[i]));
    }
    if (range.chains.size() == 1)
      row.push_back(range.chains[0].empty() ? "" : range.chains[0][0]->place);
    if (shows_evidence) row.emplace_back(evidence_of(range.chains.back()));
    table.add(row);
  }
  out << table;
}

}  // namespace collinfo::inline cli
