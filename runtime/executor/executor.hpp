#pragma once

#include <array>
#include <utility>
#include <vector>

#include "runtime/datatypes/reduction.hpp"
#include "runtime/datatypes/typed_buffer.hpp"
#include "runtime/executor/mismatch.hpp"
#include "runtime/executor/p2p_requests.hpp"
#include "runtime/executor/recording.hpp"
#include "runtime/shm/channel.hpp"
#include "schedule/placement.hpp"

namespace collinfo::inline runtime {

// What a communicator's schedules run on.
struct Transport {
  Packer packer;
  MPI_Comm messages;
  Channel* channel = nullptr;
  CopyKernels copy;
  Route route;
  // Whether calls block, and all ranks are on this node. Then a rank can find out that a call which
  // was empty for it was not for the others.
  bool counts_skipped_calls = false;
  Count non_temporal_bytes = non_temporal_threshold(1);
};

// The caller's memory for one call, and what the call is.
struct CallMemory {
  Stream input;
  Stream output;
  Count output_bytes;
  const Reduction* reduction;  // of single bytes, if the collective does not reduce
  const Envelope* envelope;
};

// The channel numbers the ranks of its own node.
[[gnu::noinline]] inline void use_local_ranks(Operation& operation, const Placement& placement) {
  std::visit(
      [&placement](auto& specific) {
        if constexpr (requires { specific.owner; }) {
          specific.owner = placement.nodes.local_rank(specific.owner);
        }
      },
      operation);
}

// Performs a schedule's operations. Callers serialize the collectives of one communicator, so each
// communicator has an executor, and nothing here needs a lock.
class Executor {
 public:
  explicit Executor(const Transport& transport);
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;

  Transport& transport() { return transport_; }

  // A whole call, from a recording that is_fixed, on streams that are not typed.
  void replay(const Recording& recording, const CallMemory& memory);

  // A call in parts.
  void begin(const CallMemory& memory, Count simd);
  void perform_all(std::span<const Operation> operations);
  void perform_one(const Operation& operation);
  // Stops before the first that would have to wait, and returns how many it has done.
  std::size_t perform_ready(std::span<const Operation> operations);
  // The call stays open if the mismatch has other sizes. It may then begin again, and must be
  // closed.
  void end(Cursor slots_end);
  void close();
  // For a call that an exception has cut short. Its peers on this node get an error too.
  void abandon() noexcept;

  // For a call that uses the channel directly, which it may if no earlier one has left anything.
  bool is_clear() const { return !mismatch_.found && skipped_calls_ == 0; }
  void count_call() { ++calls_; }

  // What the latest call has found. Ranks with unequal counts do not make an operation throw, so
  // that every message is still received.
  Mismatch& mismatch() { return mismatch_; }

  // Whether a blocking call should fill this recording. Once a communicator has seen many different
  // calls, a new one is unlikely to come again, and is recorded only when it does.
  bool should_record(Recording& recording) {
    return std::exchange(recording.has_run, true) || ++new_calls_ <= 256;
  }

  // Allocates the memory that these operations need, and from now on frees none.
  void keep_memory_for(const Recording& recording, const Reduction& reduction);

  // Of a span that is not typed.
  std::byte* address(Span span) const { return displaced(buffers_[span.buffer], offset(span)); }

 private:
  // Ends an attempt that is to be repeated with another size.
  struct OtherSize {};

  template <typename Perform>
  void guarded(Perform perform_some);
  void open(const CallMemory& memory, Count simd);
  void add_buffers(std::size_t buffers);
  bool is_ready(const Operation& operation);
  void limit_copies(Count simd);
  void trim_scratch();
  void progress_messages() const;
  void perform(const Operation& operation);
  void perform(const op::Allocate& allocate);
  void perform(const op::Send& send);
  void perform(const op::Recv& recv);
  void perform(const op::Wait& wait);
  void perform(const op::Copy& copy);
  void perform(const op::Reduce& reduce);
  void perform(const op::WriteSizes& /*sizes*/) {}
  void perform(const op::Publish& publish);
  void perform(const op::Await& await);
  void perform(const op::Fetch& fetch);
  void perform(const op::Expose& expose);
  void perform(const op::Read& read);
  void perform(const op::Release& release);
  void perform_any(const Operation& operation);
  template <typename Op>
  void perform_alone(const Op& specific, const Operation& operation);
  void apply_user_operation(Elements target, Elements left, Elements right, Count elements);
  void expose_address(const op::Expose& expose, const std::byte* start);
  // Null if it will never come.
  const std::byte* exposed_address(const op::Read& read);
  bool read_peer(Rank owner, std::byte* target, const std::byte* source, Count length);
  bool write_peer(Rank owner, const std::byte* target, const std::byte* source, Count length);

