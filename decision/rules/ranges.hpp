#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "decision/policy.hpp"

// Cuts the calls of one collective into ranges in which the same rules decide: all calls with
// regions(), or those of one placement and operation with decisions_by_size() and _by_ranks().
namespace collinfo::inline decision {

using RuleList = std::vector<const Rule*>;

RuleList rules_of(const Rules& rules, Collective collective);

// The largest array of several elements for which the rule serves a user's operation.
Count max_user_bytes(const Rule& rule);

enum class Reading : std::uint8_t {
  as_written,  // the first rule that matches decides
  as_run,  // and its algorithm must be able to serve; shared memory and single copy are available
  any_machine,  // and those may be unavailable
};

enum class Merge : std::uint8_t { same_rule, same_choice };

struct Region {
  Conditions conditions;
  // For each list, the rules that are tried in turn. There are several only if an algorithm has a
  // requirement that no condition can express, such as an even number of ranks.
  std::vector<RuleList> chains;
  std::vector<bool> settled;  // the chain's last rule serves all remaining calls
};

// Disjoint regions that cover all calls. Throws InputError if that would take too long.
std::vector<Region> regions(const std::vector<RuleList>& lists, Reading reading, Merge merge);

bool same_choices(const RuleList& a, const RuleList& b);
// The `why` of a chain's first rule, if `tune` or learning wrote that.
std::string_view evidence_of(const RuleList& chain);

struct SizeRangeDecision {
  Range bytes;
  Decision decision;
};

// The sizes within `wanted`, cut where the deciding rule changes.
std::vector<SizeRangeDecision> decisions_by_size(const Policy& policy, UniformCall call,
                                                 Range wanted = {});

struct RankRangeDecisions {
  Range ranks;
  std::string_view only;  // "powers of two", "odd" and so on; empty for all in the range
  std::vector<SizeRangeDecision> sizes;
};

// For every number of ranks: on call.nodes nodes, or with one rank per node.
std::vector<RankRangeDecisions> decisions_by_ranks(const Policy& policy, UniformCall call,
                                                   bool one_rank_per_node, Range wanted_bytes = {});

}  // namespace collinfo::inline decision
