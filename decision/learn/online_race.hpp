#pragma once

#include <array>
#include <cstdint>

#include "decision/race/race.hpp"
#include "decision/rules/rule.hpp"

namespace collinfo::inline decision {

// The calls that share a race: one collective, shape, kind of operation and power of two of sizes.
Conditions race_conditions(const UniformCall& call);

// Times the rounds of a Race in the calls of one kind on one communicator. Every rank has a copy.
// The copies stay equal, because they change only with the count of calls and with reports that all
// ranks have agreed on, by integer arithmetic. Nothing here allocates.
//
// A batch has a few rounds. In a round, the incumbent and up to two challengers each serve a block
// of calls, in a random order, and all but the first call of each block are timed.
class OnlineRace {
 public:
  static constexpr int max_rounds = 5;
  static constexpr int lanes = 3;  // the incumbent's, and two for challengers
  static constexpr int max_single_times = 8;
  // Rarer calls are never raced.
  static constexpr Count min_calls = 32;
  static constexpr Count min_nanoseconds = 2'000'000;
  // Trials may cost this part of the race's own time.
  static constexpr Count budget_divisor = 50;
  // What leaving the fast path and reading the clock is taken to cost.
  static constexpr Count nanoseconds_per_timing = 250;

  struct Proposal {
    Count algorithm = 0;  // its place in the catalog, from 1; 0 for none
    Parameters parameters{.radix = 0, .window = 0, .chains = 0, .lanes = 0};
    Count permille = 0;  // its predicted time, of the incumbent's
  };
  using Proposals = std::array<Proposal, Race::max_contenders - 1>;

  // The ranks agree on the maximum of each word. Only one of them proposes.
  struct Report {
    struct Block {
      Count total = 0;
      std::array<Count, max_single_times> negated{};  // so that the maximum is the shortest time
    };
    std::array<std::array<Block, lanes>, max_rounds> blocks;
    Proposals proposals;
  };

  // With `shuffles`, for tests, it switches at every chance, whatever the times.
  OnlineRace(const UniformCall& call, const Choice& by_rules, std::uint64_t seed, bool shuffles);

  // While is_timing: the contender for the next call, whose time must then be given to `record`.
  int next_turn();
  void record(Count nanoseconds);

  // The steps of an agreement. Between the first and the others, more calls may pass.
  void begin_agreement() { agreed_calls_ = calls; }
  bool has_report() const;
  bool wants_proposals() const;
  const Report& report() const { return report_; }
  // Says whether the incumbent has changed.
  bool read(const Report& agreed);
  void start_batch_if_affordable();

  const UniformCall& call() const { return call_; }
  // Contender 0 stands for whatever the rules choose.
  const Choice& choice(int contender) const { return choices_[contender]; }
  const Race::Standing& standing(int contender) const { return race_.standing(contender); }
  int contenders() const { return race_.contenders(); }
  int incumbent() const { return race_.incumbent(); }
  // Estimates, in nanoseconds.
  Count work() const { return work_ + (agreed_calls_ - priced_calls_) * per_call_; }
  Count spent() const { return spent_; }
  Count saved() const { return saved_ + saving_over(calls - priced_calls_); }

  Count calls = 0;
  bool is_timing = false;

 private:
  struct Turn {
    std::uint8_t round;
    std::uint8_t lane;
  };

  void start_batch();
  Count time_of(const Report::Block& block) const;
  void read_times(const Report& agreed);
  Count price(Count permille, Count rounds) const;
  Count saving_over(Count count) const;
  std::uint64_t draw();

  UniformCall call_;
  std::uint64_t seed_;
  bool shuffles_;
  bool all_wait_;  // no rank can finish before the last has come
  Race race_;
  std::array<Choice, Race::max_contenders> choices_;

  Count agreed_calls_ = 0;
  Count priced_calls_ = 0;  // those in `work_` and `saved_`
  Count ask_at_ = 0;        // calls, for proposals
  Count per_call_ = 0;
  Count work_ = 0;
  Count spent_ = 0;
  Count saved_ = 0;

  // The present batch, until its report is read.
  std::array<int, lanes> in_lane_{};
  std::array<int, lanes> lane_rounds_{};
  std::array<Turn, std::size_t{max_rounds} * lanes> turns_{};
  int turn_count_ = 0;
  Count timed_calls_ = 1;  // of a block
  Count position_ = 0;     // in calls
  Report report_;
};

}  // namespace collinfo::inline decision
