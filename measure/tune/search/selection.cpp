#include "measure/tune/search/selection.hpp"

#include <algorithm>
#include <cmath>

namespace collinfo::inline measure::tune {
namespace {

constexpr std::size_t max_challengers = 2;
constexpr std::size_t best_per_halving = 3;
constexpr std::size_t max_best = 5;
constexpr Race::Margins tuning_margins{990, static_cast<Count>(Race::same_time / min_speedup)};
// So that one disturbed round drops nobody.
constexpr Count rounds_per_decision = 3;
// Fewer give no 95% interval of a median.
constexpr std::size_t rounds_for_an_interval = 6;
// A speedup whose interval lies above this needs no recheck.
constexpr double clear_speedup = 1.2;

Count picoseconds(double seconds) { return std::llround(std::clamp(seconds, 1e-12, 1e3) * 1e12); }

}  // namespace

Selection::Selection(Candidate baseline, Candidate native)
    : baseline_(std::move(baseline)), native_(std::move(native)), incumbent_(baseline_) {}

void Selection::start_halving(const Candidates& candidates) {
  Candidates all = {incumbent_};
  for (const Candidate& candidate : candidates) add_unique(all, candidate);
  halving_ = SuccessiveHalving(std::move(all));
}

void Selection::start_race(const Candidate& incumbent, const Candidates& challengers) {
  contenders_ = {incumbent};
  for (const Candidate& challenger : challengers) add_unique(contenders_, challenger);
  if (contenders_.size() == 1) return;
  add_unique(contenders_, native_);
  race_.emplace(tuning_margins, incumbent == native_);
  for (const Candidate& one : std::span(contenders_).subspan(1)) race_->enter(one == native_);
}

void Selection::recheck(Candidates challengers) {
  const bool is_clear = raced_.speedup(incumbent_.id, baseline_.id).low >= clear_speedup;
  challengers.push_back(incumbent_);
  start_race(is_clear ? incumbent_ : baseline_, challengers);
}

// A rule states its speedups over the baseline and native MPI, so those two are in every round.
Candidates Selection::next_round() const {
  if (!halving_.is_over()) return halving_.remaining();
  Candidates candidates = {baseline_};
  add_unique(candidates, native_);
  for (const Candidate& contender : contenders_) add_unique(candidates, contender);
  return candidates;
}

void Selection::add(PairedRounds::Round scores) {
  if (!halving_.is_over()) {
    halving_.add(std::move(scores));
    if (halving_.is_over()) finish_halving();
    return;
  }
  Race::Round round;
  for (std::size_t index = 0; index < contenders_.size(); ++index) {
    round[index].score = picoseconds(scores.at(contenders_[index].id));
  }
  race_->add(round);
  raced_.add(std::move(scores));
  if (raced_.size() % rounds_per_decision != 0) return;
  race_->decide(raced_.size());
  if (!race_->is_over()) return;
  incumbent_ = contenders_[race_->incumbent()];
  // A close loser may yet be accepted in the winner's place.
  const auto is_open = [this](const Candidate& one) { return is_close(one) && !has_interval(one); };
  if (keeps_baseline() || std::ranges::none_of(contenders_, is_open)) race_.reset();
}

void Selection::finish_halving() {
  const Candidates ranking = halving_.ranking();
  Candidates best(ranking.begin(), ranking.begin() + std::min(best_per_halving, ranking.size()));
  for (const Candidate& earlier : best_) {
    if (best.size() < max_best) add_unique(best, earlier);
  }
  best_ = std::move(best);
  const std::size_t ahead = std::ranges::find(ranking, incumbent_) - ranking.begin();
  confirm({ranking.begin(), ranking.begin() + std::min(ahead, max_challengers)});
}

bool Selection::is_close(const Candidate& one) const {
  return raced_.speedup(one.id, incumbent_.id).median * min_speedup >= 1;
}

bool Selection::has_interval(const Candidate& one) const {
  return raced_.times(one.id).size() >= rounds_for_an_interval;
}

bool Selection::accepts(const Candidate& other) const {
  const auto beats = [&](const Candidate& one) {
    return raced_.speedup(other.id, one.id).low >= min_speedup;
  };
  return other == incumbent_ || (is_close(other) && has_interval(other) && beats(baseline_) &&
                                 (other == native_ || beats(native_)));
}

}  // namespace collinfo::inline measure::tune
