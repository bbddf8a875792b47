#pragma once

#include <array>

#include "decision/race/sign_test.hpp"

namespace collinfo::inline decision {

// Decides from paired rounds whether a challenger replaces the incumbent. The tuner times the
// rounds in a benchmark, and learning in a program's own calls.
//
// It uses only integers, so that copies which get the same rounds agree, and it does not allocate.
class Race {
 public:
  static constexpr int max_contenders = 8;
  // Times are in thousandths of the incumbent's.
  static constexpr Count same_time = 1000;

  static Count permille_of(Count time, Count reference);

  // The most that a challenger may take.
  struct Margins {
    Count to_win_a_round;
    Count in_the_median;
  };

  struct Time {
    Count score = 0;         // 0 if the contender did not run
    Count slowest_rank = 0;  // its time, if known: a challenger that mostly adds to it cannot win
  };
  using Round = std::array<Time, max_contenders>;

  struct Standing {
    Count permille = same_time;  // the median of its latest test
    Count rounds = 0;            // in all its tests
    Count dropped_at = -1;       // the `now` at which it dropped out; -1 while it is in
    SignTest test;

    bool is_in() const { return dropped_at < 0; }
  };

  // The incumbent is contender 0.
  Race(Margins margins, bool is_native) : margins_(margins) { enter(is_native); }

  // Returns the new challenger's number. `permille` serves until it has been timed.
  int enter(bool is_native, Count permille = same_time);
  void readmit(int challenger) { standings_[challenger].dropped_at = -1; }
  // The incumbent must have run.
  void add(const Round& round);
  // Switches to a winner and drops the losers, after any round. Both return the time of the new
  // incumbent against the former one.
  Count decide(Count now);
  Count switch_to(int winner, Count now);

  int contenders() const { return count_; }
  int incumbent() const { return incumbent_; }
  const Standing& standing(int contender) const { return standings_[contender]; }
  bool is_over() const;

 private:
  struct Contender : Standing {
    Count objections = 0;  // rounds of the test in which the slowest rank lost time
    std::array<int, SignTest::most_rounds> ratios{};  // of the test, in ascending order
  };

  bool wins(int challenger, const Round& round) const;
  void end_test(int contender, Count dropped_at);

  Margins margins_;
  std::array<Contender, max_contenders> standings_;
  int count_ = 0;
  int incumbent_ = 0;
  int native_ = -1;
};

}  // namespace collinfo::inline decision
