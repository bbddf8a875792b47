#pragma once

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "decision/choice.hpp"
#include "runtime/comm/call_signature.hpp"
#include "runtime/comm/comm_learning.hpp"
#include "runtime/datatypes/operand.hpp"
#include "runtime/executor/line_call.hpp"
#include "runtime/profile/call_stats.hpp"

namespace collinfo::inline runtime {

// Calls of one collective with equal keys and equal block layouts have the same operations.
struct PlanKey {
  Count bytes = 0;        // of one block, where all blocks are equal
  Count other_bytes = 0;  // of a received block, in a neighbor call or where it differs from that
  ReductionTraits reduction;
  Rank root = 0;
  bool in_place = false;
  bool has_no_kernel = false;
  std::uint8_t trial = 0;  // the challenger's number in its race, from 1; 0 for the incumbent

  bool operator==(const PlanKey&) const = default;
};

struct Layouts {
  BlockLayout input;
  BlockLayout output;

  bool operator==(const Layouts&) const = default;
};

// A repeat of a call on predefined types and operations, whose handles keep their meaning, skips
// argument validation, which costs as much as one core-to-core latency.
enum class FastPath : std::uint8_t {
  none,
  native,
  replay,
  line_call,
  // On one rank.
  nothing,
  copy,  // of the whole input to the output
  // With learning: the call is counted, and then takes its counted_path.
  counted,
};

// A call's decision and, after its first use, the schedule's operations.
struct Plan {
  CallSignature signature;
  std::unique_ptr<Plan> next;  // in its bucket
  FastPath fast_path = FastPath::none;
  FastPath counted_path = FastPath::none;
  bool tests_buffers = false;  // for GPU memory, before each use of the fast path
  Count input_bytes = 0;
  Count output_bytes = 0;
  Choice choice;
  std::atomic<Count>* fast_path_hits = nullptr;  // null unless verbose
  std::optional<Envelope> envelope;              // from its first call on
  LineCall line_call;
  CallCounter counter;
  Recording recording;
  Reduction reduction;
  PlanKey key;
  RowStats* row_stats = nullptr;
  Count counted_bytes = 0;
  std::shared_ptr<Recording> async_recording;  // a pending call may outlive the plan
  // The rest is for calls with variable counts.
  Layouts layouts;
  BlockPattern send;
  BlockPattern recv;
  Shape shape;  // for a fast-path call whose peers' sizes have changed
};

// The calls of one communicator, by their signature. It grows with their variety, up to a limit.
class PlanCache {
 public:
  // One for nonblocking calls does not grow, since their recordings have no limit.
  explicit PlanCache(bool grows) : grows_(grows) {}
  PlanCache(const PlanCache&) = delete;
  PlanCache& operator=(const PlanCache&) = delete;

  template <typename Matches>
  [[gnu::always_inline]] Plan* find(const CallSignature& signature, Matches matches) const {
    Plan* plan = buckets_[signature.hash() & mask_].get();
    while (plan && (!signature.matches(plan->signature) || !matches(*plan)))
      plan = plan->next.get();
    return plan;
  }

  // A plan to fill in. It may take the place, and the memory, of its bucket's oldest.
  Plan& add(const CallSignature& signature);
  void clear();

  // Where a collective's counts have stopped repeating, most of its calls reuse one plan, which is
  // not in the cache and keeps no recording. Null if this call is to be looked up.
  [[gnu::always_inline]] Plan* reused_plan(Collective collective, const PlanKey& key, Count size) {
    Reused* reused = reused_[index_of(collective)].get();
    if (!reused || reused->uses_left == 0) return nullptr;
    Plan& plan = reused->plan;
    if (!reused->sizes.contains(size) || plan.key.reduction != key.reduction ||
        plan.key.has_no_kernel != key.has_no_kernel) {
      return nullptr;
    }
    --reused->uses_left;
    plan.key = key;
    plan.envelope.reset();
    plan.recording.clear();
    return &plan;
  }
  // After a lookup for such a collective. A miss says whether it is time to `reuse`.
  void note_hit(Collective collective) {
    std::uint8_t& misses = misses_[index_of(collective)];
    misses -= std::min(misses, misses_per_hit);
  }
  bool note_miss(Collective collective) {
    std::uint8_t& misses = misses_[index_of(collective)];
    return misses == misses_to_reuse || ++misses == misses_to_reuse;
  }
  // The plan's decision must hold for all these sizes.
  void reuse(Collective collective, const Plan& plan, Range sizes);

  // The plan in use may grow. The next call counts it, and empties a cache that has got too large.
  void set_latest(Plan& plan) { latest_ = &plan; }
  void count_latest();

 private:
  static constexpr std::size_t max_buckets = 512;
  // Calls that differ only in their arrays share a bucket.
  static constexpr int max_bucket_plans = 6;
  static constexpr Count max_bytes = 32 * longest_recording * sizeof(Operation);

  // Reuse begins when the misses, less two for each hit, reach 16.
  static constexpr std::uint8_t misses_to_reuse = 16;
  static constexpr std::uint8_t misses_per_hit = 2;
  // A lookup finds out if the counts have settled. 61 is prime, so lookups do not keep to one place
  // in a program's cycle of calls.
  static constexpr int uses_between_lookups = 60;

  struct Reused {
    Plan plan;
    Range sizes;
    int uses_left = 0;
  };

  void grow();

  std::array<std::unique_ptr<Plan>, 8> first_buckets_;
  std::span<std::unique_ptr<Plan>> buckets_ = first_buckets_;
  std::size_t mask_ = first_buckets_.size() - 1;
  std::vector<std::unique_ptr<Plan>> grown_;
  Count plans_ = 0;
  bool grows_;
  Count bytes_ = 0;
  Plan* latest_ = nullptr;
  std::array<std::uint8_t, collective_count> misses_{};
  std::array<std::unique_ptr<Reused>, collective_count> reused_;
};

}  // namespace collinfo::inline runtime
