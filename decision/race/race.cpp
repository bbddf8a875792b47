#include "decision/race/race.hpp"

#include <algorithm>

namespace collinfo::inline decision {
namespace {

constexpr Count gain_over_native = 990;
constexpr Count clear_loss = 1050;
constexpr Count plainly_slower = 1300;
constexpr Count slowest_permille = 100'000;

}  // namespace

Count Race::permille_of(Count time, Count reference) {
  return std::clamp<Count>(time * same_time / std::max<Count>(reference, 1), 1, slowest_permille);
}

int Race::enter(bool is_native, Count permille) {
  if (is_native) native_ = count_;
  standings_.at(count_).permille = permille;
  return count_++;
}

// Where the MPI library is as fast, it is preferred.
bool Race::wins(int challenger, const Round& round) const {
  const Count time = round[challenger].score;
  const Count native = native_ < 0 || challenger == native_ ? 0 : round[native_].score;
  return permille_of(time, round[incumbent_].score) <= margins_.to_win_a_round &&
         (native == 0 || permille_of(time, native) <= gain_over_native);
}

void Race::add(const Round& round) {
  const Time& reference = round[incumbent_];
  for (int index = 0; index < count_; ++index) {
    Contender& one = standings_[index];
    const Count before = one.test.rounds();
    if (index == incumbent_ || !one.is_in() || round[index].score == 0 ||
        before == SignTest::most_rounds) {
      continue;
    }
    one.test.add(wins(index, round));
    ++one.rounds;
    if (permille_of(round[index].slowest_rank, reference.slowest_rank) > clear_loss) {
      ++one.objections;
    }
    const auto last = one.ratios.begin() + before;
    *last = static_cast<int>(permille_of(round[index].score, reference.score));
    std::rotate(std::upper_bound(one.ratios.begin(), last, *last), last, last + 1);
    one.permille = one.ratios[before / 2];
  }
}

void Race::end_test(int contender, Count dropped_at) {
  standings_[contender].test = {};
  standings_[contender].objections = 0;
  standings_[contender].dropped_at = dropped_at;
}

Count Race::decide(Count now) {
  int best = incumbent_;
  for (int index = 0; index < count_; ++index) {
    const Contender& one = standings_[index];
    // An algorithm that lets the last rank go early may only have moved the work to the others.
    if (one.test.is_confident() && 2 * one.objections < one.test.rounds() &&
        one.permille <= margins_.in_the_median && one.permille < standings_[best].permille) {
      best = index;
    }
  }
  const Count scale = switch_to(best, now);
  for (int index = 0; index < count_; ++index) {
    const Contender& one = standings_[index];
    if (one.test.rounds() > 0 && (one.permille > plainly_slower || one.test.is_hopeless())) {
      end_test(index, now);
    }
  }
  return scale;
}

// Challengers that may be faster still start again, against the winner.
Count Race::switch_to(int winner, Count now) {
  if (winner == incumbent_) return same_time;
  const Count scale = standings_[winner].permille;
  for (int index = 0; index < count_; ++index) {
    Contender& one = standings_[index];
    one.permille = permille_of(one.permille, scale);
    const bool has_lost = one.test.rounds() > 0 && one.permille > margins_.in_the_median;
    end_test(index, has_lost || index == incumbent_ ? now : one.dropped_at);
  }
  standings_[incumbent_].rounds += standings_[winner].rounds;
  incumbent_ = winner;
  readmit(winner);
  return scale;
}

bool Race::is_over() const {
  return std::count_if(standings_.begin(), standings_.begin() + count_,
                       [](const Standing& one) { return one.is_in(); }) == 1;
}

}  // namespace collinfo::inline decision
