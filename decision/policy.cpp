#include "decision/policy.hpp"

#include "algorithms/catalog.hpp"
#include "util/text.hpp"

namespace collinfo::inline decision {
namespace {

std::string origin(const Rule& rule) {
  if (rule.source == Source::built_in) return "built-in rule " + rule.place;
  return rule.source == Source::file ? "rule " + rule.place : rule.place;
}

// For each collective, a rule for each kind of offload; the one for `none` is for lost memory.
std::array<Rules, collective_count> make_precautions() {
  std::array<Rules, collective_count> all;
  for (const Collective collective : all_collectives) {
    Rules& rules = all[index_of(collective)];
    const auto add = [&](Conditions conditions, std::string place, std::string why) {
      rules.push_back({collective, conditions, Choice{&native_algorithm(collective)},
                       Source::built_in, std::move(place), std::move(why)});
    };
    add({.ranks_per_node = {2}}, "no-shared-memory",
        "ranks share a node, but collinfo has no shared memory");
    for (const std::string_view name : std::span(offload_names).subspan(1)) {
      add({.nodes = {2}}, "offload",
          fmt::format("the MPI library has collective offload ({}); COLLINFO_OFFLOAD=0 ignores it",
                      name));
    }
  }
  return all;
}

bool is_offloaded(const UniformCall& call) {
  return call.nodes > 1 && call.offload != Offload::none;
}

// The rule that comes before the built-in ones where their assumptions fail; null if they hold.
const Rule* precaution_for(const UniformCall& call) {
  const bool offloads = is_offloaded(call);
  const bool lacks_memory = !call.has_shared_memory && call.ranks > call.nodes;
  if (!offloads && (!lacks_memory || call.nonblocking)) return nullptr;
  // Never destroyed, since a collective may be called as the process ends.
  static const auto& all = *new auto(make_precautions());
  return &all[index_of(call.collective)][offloads ? static_cast<std::size_t>(call.offload) : 0];
}

}  // namespace

std::string describe(const Skip& skip) {
  return fmt::format("{} of {} was skipped: {}", skip.rule->choice.algorithm->name,
                     origin(*skip.rule), why_unmet(skip.unmet));
}

std::string describe_cut(const Decision& decision) {
  if (!decision.cuts_array) return {};
  return fmt::format("{} of {} may cut the array of a user's operation into pieces",
                     decision.choice.algorithm->name, origin(*decision.rule));
}

std::vector<std::string> warnings_of(const Decision& decision) {
  std::vector<std::string> warnings;
  for (const Skip& skip : decision.skipped) {
    // A tuned rule is meant to give way to users' operations.
    if (skip.rule->source == Source::built_in || skip.unmet == Requirement::whole_array) continue;
    if (skip.rule->inferred || (skip.rule->provisional && skip.unmet != Requirement::loaded))
      continue;
    warnings.push_back(describe(skip));
  }
  if (decision.cuts_array) {
    warnings.push_back(describe_cut(decision) + ", which breaks one that expects all of it");
  }
  return warnings;
}

std::string reason(const Decision& decision) {
  std::string text = "no rule could serve the call";
  if (const Rule* rule = decision.rule) {
    text = fmt::format("{} ({})", origin(*rule), describe(rule->conditions));
    if (!rule->why.empty()) text += ": " + rule->why;
  }
  for (const Skip& skip : decision.skipped) text += "; " + describe(skip);
  if (decision.cuts_array) return text + "; " + describe_cut(decision);
  // A report joins the rows that have one reason, and must keep these calls apart.
  return decision.user_operation ? text + "; the operation is a user's" : text;
}

std::vector<std::string> describe_requirements(const Algorithm& algorithm) {
  const Requirements& requirements = algorithm.requirements;
  std::vector<std::string> words;
  if (requirements.shared_memory) words.emplace_back("one node");
  if (requirements.single_copy) words.emplace_back("single copy");
  if (requirements.node_memory) words.emplace_back("shared memory");
  if (requirements.equal_nodes) words.emplace_back("equal nodes");
  if (requirements.consecutive_nodes) words.emplace_back("consecutive ranks on a node");
  if (requirements.commutative) words.emplace_back("commutative");
  if (requirements.integers) words.emplace_back("integers");
  if (requirements.power_of_two) words.emplace_back("p a power of two");
  if (requirements.even_ranks) words.emplace_back("p even");
  if (requirements.two_ranks) words.emplace_back("p = 2");
  if (requirements.ranks != 0) words.push_back(fmt::format("p = {}", requirements.ranks));
  return words;
}

std::optional<Requirement> unmet_requirement(const Algorithm& algorithm, const UniformCall& call,
                                             bool reproducible) {
  const ReductionTraits& reduction = call.reduction;
  const Requirements& requirements = algorithm.requirements;
  if (reproducible && !reduction.exact && !algorithm.reproducible) {
    return Requirement::reproducible;
  }
  if (algorithm.is_native()) return std::nullopt;
  if (requirements.commutative && !reduction.commutative) return Requirement::commutative;
  if (requirements.integers && !reduction.exact) return Requirement::integers;
  if (!requirements.shared_memory && !call.has_messages) return Requirement::messages;
  if (requirements.shared_memory && call.nodes > 1) return Requirement::one_node;
  if (requirements.equal_nodes && (!call.equal_nodes || call.ranks % call.nodes != 0)) {
    return Requirement::equal_nodes;
  }
  if (requirements.consecutive_nodes && !call.consecutive_nodes) {
    return Requirement::consecutive_nodes;
  }
  if (requirements.shared_memory || requirements.node_memory) {
    if (!call.has_shared_memory) return Requirement::shared_memory;
    if (reduction.element_bytes > max_slot_bytes) return Requirement::element_size;
  }
  if (requirements.single_copy && !call.has_single_copy) return Requirement::single_copy;
  return unmet_rank_requirement(algorithm, call.ranks);
}

std::optional<Requirement> unmet_requirement(const Choice& choice, const UniformCall& call,
                                             bool reproducible) {
  const std::optional<Requirement> unmet = unmet_requirement(*choice.algorithm, call, reproducible);
  const Algorithm* leaders = choice.algorithm->leaders(choice.parameters);
  if (unmet || !leaders) return unmet;
  if (unmet_rank_requirement(*leaders, call.nodes)) return Requirement::node_count;
  UniformCall between = call;
  between.ranks = call.nodes;
  return unmet_requirement(*leaders, between, false);
}

bool may_cut_array(const Choice& choice, const UniformCall& call) {
  if (call.reduction.predefined || call.ranks == 1) return false;
  const Count limit = max_uncut_bytes(call.collective, *choice.algorithm, choice.parameters);
  if (traits(call.collective).has_variable_counts) return limit != unbounded;
  return call.bytes > std::max(limit, call.reduction.element_bytes);
}

void Policy::append(Rules rules) {
  for (Rule& rule : rules) rules_[index_of(rule.collective)].push_back(std::move(rule));
}

std::optional<Requirement> Policy::unmet_by(const Rule& rule, const UniformCall& call) const {
  if (rule.is_built_in_native()) {
    if (call.nonblocking) return Requirement::blocking;
    if (avoids_native_) return Requirement::native_allowed;
  }
  return unmet_requirement(rule.choice, call, reproducible_);
}

Choice Policy::built_in_choice(const UniformCall& call) const {
  for (const Rule& rule : rules_for(call.collective)) {
    if (rule.source == Source::built_in && rule.conditions.match(call) && !unmet_by(rule, call) &&
        !may_cut_array(rule.choice, call)) {
      return rule.choice;
    }
  }
  return {&native_algorithm(call.collective)};
}

Range Policy::sizes_decided_alike(UniformCall call, const Rule* decided, const Rules& first) const {
  const Count size = call.bytes;
  Range alike;
  for (const Rules* rules : {&first, &rules_for(call.collective)}) {
    for (const Rule& rule : *rules) {
      const Range& bytes = rule.conditions.bytes;
      call.bytes = bytes.min;
      if (rule.collective != call.collective || !rule.conditions.match(call)) continue;
      if (size >= bytes.min)
        alike.min = std::max(alike.min, size > bytes.max ? bytes.max + 1 : bytes.min);
      if (size <= bytes.max)
        alike.max = std::min(alike.max, size < bytes.min ? bytes.min - 1 : bytes.max);
      if (&rule == decided) return alike;
    }
  }
  return alike;
}

Decision Policy::decide(const UniformCall& call, const Rules& first) const {
  Decision decision{.choice = {&native_algorithm(call.collective)},
                    .user_operation = !call.reduction.predefined};
  const bool allows_native =
      !avoids_native_ && !unmet_requirement(decision.choice, call, reproducible_);
  const Rule* precaution = allows_native ? precaution_for(call) : nullptr;
  for (const Rules* rules : {&first, &rules_for(call.collective)}) {
    for (const Rule& rule : *rules) {
      if (precaution && rule.source == Source::built_in) {
        decision.rule = precaution;
        decision.gave_way =
            is_offloaded(call) ? Requirement::no_offload : Requirement::shared_memory;
        return decision;
      }
      if (rule.collective != call.collective || !rule.conditions.match(call)) continue;
      std::optional<Requirement> unmet = unmet_by(rule, call);
      const bool cuts = !unmet && may_cut_array(rule.choice, call);
      if (cuts && rule.keeps_arrays_whole()) unmet = Requirement::whole_array;
      if (!unmet) {
        return {rule.choice, &rule, std::move(decision.skipped), decision.user_operation, cuts};
      }
      // The built-in rules list alternatives on purpose, so only the first skip is recorded.
      const bool recorded =
          !decision.skipped.empty() && decision.skipped.back().rule->source == Source::built_in;
      if (!recorded) decision.skipped.push_back({&rule, *unmet});
    }
  }
  return decision;
}

}  // namespace collinfo::inline decision
