#include "decision/learn/online_race.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <tuple>

#include "algorithms/catalog.hpp"
#include "util/hash.hpp"

namespace collinfo::inline decision {
namespace {

constexpr Count same_time = Race::same_time;
constexpr Race::Margins learning_margins{950, 950};
constexpr Count least_assumed = 1250;  // until it is timed, since the model errs

constexpr Count block_nanoseconds = 20'000;
constexpr Count longest_block = 64;

bool all_ranks_wait(Collective collective) {
  const CollectiveTraits& kind = traits(collective);
  if (kind.flow == Flow::alltoall || kind.flow == Flow::reduce_scatter) {
    return !kind.has_variable_counts;
  }
  return kind.flow == Flow::barrier || kind.flow == Flow::allreduce || kind.flow == Flow::allgather;
}

Count lower_median(std::array<Count, OnlineRace::max_rounds> values, int count) {
  std::fill(values.begin() + count, values.end(), unbounded);
  std::sort(values.begin(), values.end());
  return values[(count - 1) / 2];
}

}  // namespace

Conditions race_conditions(const UniformCall& call) {
  const CollectiveTraits& kind = traits(call.collective);
  Conditions conditions{.ranks = {call.ranks, call.ranks}, .nodes = {call.nodes, call.nodes}};
  if (kind.sized) {
    // Programs favor powers of two, and thresholds end at them.
    constexpr Count smallest_class = 16;
    const auto top = static_cast<Count>(
        std::bit_ceil(static_cast<std::uint64_t>(std::max(call.bytes, smallest_class))));
    conditions.bytes = {top == smallest_class ? 0 : top / 2 + 1, top};
  }
  if (kind.reduces()) conditions.predefined = call.reduction.predefined;
  if (!call.reduction.predefined) conditions.commutative = call.reduction.commutative;
  return conditions;
}

OnlineRace::OnlineRace(const UniformCall& call, const Choice& by_rules, std::uint64_t seed,
                       bool shuffles)
    : call_(call),
      seed_(seed),
      shuffles_(shuffles),
      all_wait_(all_ranks_wait(call.collective)),
      race_(learning_margins, by_rules.algorithm->is_native()),
      choices_{by_rules} {
  // The first batch only finds out what a call takes.
  lane_rounds_[0] = shuffles ? 0 : 3;
  start_batch();
}

std::uint64_t OnlineRace::draw() { return seed_ = hash_numbers(seed_); }

void OnlineRace::start_batch() {
  turn_count_ = 0;
  for (int round = 0; round < lane_rounds_[0]; ++round) {
    const int first = turn_count_;
    for (int lane = 0; lane < lanes; ++lane) {
      if (round >= lane_rounds_[lane]) continue;
      turns_[turn_count_] = {static_cast<std::uint8_t>(round), static_cast<std::uint8_t>(lane)};
      std::swap(turns_[turn_count_], turns_[first + draw() % (turn_count_ - first + 1)]);
      ++turn_count_;
    }
  }
  position_ = 0;
  report_ = {};
  is_timing = turn_count_ > 0;
}

int OnlineRace::next_turn() {
  const Turn turn = turns_[position_++ / (timed_calls_ + 1)];
  is_timing = position_ < turn_count_ * (timed_calls_ + 1);
  return in_lane_[turn.lane];
}

void OnlineRace::record(Count nanoseconds) {
  const Count place = (position_ - 1) % (timed_calls_ + 1);
  if (place <= 0) return;
  const Turn turn = turns_[(position_ - 1) / (timed_calls_ + 1)];
  Report::Block& block = report_.blocks[turn.round][turn.lane];
  block.total += nanoseconds;
  if (all_wait_) block.negated[place - 1] = -nanoseconds;
}

bool OnlineRace::wants_proposals() const {
  return contenders() == 1 && turn_count_ == 0 && agreed_calls_ >= ask_at_ &&
         (shuffles_ || work() >= min_nanoseconds);
}

bool OnlineRace::has_report() const {
  const bool is_frequent = shuffles_ || agreed_calls_ >= min_calls;
  return is_frequent && !is_timing && (turn_count_ > 0 || wants_proposals());
}

// The last rank to come waits for nobody, and takes the shortest time. Where a rank may run ahead,
// that says nothing, and the slowest rank's whole block counts.
Count OnlineRace::time_of(const Report::Block& block) const {
  return all_wait_ ? -std::accumulate(block.negated.begin(), block.negated.end(), Count{0})
                   : block.total;
}

Count OnlineRace::saving_over(Count count) const {
  return per_call_ * (standing(0).permille - same_time) / same_time * count;
}

Count OnlineRace::price(Count permille, Count rounds) const {
  const Count loss = per_call_ * std::max<Count>(permille - same_time, 0) / same_time;
  // The incumbent's blocks are timed too.
  return rounds * (timed_calls_ + 1) * (loss + 2 * nanoseconds_per_timing);
}

void OnlineRace::read_times(const Report& agreed) {
  std::array<Count, max_rounds> times{};
  std::array<std::array<Count, max_rounds>, lanes> ratios{};
  for (int round = 0; round < lane_rounds_[0]; ++round) {
    Race::Round timed;
    for (int lane = 0; lane < lanes; ++lane) {
      if (round >= lane_rounds_[lane]) continue;
      const Report::Block& block = agreed.blocks[round][lane];
      timed[in_lane_[lane]] = {std::max<Count>(time_of(block), 1), block.total};
      ratios[lane][round] = Race::permille_of(time_of(block), timed[incumbent()].score);
    }
    times[round] = timed[incumbent()].score;
    race_.add(timed);
  }
  per_call_ = std::max<Count>(lower_median(times, lane_rounds_[0]) / timed_calls_, 1);
  work_ = work();
  saved_ += saving_over(agreed_calls_ - priced_calls_);
  priced_calls_ = agreed_calls_;
  for (int lane = 1; lane < lanes && lane_rounds_[lane] > 0; ++lane) {
    spent_ += price(lower_median(ratios[lane], lane_rounds_[lane]), lane_rounds_[lane]);
  }
  turn_count_ = 0;
}

bool OnlineRace::read(const Report& agreed) {
  if (turn_count_ > 0) {
    read_times(agreed);
  } else {
    ask_at_ = agreed_calls_ + agreed_calls_ / 4;
    const Algorithms& catalog = algorithms_of(call_.collective);
    for (const Proposal& proposal : agreed.proposals) {
      if (proposal.algorithm == 0) break;
      const Algorithm& algorithm = catalog[proposal.algorithm - 1];
      choices_[race_.enter(algorithm.is_native(), proposal.permille)] = {&algorithm,
                                                                         proposal.parameters};
    }
  }
  const int former = incumbent();
  const Count scale = shuffles_ ? race_.switch_to(static_cast<int>(draw() % contenders()), 0)
                                : race_.decide(agreed_calls_);
  per_call_ = std::max<Count>(per_call_ * scale / same_time, 1);
  return incumbent() != former;
}

void OnlineRace::start_batch_if_affordable() {
  if (turn_count_ > 0 || contenders() == 1) return;
  timed_calls_ = shuffles_ ? 1
                           : std::clamp<Count>(block_nanoseconds / per_call_, all_wait_ ? 1 : 2,
                                               all_wait_ ? max_single_times : longest_block);
  // First the tests that have begun, then native and others that were never timed.
  const auto priority = [this](int index) {
    const Race::Standing& one = standing(index);
    const bool is_new_native = one.rounds == 0 && choice(index).algorithm->is_native();
    return std::tuple(one.test.rounds() == 0, !is_new_native,
                      one.rounds > 0 && one.permille > same_time, one.permille, index);
  };
  Count credit = shuffles_ ? unbounded : work() / budget_divisor - spent_;
  in_lane_ = {incumbent(), incumbent(), incumbent()};
  lane_rounds_ = {};
  for (int lane = 1; lane < lanes; ++lane) {
    Count cost = 0;
    for (int index = 0; index < contenders(); ++index) {
      const Race::Standing& one = standing(index);
      if (index == incumbent() || index == in_lane_[lane - 1]) continue;
      // A loser is tried again when the calls have grown by half.
      if (!shuffles_ && agreed_calls_ < one.dropped_at + one.dropped_at / 2) continue;
      // A single round shows a large loss.
      const int rounds = shuffles_ || one.test.rounds() == 0 ? 1 : one.test.is_ahead() ? 5 : 2;
      const Count expected =
          price(one.rounds == 0 ? std::max(one.permille, least_assumed) : one.permille, rounds);
      if (expected > credit) continue;
      if (lane_rounds_[lane] > 0 && priority(in_lane_[lane]) < priority(index)) continue;
      in_lane_[lane] = index;
      lane_rounds_[lane] = rounds;
      cost = expected;
    }
    if (lane_rounds_[lane] == 0) break;
    race_.readmit(in_lane_[lane]);
    credit -= cost;
    lane_rounds_[0] = std::max(lane_rounds_[0], lane_rounds_[lane]);
  }
  if (lane_rounds_[0] > 0) start_batch();
}

}  // namespace collinfo::inline decision
