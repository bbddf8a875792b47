#pragma once

#include "decision/cost_model.hpp"
#include "decision/learn/online_race.hpp"
#include "decision/policy.hpp"
#include "schedule/machine.hpp"

// Which algorithms enter a race. One rank decides that for all, so it may use floating point.
namespace collinfo::inline decision {

// Whether a race may put this choice in the place of the rules' own.
bool may_challenge(const Choice& choice, const UniformCall& call, const Policy& policy);

// The built-in rules' choice, native, and the model's favorites. `bytes` is a size for the model,
// since some collectives have none.
OnlineRace::Proposals propose_challengers(const OnlineRace& race, Count bytes, const Policy& policy,
                                          const Machine& machine);

// The same, from the model's ranking for `query`, the fastest first.
OnlineRace::Proposals challengers_among(const std::vector<Prediction>& ranking,
                                        const OnlineRace& race, const Query& query,
                                        const Policy& policy);

// Any that may challenge, for tests.
OnlineRace::Proposals draw_challengers(const OnlineRace& race, const Policy& policy,
                                       std::uint64_t seed);

}  // namespace collinfo::inline decision
