#include "runtime/comm/plan_cache.hpp"

#include <utility>

namespace collinfo::inline runtime {

void PlanCache::count_latest() {
  if (!latest_) return;
  const Layouts& layouts = latest_->layouts;
  const std::size_t blocks = layouts.input.offsets.size() + layouts.output.offsets.size();
  const auto bytes = static_cast<Count>(
      latest_->recording.operations.capacity() * sizeof(Operation) + 2 * blocks * sizeof(Count));
  bytes_ += bytes - std::exchange(latest_->counted_bytes, bytes);
  if (bytes_ > max_bytes) clear();
}

Plan& PlanCache::add(const CallSignature& signature) {
  if (grows_ && plans_ > std::ssize(buckets_) && buckets_.size() < max_buckets) grow();
  std::unique_ptr<Plan>& first = buckets_[signature.hash() & mask_];
  std::unique_ptr<Plan>* last = &first;
  for (int place = 1; *last && place < max_bucket_plans; ++place) last = &(*last)->next;
  std::unique_ptr<Plan> plan = std::move(*last);
  if (plan) {
    *last = std::move(plan->next);
    bytes_ -= std::exchange(plan->counted_bytes, 0);
    plan->fast_path = FastPath::none;
    plan->envelope.reset();
    plan->recording.clear();
    if (plan->recording.operations.capacity() > 64) plan->recording = {};
    plan->async_recording.reset();
  } else {
    plan = std::make_unique<Plan>();
    ++plans_;
  }
  plan->signature = signature;
  plan->next = std::move(first);
  first = std::move(plan);
  return *first;
}

void PlanCache::reuse(Collective collective, const Plan& plan, Range sizes) {
  std::unique_ptr<Reused>& reused = reused_[index_of(collective)];
  if (!reused) reused = std::make_unique<Reused>();
  reused->plan.choice = plan.choice;
  reused->plan.key = plan.key;
  reused->plan.row_stats = plan.row_stats;
  reused->sizes = sizes;
  reused->uses_left = uses_between_lookups;
}

void PlanCache::grow() {
  std::vector<std::unique_ptr<Plan>> larger(4 * buckets_.size());
  for (std::unique_ptr<Plan>& first : buckets_) {
    while (std::unique_ptr<Plan> plan = std::move(first)) {
      first = std::move(plan->next);
      std::unique_ptr<Plan>& bucket = larger[plan->signature.hash() & (larger.size() - 1)];
      plan->next = std::exchange(bucket, nullptr);
      bucket = std::move(plan);
    }
  }
  grown_ = std::move(larger);
  buckets_ = grown_;
  mask_ = buckets_.size() - 1;
}

void PlanCache::clear() {
  for (std::unique_ptr<Plan>& first : buckets_) first.reset();
  reused_ = {};
  latest_ = nullptr;
  plans_ = bytes_ = 0;
}

}  // namespace collinfo::inline runtime
