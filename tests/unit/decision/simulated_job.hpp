#pragma once

#include <algorithm>
#include <functional>
#include <stdexcept>

#include "decision/learn/learner.hpp"

namespace collinfo::inline decision {

// The ranks of one communicator, which learn with a fake clock. It throws if they ever disagree.
class SimulatedJob {
 public:
  // A rank's nanoseconds in a call.
  using Clock = std::function<Count(const Choice&, int rank)>;

  SimulatedJob(int ranks, std::uint64_t seed, Learner::Propose propose)
      : propose_(std::move(propose)) {
    learners.reserve(ranks);
    for (int rank = 0; rank < ranks; ++rank) learners.emplace_back(seed, false);
  }

  // Returns what served the call. The last rank gives `last_bytes`, unless that is 0.
  Choice call(const UniformCall& call, const Choice& by_rules, const Clock& clock,
              Count last_bytes = 0) {
    if (learners[0].is_due() && !learners[0].has_stopped()) agree();
    std::vector<Choice> choices;
    for (Learner& learner : learners) {
      Choice& choice = choices.emplace_back(by_rules);
      if (learner.has_stopped()) continue;
      UniformCall own = call;
      if (last_bytes > 0 && &learner == &learners.back()) own.bytes = last_bytes;
      learner.count(own.bytes);
      OnlineRace* race = learner.race_for(own, by_rules);
      if (!race) continue;
      ++race->calls;
      const bool is_timed = race->is_timing;
      choice = race->choice(is_timed ? race->next_turn() : race->incumbent());
      if (is_timed) race->record(clock(choice, static_cast<int>(choices.size()) - 1));
    }
    if (std::ranges::count(choices, choices[0]) != std::ssize(choices)) {
      throw std::logic_error("the ranks run different algorithms");
    }
    return choices[0];
  }

  const OnlineRace& race(const UniformCall& call) const { return *learners[0].find(call); }
  Choice incumbent(const UniformCall& call) const {
    return race(call).choice(race(call).incumbent());
  }

  std::vector<Learner> learners;
  Count agreements = 0;

 private:
  void agree() {
    if (!std::ranges::all_of(learners, &Learner::is_due)) throw std::logic_error("out of step");
    if (learners[0].is_agreeing()) {
      for (Learner& learner : learners) learner.finish_agreement();
      return;
    }
    ++agreements;
    std::vector<std::span<Count>> all;
    all.reserve(learners.size());
    for (Learner& learner : learners) {
      learner.charge(2'000);
      all.push_back(learner.start_agreement(all.empty() ? propose_ : nullptr));
      if (all.back().size() != all[0].size()) throw std::logic_error("unequal agreements");
    }
    for (std::size_t index = 0; index < all[0].size(); ++index) {
      Count most = all[0][index];
      for (const std::span<Count> words : all) most = std::max(most, words[index]);
      for (const std::span<Count> words : all) words[index] = most;
    }
  }

  Learner::Propose propose_;
};

}  // namespace collinfo::inline decision
