#include "decision/rules/ranges.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "algorithms/catalog.hpp"
#include "algorithms/patterns/arithmetic.hpp"
#include "util/input_error.hpp"

namespace collinfo::inline decision {
namespace {

constexpr Count rank_limit = Count{1} << 31;
constexpr Count max_steps = 100'000'000;
constexpr Count steps_per_region = 400;

// One axis, cut wherever a condition begins or ends. All functions of this file are built on it.
class AxisCutter {
 public:
  explicit AxisCutter(Range whole = {}) : whole_(whole), starts_{whole.min} {}

  void cut_at(Range condition) {
    if (whole_.contains(condition.min)) starts_.insert(condition.min);
    if (condition.max < whole_.max && condition.max >= whole_.min) {
      starts_.insert(condition.max + 1);
    }
  }

  Count pieces() const { return std::ssize(starts_); }

  // Evaluates each piece, and merges neighbors whose values are the `same`. A piece for which
  // `evaluate` returns nothing is merged too, so the result still covers the axis.
  template <typename Value>
  std::vector<std::pair<Range, Value>> merged(const auto& evaluate, const auto& same) const {
    std::vector<std::pair<Range, Value>> runs;
    for (auto next = starts_.begin(); next != starts_.end();) {
      const Count start = *next++;
      std::optional<Value> value =
          evaluate(Range{start, next == starts_.end() ? whole_.max : *next - 1});
      if (!value || (!runs.empty() && same(runs.back().second, *value))) continue;
      if (!runs.empty()) runs.back().first.max = start - 1;
      runs.emplace_back(runs.empty() ? whole_ : Range{start, whole_.max}, std::move(*value));
    }
    return runs;
  }

 private:
  Range whole_;
  std::set<Count> starts_;
};

// In the order of the cuts. For a test, false is 0 and true is 1 and up.
enum Axis : std::uint8_t {
  nodes,
  per_node,
  ranks,
  bytes,
  power_of_two,
  commutative,
  predefined,
  tcp,
  processor
};
using Box = std::array<Range, processor + 1>;

Range range_of(std::optional<bool> test) {
  return !test ? Range{} : *test ? Range{1, unbounded} : Range{0, 0};
}

Range range_of(std::optional<Processor> maker) {
  return maker ? Range{static_cast<Count>(*maker), static_cast<Count>(*maker)} : Range{};
}

Range range_of(std::optional<Network> network) {
  return network ? range_of(*network == Network::tcp) : Range{};
}

std::optional<bool> test_of(Range range) {
  return range == Range{} ? std::nullopt : std::optional(range.min > 0);
}

// Conservative: may return true for a box that holds no call.
bool may_hold_a_call(const Box& box) {
  const auto capped = [](Count value) { return std::clamp<Count>(value, 1, rank_limit); };
  for (const Range range : box) {
    if (range.min > range.max) return false;
  }
  if (box[predefined].min > 0 && box[commutative].max == 0) return false;
  if (box[processor].min >= std::ssize(processor_names)) return false;
  const Count fewest_nodes = capped(box[nodes].min);
  const Count low =
      std::max({box[ranks].min, fewest_nodes, fewest_nodes * (capped(box[per_node].min) - 1) + 1});
  const Count high =
      std::min({box[ranks].max, rank_limit - 1,
                std::min(box[nodes].max, rank_limit) * std::min(box[per_node].max, rank_limit)});
  if (low > high) return false;
  const auto next_power = power(2, ceil_log2(low));
  if (box[power_of_two].min > 0) return next_power <= high;
  return box[power_of_two].max > 0 || (high > 2 && (low < high || next_power != low));
}

struct Entry {
  const Rule* rule;
  std::size_t list;
  Box box;
  bool always_serves = true;  // every call in `box`
};

Entry entry_of(const Rule& rule, std::size_t list, Reading reading) {
  const Conditions& c = rule.conditions;
  Entry entry{&rule,
              list,
              {c.nodes, c.ranks_per_node, c.ranks, c.bytes, range_of(c.power_of_two),
               range_of(c.commutative), range_of(c.predefined), range_of(c.network),
               range_of(c.processor)}};
  if (reading == Reading::as_written) return entry;
  const auto require = [&entry](bool needed, Axis axis, Range range) {
    Range& own = entry.box[axis];
    if (needed) own = {std::max(own.min, range.min), std::min(own.max, range.max)};
  };
  const Algorithm& algorithm = *rule.choice.algorithm;
  const Requirements& requirements = algorithm.requirements;
  const Algorithm* leaders = algorithm.leaders(rule.choice.parameters);
  const Requirements between = leaders ? leaders->requirements : Requirements{};
  require(requirements.commutative || between.commutative, commutative, {1});
  require(requirements.integers || between.integers, predefined, {1});
  require(requirements.power_of_two, power_of_two, {1});
  require(requirements.two_ranks, ranks, {2, 2});
  require(requirements.ranks != 0, ranks, {requirements.ranks, requirements.ranks});
  require(requirements.shared_memory, nodes, {0, 1});
  entry.always_serves =
      !(requirements.integers || requirements.equal_nodes || requirements.consecutive_nodes ||
        between.integers || between.power_of_two || between.even_ranks || between.two_ranks ||
        rule.is_built_in_native() || algorithm.lacks_file() ||
        (reading == Reading::any_machine &&
         (requirements.shared_memory || requirements.node_memory)));
  return entry;
}

// A rule that serves users' operations only up to some size takes two boxes.
void add_entries(const Entry& entry, Reading reading, std::vector<Entry>& entries) {
  entries.push_back(entry);
  const Count limit = max_user_bytes(*entry.rule);
  if (reading == Reading::as_written || limit == unbounded) return;
  entries.back().box[predefined].min = 1;
  if (limit == 0) return;
  Box& box = entries.emplace_back(entry).box;
  box[predefined].max = 0;
  box[bytes].max = std::min(box[bytes].max, limit);
}

struct Piece {
  Box box;  // open on the axes before the one being cut
  Region region;
};
using Pieces = std::vector<Piece>;
using Entries = std::vector<const Entry*>;

// Cuts along each axis in turn.
class RegionFinder {
 public:
  RegionFinder(std::size_t lists, Reading reading, Merge merge)
      : lists_(lists), reading_(reading), merge_(merge) {}

