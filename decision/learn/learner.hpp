#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "decision/learn/online_race.hpp"

namespace collinfo::inline decision {

// A rank's races on one communicator, and its side of the agreements that advance them.
//
// Agreements go by the count of all calls that are not empty, and their length was agreed before,
// so they match even where ranks give different sizes. Each compares a hash of the sizes. If those
// differ, or a rank has run out of memory, all ranks stop learning at the same call.
class Learner {
 public:
  static constexpr Count min_interval = 8;
  static constexpr Count max_interval = 4096;
  // Agreements may cost this part of the time in the races' calls, and so may the model.
  static constexpr Count overhead_divisor = 200;

  // The seed is the same on all ranks. `shuffles` is as in OnlineRace.
  Learner(std::uint64_t seed, bool shuffles);

  // The race of this call, which is made if it is the first of its kind. Null if there is no room.
  OnlineRace* race_for(const UniformCall& call, const Choice& by_rules) noexcept;
  OnlineRace* find(const UniformCall& call) const;
  // Makes all ranks stop at the next agreement.
  void fail() { has_failed_ = true; }
  // In place of starting an agreement, on all ranks at the same call.
  void stop() { has_stopped_ = true; }

  // Whether an agreement must be started or finished before the next call is counted.
  bool is_due() const { return calls_left_ == 0; }
  // `token` stands for the call's collective and size.
  void count(std::uint64_t token) {
    --calls_left_;
    mix(token);
  }
  // For a call that some ranks may leave out, but that makes the others stop if they do.
  void count_empty() { ++empty_calls_; }

  // Returns words that are to be replaced by their maximum over the ranks, before the agreement is
  // finished. `propose` is empty on all ranks but one.
  using Propose = std::function<OnlineRace::Proposals(const OnlineRace&)>;
  std::span<Count> start_agreement(const Propose& propose) noexcept;
  bool is_agreeing() const { return is_agreeing_; }
  // Says whether any call now has another algorithm.
  bool finish_agreement() noexcept;
  // What this rank's part in an agreement took.
  void charge(Count nanoseconds) { overhead_ += nanoseconds; }

  bool has_stopped() const { return has_stopped_; }
  std::span<const std::unique_ptr<OnlineRace>> races() const { return races_; }
  // The nanoseconds in all races' calls.
  Count work() const { return work_; }

 private:
  static constexpr Count max_reports = 16;
  static constexpr std::size_t max_races = 512;

  void mix(std::uint64_t token) { sizes_ = sizes_ * 0x9e3779b97f4a7c15 + token; }

  Count calls_left_;
  std::uint64_t sizes_;
  Count empty_calls_ = 0;
  std::uint64_t seed_;
  bool shuffles_;
  bool is_agreeing_ = false;
  bool has_failed_ = false;
  bool has_stopped_ = false;
  Count interval_;  // calls from the start of an agreement to its finish, and on to the next
  Count overhead_ = 0;
  Count work_ = 0;
  Count former_work_ = 0;
  std::vector<std::unique_ptr<OnlineRace>> races_;
  Count report_count_ = 0;  // of the present or the next agreement
  std::size_t next_race_ = 0;
  std::array<OnlineRace*, max_reports> reporting_{};
  std::vector<Count> words_;
};

}  // namespace collinfo::inline decision
