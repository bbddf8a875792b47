#include "decision/learn/challengers.hpp"

#include <algorithm>
#include <random>

#include "algorithms/catalog.hpp"
#include "decision/model/profiles.hpp"

namespace collinfo::inline decision {
namespace {

constexpr Count simulated_challengers = 8;
// A trial cannot be abandoned, so a challenger must not be predicted far behind the favorite.
constexpr double max_predicted_loss = 4;
constexpr double assumed_of_native = 1.5;

class ProposalList {
 public:
  ProposalList(const OnlineRace& race, const Policy& policy) : race_(race), policy_(policy) {
    taken_.push_back(race.choice(0));
  }

  void add(const Choice& choice, double of_incumbent) {
    // It must suit the whole race, and its rule any predefined operation.
    UniformCall largest = race_.call();
    if (traits(largest.collective).sized) largest.bytes = race_conditions(largest).bytes.max;
    if (traits(largest.collective).reduces()) largest.reduction.exact = false;
    if (taken_.size() > proposals.size() || std::ranges::count(taken_, choice) > 0 ||
        !may_challenge(choice, largest, policy_)) {
      return;
    }
    proposals[taken_.size() - 1] = {
        choice.algorithm - algorithms_of(largest.collective).data() + 1, choice.parameters,
        static_cast<Count>(1000 * std::clamp(of_incumbent, 0.01, 100.0))};
    taken_.push_back(choice);
  }

  OnlineRace::Proposals proposals;

 private:
  const OnlineRace& race_;
  const Policy& policy_;
  std::vector<Choice> taken_;
};

}  // namespace

bool may_challenge(const Choice& choice, const UniformCall& call, const Policy& policy) {
  if (unmet_requirement(choice, call, policy.reproducible())) return false;
  const Algorithm& algorithm = *choice.algorithm;
  if (algorithm.is_native()) {
    // Open MPI cuts the array of a commutative operation.
    return !policy.avoids_native() && (call.reduction.predefined || !call.reduction.commutative);
  }
  // No agreement can see unequal counts in these calls, and such algorithms may hang on them.
  const CollectiveTraits& kind = traits(call.collective);
  if (kind.has_variable_counts && !kind.sized &&
      (algorithm.requirements.single_copy || algorithm.name == "linear_sync" ||
       (kind.rooted() && !algorithm.any_layout))) {
    return false;
  }
  return !may_cut_array(choice, call);
}

OnlineRace::Proposals propose_challengers(const OnlineRace& race, Count bytes, const Policy& policy,
                                          const Machine& machine) {
  Query query{.call = race.call(),
              .machine = machine,
              .reproducible = policy.reproducible(),
              .simulation_budget = 1500};
  query.call.bytes = std::max(bytes, query.call.reduction.element_bytes);
  if (query.call.nodes > 1 && query.call.network == Network::tcp &&
      machine.between.latency == Machine{}.between.latency) {
    query.machine = load_profile("ethernet");
  }
  return challengers_among(rank_candidates(query, simulated_challengers), race, query, policy);
}

OnlineRace::Proposals challengers_among(const std::vector<Prediction>& ranking,
                                        const OnlineRace& race, const Query& query,
                                        const Policy& policy) {
  const double best = ranking.empty() ? 1 : ranking.front().seconds;
  const auto seconds = [&](const Choice& choice) {
    return choice.algorithm->is_native() ? best : predict(query, choice).seconds;
  };
  const double incumbent = std::max(seconds(race.choice(0)), 1e-12);

  ProposalList list(race, policy);
  list.add({&native_algorithm(query.call.collective)}, assumed_of_native * best / incumbent);
  const Choice built_in = policy.built_in_choice(race.call());
  list.add(built_in, seconds(built_in) / incumbent);
  for (const Prediction& one : ranking) {
    if (one.seconds <= max_predicted_loss * best) list.add(one.choice, one.seconds / incumbent);
  }
  return list.proposals;
}

OnlineRace::Proposals draw_challengers(const OnlineRace& race, const Policy& policy,
                                       std::uint64_t seed) {
  std::vector<Choice> choices;
  for (const Algorithm& algorithm : algorithms_of(race.call().collective)) {
    choices.push_back({&algorithm, default_parameters(algorithm)});
  }
  std::shuffle(choices.begin(), choices.end(), std::mt19937_64(seed));
  ProposalList list(race, policy);
  for (const Choice& choice : choices) list.add(choice, 1);
  return list.proposals;
}

}  // namespace collinfo::inline decision