  Pieces find(const Entries& entries, Box within, std::size_t axis) {
    if (axis == within.size()) return {{{}, decide(entries, within)}};
    AxisCutter cutter;
    for (const Entry* entry : entries) cutter.cut_at(entry->box[axis]);
    spend(cutter.pieces() * std::ssize(entries));
    const auto find_inside = [&](Range range) -> std::optional<Pieces> {
      within[axis] = range;
      if (!may_hold_a_call(within)) return std::nullopt;
      Entries inside;
      for (const Entry* entry : entries) {
        if (entry->box[axis].contains(range.min)) inside.push_back(entry);
      }
      Pieces pieces = find(inside, within, axis + 1);
      return pieces.empty() ? std::nullopt : std::optional(std::move(pieces));
    };
    const auto same = [this](const Pieces& a, const Pieces& b) { return same_pieces(a, b); };
    Pieces all;
    for (auto& [range, pieces] : cutter.merged<Pieces>(find_inside, same)) {
      for (Piece& piece : pieces) {
        piece.box[axis] = range;
        all.push_back(std::move(piece));
      }
    }
    return all;
  }

 private:
  void spend(Count steps) {
    steps_ += steps;
    if (steps_ > max_steps) throw InputError("the rules cut the calls into too many ranges");
  }

  Region decide(const Entries& entries, const Box& box) {
    spend(steps_per_region);
    Region region{{}, std::vector<RuleList>(lists_), std::vector<bool>(lists_)};
    for (const Entry* entry : entries) {
      if (region.settled[entry->list]) continue;
      bool always_serves = entry->always_serves;
      if (reading_ != Reading::as_written &&
          entry->rule->choice.algorithm->requirements.even_ranks) {
        const bool one_count = box[ranks].min == box[ranks].max;
        if (one_count && unmet_rank_requirement(*entry->rule->choice.algorithm, box[ranks].min)) {
          continue;
        }
        always_serves &= one_count;
      }
      region.chains[entry->list].push_back(entry->rule);
      region.settled[entry->list] = always_serves;
    }
    return region;
  }

