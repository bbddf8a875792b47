#include "decision/learn/learner.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "util/hash.hpp"

namespace collinfo::inline decision {
namespace {

// The first words of an agreement. The reports follow.
namespace word {
enum : std::uint8_t { hash, inverted_hash, failed, wanted_reports, negated_overhead, first_report };
}

using ReportWords = std::array<Count, sizeof(OnlineRace::Report) / sizeof(Count)>;

Count words_for(Count reports) {
  return word::first_report + reports * Count{std::tuple_size_v<ReportWords>};
}

}  // namespace

Learner::Learner(std::uint64_t seed, bool shuffles)
    : calls_left_(shuffles ? 1 : OnlineRace::min_calls),
      sizes_(seed),
      seed_(seed),
      shuffles_(shuffles),
      interval_(shuffles ? 1 : min_interval),
      words_(words_for(0)) {}

OnlineRace* Learner::find(const UniformCall& call) const {
  for (const std::unique_ptr<OnlineRace>& race : races_) {
    if (race->call().collective == call.collective && race_conditions(race->call()).match(call)) {
      return race.get();
    }
  }
  return nullptr;
}

OnlineRace* Learner::race_for(const UniformCall& call, const Choice& by_rules) noexcept {
  OnlineRace* known = find(call);
  if (known || races_.size() == max_races || has_failed_) return known;
  try {
    races_.push_back(std::make_unique<OnlineRace>(call, by_rules,
                                                  hash_numbers(seed_, races_.size()), shuffles_));
    return races_.back().get();
  } catch (const std::bad_alloc&) {
    fail();
    return nullptr;
  }
}

std::span<Count> Learner::start_agreement(const Propose& propose) noexcept {
  former_work_ = std::exchange(work_, 0);
  Count wanted = 0;
  for (const std::unique_ptr<OnlineRace>& race : races_) {
    race->begin_agreement();
    work_ += race->work();
    // Room for a batch that is still running saves it a wait.
    if (race->has_report() || (race->is_timing && race->contenders() > 1)) ++wanted;
  }
  wanted = std::min(wanted, max_reports);
  try {
    words_.resize(std::max(std::ssize(words_), words_for(wanted)));
  } catch (const std::bad_alloc&) {
    fail();
  }
  const std::span<Count> words = std::span(words_).first(words_for(report_count_));
  std::fill(words.begin(), words.end(), 0);

  reporting_ = {};
  Count reports = 0;
  for (std::size_t seen = 0; seen < races_.size() && reports < report_count_; ++seen) {
    next_race_ = (next_race_ + 1) % races_.size();
    OnlineRace& race = *races_[next_race_];
    if (!race.has_report()) continue;
    OnlineRace::Report report = race.report();
    try {
      if (propose && race.wants_proposals()) report.proposals = propose(race);
    } catch (...) {
      fail();
    }
    std::ranges::copy(std::bit_cast<ReportWords>(report), &words[words_for(reports)]);
    reporting_[reports++] = &race;
  }
  words[word::hash] = static_cast<Count>(hash_numbers(sizes_, empty_calls_, races_.size()));
  words[word::inverted_hash] = ~words[word::hash];
  words[word::failed] = has_failed_ ? 1 : 0;
  words[word::wanted_reports] = wanted;
  words[word::negated_overhead] = -std::exchange(overhead_, 0);
  is_agreeing_ = true;
  calls_left_ = interval_;
  return words;
}

bool Learner::finish_agreement() noexcept {
  is_agreeing_ = false;
  if (words_[word::hash] != ~words_[word::inverted_hash] || words_[word::failed] != 0) {
    has_stopped_ = true;
    return true;
  }
  bool has_switched = false;
  for (Count index = 0; index < report_count_ && reporting_[index]; ++index) {
    ReportWords agreed;
    std::copy_n(&words_[words_for(index)], agreed.size(), agreed.begin());
    has_switched |= reporting_[index]->read(std::bit_cast<OnlineRace::Report>(agreed));
  }
  for (const std::unique_ptr<OnlineRace>& race : races_) race->start_batch_if_affordable();
  report_count_ = words_[word::wanted_reports];
  if (!shuffles_) {
    // The shortest overhead has no wait for a late rank in it, but also none of the work that the
    // MPI library does for the agreement inside other calls.
    constexpr Count unseen_factor = 4;
    const Count overhead = -words_[word::negated_overhead] * unseen_factor;
    const Count affordable =
        overhead * overhead_divisor * interval_ / std::max<Count>(work_ - former_work_, 1);
    interval_ = std::clamp(affordable, min_interval, std::min(2 * interval_, max_interval));
  }
  calls_left_ = interval_;
  return has_switched;
}

}  // namespace collinfo::inline decision