  // These are in typed_operations.cpp. Each `perform` returns false if it has left the operation
  // to the one above.
  bool perform_if_typed(const Operation& operation);
  bool perform_typed(const auto& /*other*/) { return false; }
  bool perform_typed(const op::Send& send);
  bool perform_typed(const op::Recv& recv);
  bool perform_typed(const op::Wait& wait);
  bool perform_typed(const op::Copy& copy);
  bool perform_typed(const op::Reduce& reduce);
  bool perform_typed(const op::Publish& publish);
  bool perform_typed(const op::Fetch& fetch);
  bool perform_typed(const op::Expose& expose);
  bool perform_typed(const op::Read& read);
  void write_typed(const op::Read& write, const std::byte* target);
  void unpack_rooms();
  Stream stream_of(Span span) const;
  // Null if the span has gaps.
  std::byte* contiguous(Span span) const;
  // The span itself, or a copy in one of its buffer's two pieces.
  const std::byte* packed(Span span, int piece) const;
  void unpack(Span target, const std::byte* source, Count length) const;

  // These are in mismatch.cpp.
  void on_missing_slot(Rank owner);
  void on_unequal_messages();
  void on_unequal_copy(const op::Copy& copy);
  void receive_held_message(const op::Recv& recv);
  [[noreturn]] void repeat_with(Rank peer, Count bytes);
  void spoil();
  void skip_call();
  void count_skipped_calls();

  Count serial() const { return calls_ + index_of(envelope_->kind.collective) * 1237; }
  Count bytes(Span span) const { return span.length * unit_bytes_; }
  Count offset(Span span) const { return span.offset * unit_bytes_; }
  TypedBuffer* typed(Span span) const {
    return has_typed_ && span.buffer <= output_buffer && !span.empty() ? typed_[span.buffer]
                                                                       : nullptr;
  }
  CopyKernel copy_for(Span target) const {
    return non_temporal_output_ && target.buffer == output_buffer ? copy_.non_temporal
                                                                  : copy_.cached;
  }
  void copy_to(Span target, const std::byte* source) const;

  std::byte** buffers_ = nullptr;  // few_buffers_, until a schedule has more
  Count unit_bytes_ = 1;
  const Reduction* reduction_ = nullptr;
  Count calls_ = 0;
  const Envelope* envelope_ = nullptr;
  Count skipped_calls_ = 0;  // empty ones like `skipped_`
  Envelope skipped_;
  Cursor slots_end_;
  bool is_open_ = false;
  bool stopped_ = false;  // the rest of this attempt is left out
  bool spoilt_ = false;   // the data is wrong, so none goes on to the peers
  bool non_temporal_output_ = false;
  bool needs_trim_ = false;
  bool keeps_memory_ = false;
  bool has_typed_ = false;
  Count new_calls_ = 0;
  Count simd_ = 0;
  CopyKernels copy_;
  Transport transport_;
  P2pRequests requests_;
  Mismatch mismatch_;
  std::array<TypedBuffer*, 2> typed_{};  // for the input and the output, if has_typed_
  // Where peers write in place of exposed room that has gaps.
  std::vector<std::pair<Span, const std::byte*>> held_rooms_;
  std::vector<std::byte> held_message_;  // the first of a call, from an attempt with another size
  Rank held_sender_ = no_rank;
  std::array<std::byte*, first_scratch_buffer + 4> few_buffers_{};
  std::vector<std::byte*> many_buffers_;
  std::vector<Workspace> scratch_;
  UserOperation user_operation_;
  // Slots in the line ring are not contiguous, so their views are copies.
  // Aligned by hand, since an over-aligned object is slow to allocate.
  static constexpr Count line_view_bytes = ceil_div(max_line_slot_bytes, Count{64}) * 64;
  std::array<std::byte, view_buffers * line_view_bytes + 64> line_views_;
};

}  // namespace collinfo::inline runtime
