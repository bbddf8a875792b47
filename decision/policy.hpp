#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "decision/rules/rule.hpp"

namespace collinfo::inline decision {

// A rule that matched, but whose algorithm could not serve.
struct Skip {
  const Rule* rule;
  Requirement unmet;
};

// Points into its Policy's rules.
struct Decision {
  Choice choice;
  const Rule* rule = nullptr;  // null if no rule could serve, and then `native` runs
  std::vector<Skip> skipped;
  bool user_operation = false;
  bool cuts_array = false;              // as in may_cut_array; only a user's own rule does
  std::optional<Requirement> gave_way;  // for which all built-in rules were passed over

  Source source() const { return rule ? rule->source : Source::built_in; }
};

std::string reason(const Decision& decision);
std::string describe(const Skip& skip);
// Empty unless `cuts_array`.
std::string describe_cut(const Decision& decision);
// What a running job tells the user of their own rules.
std::vector<std::string> warnings_of(const Decision& decision);

// "commutative", "one node".
std::vector<std::string> describe_requirements(const Algorithm& algorithm);

// Empty if the algorithm can serve the call.
std::optional<Requirement> unmet_requirement(const Algorithm& algorithm, const UniformCall& call,
                                             bool reproducible);
// The same, and also for the inter-node algorithm that its `leaders` parameter names.
std::optional<Requirement> unmet_requirement(const Choice& choice, const UniformCall& call,
                                             bool reproducible);

// Whether a user's operation may be called on part of its array. MPI allows that, but programs rely
// on MPICH never doing it: hypre merges lists that have their length in front.
bool may_cut_array(const Choice& choice, const UniformCall& call);

// All active rules, in order of precedence.
class Policy {
 public:
  // With `avoids_native`, the built-in rules choose `native` only if nothing else can serve.
  explicit Policy(bool reproducible = false, bool avoids_native = false)
      : reproducible_(reproducible), avoids_native_(avoids_native) {}

  void append(Rules rules);
  const Rules& rules_for(Collective collective) const { return rules_[index_of(collective)]; }
  bool reproducible() const { return reproducible_; }
  bool avoids_native() const { return avoids_native_; }

  // The first rule that matches and can serve. Those of `first` come before the policy's own.
  // The built-in rules give way to `native` where the MPI library has offload, or shared memory is
  // lost.
  Decision decide(const UniformCall& call, const Rules& first = {}) const;
  // Sizes around the call's own at which the same rules match, up to the one that has decided it.
  Range sizes_decided_alike(UniformCall call, const Rule* decided, const Rules& first = {}) const;
  // What the built-in rules alone choose, where their assumptions hold.
  Choice built_in_choice(const UniformCall& call) const;

 private:
  std::optional<Requirement> unmet_by(const Rule& rule, const UniformCall& call) const;

  bool reproducible_;
  bool avoids_native_;
  std::array<Rules, collective_count> rules_;
};

}  // namespace collinfo::inline decision
