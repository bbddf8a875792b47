#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "results/bench_results.hpp"

// Paired comparisons, for the benchmark and the tuner. A round times each candidate once. A
// machine's speed drifts, so times are compared only within a round.
namespace collinfo::inline measure {

// Puts the candidates in the order of this round. Each runs first equally often, and follows each
// other one equally often (a Williams design): what ran before leaves its traces in the caches.
template <typename Candidate>
void rotate_for_round(std::vector<Candidate>& candidates, Count round) {
  const Count size = std::ssize(candidates);
  const Count direction = round / size % 2 == 0 ? 1 : -1;
  std::vector<Candidate> ordered;
  for (Count place = 0; place < size; ++place) {
    const Count offset = place % 2 == 1 ? (place + 1) / 2 : -place / 2;
    ordered.push_back(std::move(candidates[(round + size + direction * offset) % size]));
  }
  candidates = std::move(ordered);
}

// Times by round and candidate. A round need not have every candidate.
class PairedRounds {
 public:
  using Id = std::uint64_t;
  using Round = std::map<Id, double>;

  void add(Round round) { rounds_.push_back(std::move(round)); }
  Count size() const { return std::ssize(rounds_); }
  const std::vector<Round>& all() const { return rounds_; }

  std::vector<double> times(Id id) const;
  // The times of `a` and `b` in each round that has both.
  std::vector<std::pair<double, double>> pairs(Id a, Id b) const;
  // The median of b's time / a's time over those rounds. All zero if there are none.
  Estimate speedup(Id a, Id b) const;

 private:
  std::vector<Round> rounds_;
};

}  // namespace collinfo::inline measure