  bool same_pieces(const Pieces& a, const Pieces& b) const {
    return std::ranges::equal(a, b, [&](const Piece& x, const Piece& y) {
      if (x.box != y.box || x.region.settled != y.region.settled) return false;
      if (merge_ == Merge::same_rule) return x.region.chains == y.region.chains;
      return std::ranges::equal(x.region.chains, y.region.chains, same_choices) &&
             evidence_of(x.region.chains.back()) == evidence_of(y.region.chains.back());
    });
  }

  std::size_t lists_;
  Reading reading_;
  Merge merge_;
  Count steps_ = 0;
};

bool same_rules(const std::vector<SizeRangeDecision>& a, const std::vector<SizeRangeDecision>& b) {
  return std::ranges::equal(a, b, [](const auto& x, const auto& y) {
    return x.bytes == y.bytes && x.decision.rule == y.decision.rule;
  });
}

// Adds its work to `steps`, and throws InputError when that is over the limit.
std::vector<SizeRangeDecision> size_ranges(const Policy& policy, UniformCall call, Range wanted,
                                           Count& steps) {
  constexpr Count steps_per_cut = 40;
  const Rules& rules = policy.rules_for(call.collective);
  AxisCutter cutter(traits(call.collective).sized ? wanted : Range{});
  for (const Rule& rule : rules) {
    call.bytes = rule.conditions.bytes.min;
    if (!rule.conditions.match(call)) continue;
    cutter.cut_at(rule.conditions.bytes);
    if (call.reduction.predefined) continue;
    const Choice& choice = rule.choice;
    cutter.cut_at(
        {0, std::max(max_uncut_bytes(call.collective, *choice.algorithm, choice.parameters),
                     call.reduction.element_bytes)});
  }
  steps += (cutter.pieces() + 1) * (std::ssize(rules) + steps_per_cut);
  if (steps > 4 * max_steps) {
    throw InputError("{} rules for {} are too many to map; ask with --np and --size", rules.size(),
                     name_of(call.collective));
  }
  const auto decide = [&](Range sizes) {
    call.bytes = sizes.min;
    return policy.decide(call);
  };
  const auto same = [](const Decision& a, const Decision& b) {
    return a.rule == b.rule && a.cuts_array == b.cuts_array;
  };
  std::vector<SizeRangeDecision> ranges;
  for (auto& [sizes, decision] : cutter.merged<Decision>(decide, same)) {
    ranges.push_back({sizes, std::move(decision)});
  }
  return ranges;
}

// Within a piece, rules and algorithms can tell only these kinds of rank counts apart.
std::vector<RankRangeDecisions> rows_by_kind(Range counts, const auto& decide) {
  std::vector<RankRangeDecisions> kinds;
  const auto add = [&](std::string_view kind, Count example) {
    if (example <= counts.max) kinds.push_back({counts, kind, decide(example)});
  };
  Count even = counts.min + counts.min % 2;
  while (is_power_of_two(even)) even += 2;
  add("powers of two", power(2, ceil_log2(counts.min)));
  add("other even", even);
  add("odd", std::max<Count>(3, counts.min | 1));
  if (kinds.size() == 3 && same_rules(kinds[1].sizes, kinds[2].sizes)) {
    kinds.pop_back();
    kinds.back().only = "others";
  }
  if (kinds.size() == 2 && same_rules(kinds[0].sizes, kinds[1].sizes)) kinds.pop_back();
  if (kinds.size() == 1) kinds.front().only = {};
  return kinds;
}

}  // namespace

RuleList rules_of(const Rules& rules, Collective collective) {
  RuleList list;
  for (const Rule& rule : rules) {
    if (rule.collective == collective) list.push_back(&rule);
  }
  return list;
}

Count max_user_bytes(const Rule& rule) {
  if (!rule.keeps_arrays_whole()) return unbounded;
  return max_uncut_bytes(rule.collective, *rule.choice.algorithm, rule.choice.parameters);
}

bool same_choices(const RuleList& a, const RuleList& b) {
  return std::ranges::equal(a, b, {}, &Rule::choice, &Rule::choice);
}

std::string_view evidence_of(const RuleList& chain) {
  if (chain.empty() || chain[0]->source != Source::file || !chain[0]->measured) return {};
  return chain[0]->why;
}

std::vector<Region> regions(const std::vector<RuleList>& lists, Reading reading, Merge merge) {
  std::vector<Entry> entries;
  for (std::size_t list = 0; list < lists.size(); ++list) {
    for (const Rule* rule : lists[list]) {
      add_entries(entry_of(*rule, list, reading), reading, entries);
    }
  }
  Entries possible;
  for (const Entry& entry : entries) {
    if (may_hold_a_call(entry.box)) possible.push_back(&entry);
  }
  std::vector<Region> found;
  for (auto& [box, region] : RegionFinder(lists.size(), reading, merge).find(possible, {}, 0)) {
    const auto from_one = [](Range range) {
      return range == Range{} ? range : Range{std::max<Count>(range.min, 1), range.max};
    };
    region.conditions = {
        from_one(box[ranks]),      from_one(box[nodes]),     from_one(box[per_node]),   box[bytes],
        test_of(box[commutative]), test_of(box[predefined]), test_of(box[power_of_two])};
    if (const std::optional<bool> is_tcp = test_of(box[tcp])) {
      region.conditions.network = *is_tcp ? Network::tcp : Network::rdma;
    }
    if (box[processor] == Range{}) {
      found.push_back(std::move(region));
      continue;
    }
    // A condition names only one.
    for (Count maker = 0; maker < std::ssize(processor_names); ++maker) {
      region.conditions.processor = static_cast<Processor>(maker);
      if (box[processor].contains(maker)) found.push_back(region);
    }
  }
  return found;
}

std::vector<SizeRangeDecision> decisions_by_size(const Policy& policy, UniformCall call,
                                                 Range wanted) {
  Count steps = 0;
  return size_ranges(policy, call, wanted, steps);
}

std::vector<RankRangeDecisions> decisions_by_ranks(const Policy& policy, UniformCall call,
                                                   bool one_rank_per_node, Range wanted_bytes) {
  AxisCutter cutter({one_rank_per_node ? 2 : call.nodes, unbounded});
  const auto cut_at = [&cutter](Range range) {
    if (range.min >= rank_limit) return;
    cutter.cut_at({range.min, range.max < rank_limit ? range.max : unbounded});
  };
  const auto times_nodes = [&call](Count each) { return std::min(each, rank_limit) * call.nodes; };
  cut_at({2, 2});
  cut_at({call.nodes, call.nodes});
  for (const Rule& rule : policy.rules_for(call.collective)) {
    const Conditions& conditions = rule.conditions;
    cut_at(conditions.ranks);
    if (const Count only = rule.choice.algorithm->requirements.ranks) cut_at({only, only});
    cut_at(one_rank_per_node ? conditions.nodes
                             : Range{times_nodes(conditions.ranks_per_node.min - 1) + 1,
                                     times_nodes(conditions.ranks_per_node.max)});
  }
  Count steps = 0;
  const auto decide = [&](Count count) {
    call.ranks = count;
    if (one_rank_per_node) call.nodes = count;
    return size_ranges(policy, call, wanted_bytes, steps);
  };
  using Rows = std::vector<RankRangeDecisions>;
  const auto rows_in = [&](Range counts) { return rows_by_kind(counts, decide); };
  const auto same = [](const Rows& a, const Rows& b) {
    return a.size() == 1 && b.size() == 1 && same_rules(a[0].sizes, b[0].sizes);
  };
  Rows map;
  for (auto& [counts, rows] : cutter.merged<Rows>(rows_in, same)) {
    for (RankRangeDecisions& row : rows) {
      row.ranks = counts;
      map.push_back(std::move(row));
    }
  }
  return map;
}

}  // namespace collinfo::inline decision
