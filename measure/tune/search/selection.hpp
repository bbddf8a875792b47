#pragma once

#include "decision/race/race.hpp"
#include "measure/tune/search/successive_halving.hpp"

namespace collinfo::inline measure::tune {

// Picks the algorithm for one point. Successive halving proposes challengers, and a race tests them
// on fresh samples. The baseline stays until a race has ended with another winner, so the search
// can be stopped at any time.
class Selection {
 public:
  Selection(Candidate baseline, Candidate native);

  // Halves these and the incumbent, and then races the best that rank above the incumbent.
  void start_halving(const Candidates& candidates);
  void confirm(const Candidates& challengers) { start_race(incumbent_, challengers); }
  // Like confirm, but an incumbent with a small lead must beat the baseline again on new samples:
  // among hundreds of points, a few win the first race by chance.
  void recheck(Candidates challengers);

  bool needs_rounds() const { return !halving_.is_over() || race_; }
  // The candidates to time next.
  Candidates next_round() const;
  void add(PairedRounds::Round scores);

  const Candidate& incumbent() const { return incumbent_; }
  bool keeps_baseline() const { return incumbent_ == baseline_; }
  // The best of the latest halvings, whether confirmed or not.
  const Candidates& best_candidates() const { return best_; }
  // Whether `other` also deserves a rule, and is about as fast as the incumbent.
  bool accepts(const Candidate& other) const;
  double speedup_over_baseline(const Candidate& one) const {
    return raced_.speedup(one.id, baseline_.id).median;
  }
  double speedup_over_native(const Candidate& one) const {
    return raced_.speedup(one.id, native_.id).median;
  }

 private:
  bool is_close(const Candidate& one) const;
  bool has_interval(const Candidate& one) const;
  void finish_halving();
  void start_race(const Candidate& incumbent, const Candidates& challengers);

  Candidate baseline_;
  Candidate native_;
  Candidate incumbent_;
  SuccessiveHalving halving_;
  Candidates best_;
  std::optional<Race> race_;
  Candidates contenders_;  // by their numbers in the race
  PairedRounds raced_;     // the rounds of all races
};

}  // namespace collinfo::inline measure::tune
