#pragma once

#include <array>

#include "decision/learn/learner.hpp"
#include "decision/policy.hpp"
#include "results/run_report.hpp"
#include "runtime/native/symbols.hpp"
#include "runtime/profile/ticks.hpp"

// Runs the races of COLLINFO_LEARN in a job.
namespace collinfo::inline runtime {

class CommState;
struct ProcessState;

// Where the calls of one plan are counted.
struct CallCounter {
  // Whether the call must leave the fast path, for an agreement or to be timed.
  [[gnu::always_inline]] bool needs_turn() const {
    return learner->is_due() || (race && race->is_timing);
  }
  [[gnu::always_inline]] void count() const {
    learner->count(token);
    if (race) ++race->calls;
  }

  Learner* learner = nullptr;  // null without learning
  OnlineRace* race = nullptr;  // null if the call is not raced
  std::uint64_t token = 0;     // 0 for an empty call
};

// Gives the time up to its own end to the race, if there is one.
class TrialTimer {
 public:
  explicit TrialTimer(OnlineRace* race) : race_(race), start_(race ? now_nanoseconds() : 0) {}
  TrialTimer(const TrialTimer&) = delete;
  TrialTimer& operator=(const TrialTimer&) = delete;
  ~TrialTimer() {
    if (race_) race_->record(now_nanoseconds() - start_);
  }

 private:
  OnlineRace* race_;
  Count start_;
};

// Collective over the world, in MPI_Finalize. World rank 0 writes the file, and gets the totals.
std::optional<LearningTotals> finish_learning(ProcessState& process);

// Before a communicator is freed: MPICH would keep it for as long as an agreement is pending.
void complete_agreements(MPI_Comm comm);

// Open MPI's MPI_Comm_idup starts nonblocking collectives on `comm` at other moments on each rank,
// and those would match an agreement.
void stop_learning_for_idup(MPI_Comm comm);

class CommLearning {
 public:
  // The same on all ranks of the communicator.
  static bool is_possible(const CommState& comm);

  explicit CommLearning(CommState& comm);
  CommLearning(const CommLearning&) = delete;
  CommLearning& operator=(const CommLearning&) = delete;
  ~CommLearning();

  // For a new plan. `decision` is the rules'; null if the call passes through.
  CallCounter counter_for(const UniformCall& call, bool is_empty, const Decision* decision);
  // The rule that replaces the rules' decision, if any. `trial` is as in PlanKey.
  std::optional<Rule> rule_for(const UniformCall& call, const OnlineRace& race, int trial) const;
  // What the incumbent of such a call's race is, if it is not the rules' choice.
  std::optional<Choice> learned_choice(const UniformCall& call, const Decision& decision) const;

  struct Turn {
    bool needs_plan = false;  // the call's plan is gone, or is not for this trial
    int trial = 0;
    OnlineRace* timed = nullptr;
  };
  // Counts a call that is off the fast path. Collective at some counts. `bytes` is this rank's
  // guess of a block's size.
  Turn take_turn(CallCounter counter, Collective collective, Count bytes);

  std::array<MPI_Request, 2> take_agreements();
  // Completes the agreements, and hands the findings to the process. Nothing is learned after it.
  void finish();

 private:
  struct Group {
    Learner learner;
    MPI_Request agreement = MPI_REQUEST_NULL;
  };

  bool agree(Group& group);
  OnlineRace::Proposals propose(const Learner& learner, const OnlineRace& race);

  CommState& comm_;
  // Bcast, scatter and gather often have unequal counts, which must not stop the others' races.
  std::array<Group, 2> groups_;
  std::array<Count, collective_count> latest_bytes_{};
  Count model_nanoseconds_ = 0;
  bool is_finished_ = false;
};

}  // namespace collinfo::inline runtime
