#include "runtime/executor/executor.hpp"

#include <cstring>

#include "runtime/native/native_progress.hpp"

namespace collinfo::inline runtime {
namespace {

// std::visit calls through a table, which cannot be inlined, if there are many alternatives.
template <std::size_t index = 0>
inline auto visit_inline(auto visitor, const Operation& operation) {
  if constexpr (index + 1 < std::variant_size_v<Operation>) {
    if (operation.index() != index) return visit_inline<index + 1>(visitor, operation);
  }
  return visitor(*std::get_if<index>(&operation));
}

// Out of line, or GCC sees a bounded length and uses `rep movsq`, which is slow to start.
[[gnu::noinline]] void copy_by_memcpy(std::byte* target, const std::byte* source, Count bytes) {
  std::memcpy(target, source, bytes);
}

}  // namespace

Executor::Executor(const Transport& transport) : copy_(transport.copy), transport_(transport) {
  buffers_ = few_buffers_.data();
}

// Never wider than the transport's own kernels, which suit this CPU.
[[gnu::noinline]] void Executor::limit_copies(Count simd) {
  simd_ = simd;
  copy_ = transport_.copy;
  for (Count level = 0; simd != 0 && level <= simd; ++level) {
    copy_ = copy_kernels(static_cast<Simd>(level));
    if (copy_.cached == transport_.copy.cached) break;
  }
  if (transport_.channel) transport_.channel->use(copy_);
}

inline void Executor::copy_to(Span target, const std::byte* source) const {
  if (bytes(target) <= 64) return copy_bytes(address(target), source, bytes(target));
  (bytes(target) < 2048 ? copy_by_memcpy : copy_for(target))(address(target), source,
                                                             bytes(target));
}

[[gnu::noinline]] void Executor::add_buffers(std::size_t buffers) {
  scratch_.resize(buffers - first_scratch_buffer);
  if (buffers <= few_buffers_.size()) return;
  if (many_buffers_.empty()) many_buffers_.assign(few_buffers_.begin(), few_buffers_.end());
  many_buffers_.resize(buffers);
  buffers_ = many_buffers_.data();
}

inline void Executor::perform(const op::Allocate& allocate) {
  const auto buffer = static_cast<std::size_t>(allocate.scratch.buffer);
  if (first_scratch_buffer + scratch_.size() <= buffer) add_buffers(buffer + 1);
  buffers_[buffer] = scratch_[buffer - first_scratch_buffer].reserve(bytes(allocate.scratch));
  needs_trim_ |= bytes(allocate.scratch) > Workspace::kept_bytes / 64;
}

inline void Executor::perform(const op::Send& send) {
  // An empty message makes its receiver fail too.
  requests_.send(address(send.data), spoilt_ ? 0 : bytes(send.data),
                 transport_.route.to(send.peer, serial()), transport_.messages);
}

inline void Executor::perform(const op::Recv& recv) {
  if (recv.peer == held_sender_) [[unlikely]]
    return receive_held_message(recv);
  requests_.recv(recv, address(recv.data), bytes(recv.data),
                 transport_.route.from(recv.peer, serial()), transport_.messages);
}

inline void Executor::perform(const op::Wait& wait) {
  if (transport_.channel) transport_.channel->log_call();
  requests_.wait(wait.token);
  if (!requests_.unequal.empty()) [[unlikely]]
    on_unequal_messages();
}

inline void Executor::perform(const op::Copy& copy) {
  if (copy.target.length != copy.source.length) [[unlikely]]
    return on_unequal_copy(copy);
  Span target = copy.target;
  Span source = copy.source;
  for (Count done = 0; done < copy.stride.repeat; ++done) {
    copy_to(target, address(source));
    target.offset += copy.stride.target_step;
    source.offset += copy.stride.source_step;
  }
}

[[gnu::noinline]] void Executor::apply_user_operation(Elements target, Elements left,
                                                      Elements right, Count elements) {
  if (spoilt_) return;  // a user's function may crash on what is not data
  user_operation_.apply(*reduction_, transport_.packer, target, left, right, elements);
  needs_trim_ |= user_operation_.needs_trim();
}

inline void Executor::perform(const op::Reduce& reduce) {
  std::byte* target = address(reduce.target);
  std::byte* left = address(reduce.left);
  std::byte* right = address(reduce.right);
  if (reduction_->kernel) return reduction_->kernel(target, left, right, reduce.target.length);
  apply_user_operation({target}, {left}, {right}, reduce.target.length);
}

inline void Executor::perform(const op::Publish& publish) {
  const std::byte* source = address(publish.source);
  Channel& channel = *transport_.channel;
  if (publish.ring == Ring::lines) {
    channel.publish_lines(publish.position, source, bytes(publish.source));
  } else {
    channel.publish_bulk(publish.position, source, bytes(publish.source));
  }
}

inline void Executor::perform(const op::Await& await) {
  Channel& channel = *transport_.channel;
  std::byte*& view = buffers_[await.view.buffer];
  if (await.ring == Ring::lines) {
    view = line_views_.data() + (-address_of(line_views_.data()) & 63) +
           (await.view.buffer - first_view_buffer) * line_view_bytes;
    if (channel.fetch_lines(await.owner, await.position, view, bytes(await.view),
                            max_line_slot_bytes)) {
      return;
    }
  } else {
    view = const_cast<std::byte*>(channel.await_bulk(await.owner, await.position));
    if (view) return;
  }
  alignas(64) static std::array<std::byte, max_slot_bytes> zeros;
  view = zeros.data();
  on_missing_slot(await.owner);
}

inline void Executor::perform(const op::Fetch& fetch) {
  Channel& channel = *transport_.channel;
  if (fetch.ring == Ring::lines) {
    const Count length = bytes(fetch.target);
    if (channel.fetch_lines(fetch.owner, fetch.position, address(fetch.target), length, length)) {
      return;
    }
  } else if (const std::byte* slot = channel.await_bulk(fetch.owner, fetch.position)) {
    return copy_to(fetch.target, slot);
  }
  on_missing_slot(fetch.owner);
}

[[gnu::noinline]] void Executor::expose_address(const op::Expose& expose, const std::byte* start) {
  // The call could not wait for all writers, and one might write after its end.
  if (expose.is_room && !mismatch_.other_sizes.empty()) {
    mismatch_.fail(MPI_ERR_TRUNCATE, Mismatch::sizes_differ);
    spoil();
  }
  transport_.channel->publish_lines(expose.position, reinterpret_cast<const std::byte*>(&start),
                                    sizeof start);
}

inline void Executor::perform(const op::Expose& expose) {
  expose_address(expose, address(expose.data));
}

const std::byte* Executor::exposed_address(const op::Read& read) {
  std::byte* start = nullptr;
  if (transport_.channel->fetch_lines(read.owner, read.position,
                                      reinterpret_cast<std::byte*>(&start), sizeof start,
                                      sizeof start)) {
    return displaced(start, read.offset * unit_bytes_);
  }
  on_missing_slot(read.owner);
  return nullptr;
}

bool Executor::read_peer(Rank owner, std::byte* target, const std::byte* source, Count length) {
  if (transport_.channel->read_memory(owner, target, source, length)) return true;
  mismatch_.fail(MPI_ERR_BUFFER, "a peer's buffer cannot be read");
  spoil();
  return false;
}

bool Executor::write_peer(Rank owner, const std::byte* target, const std::byte* source,
                          Count length) {
  if (transport_.channel->write_memory(owner, target, source, length)) return true;
  mismatch_.fail(MPI_ERR_BUFFER, "a peer's buffer cannot be written");
  spoil();
  return false;
}

[[gnu::noinline]] void Executor::perform(const op::Read& read) {
  const std::byte* theirs = exposed_address(read);
  if (!theirs) return;
  if (read.writes) {
    write_peer(read.owner, theirs, address(read.target), bytes(read.target));
  } else {
    read_peer(read.owner, address(read.target), theirs, bytes(read.target));
  }
}

// A long message moves only in MPI calls, and must not wait until the node's copies are done. On an
// oversubscribed node the call would yield the core, which costs more than the overlap gains.
[[gnu::noinline]] void Executor::progress_messages() const {
  if (!transport_.channel->spin_wait().oversubscribed) NativeProgress().poll();
}

inline void Executor::perform(const op::Release& release) {
  transport_.channel->release(release.end);
  if (release.end.bulk > 0 && requests_.has_pending()) [[unlikely]]
    progress_messages();
}

inline void Executor::perform(const Operation& operation) {
  visit_inline([this](const auto& specific) { perform(specific); }, operation);
}

inline void Executor::perform_any(const Operation& operation) {
  if (!has_typed_ || !perform_if_typed(operation)) perform(operation);
}

inline void Executor::open(const CallMemory& memory, Count simd) {
  if (simd != simd_) limit_copies(simd);
  buffers_[input_buffer] = memory.input.start;
  buffers_[output_buffer] = memory.output.start;
  has_typed_ = false;
  reduction_ = memory.reduction;
  unit_bytes_ = reduction_->traits.element_bytes;
  non_temporal_output_ = memory.output_bytes >= transport_.non_temporal_bytes;
  envelope_ = memory.envelope;
  requests_.reset();
  if (mismatch_.found) [[unlikely]] {
    mismatch_.clear();
    stopped_ = false;
    if (transport_.channel) transport_.channel->release({});
  }
  if (envelope_->is_empty()) [[unlikely]]
    return skip_call();
  if (skipped_calls_ > 0) [[unlikely]]
    count_skipped_calls();
  is_open_ = true;
  if (transport_.channel) transport_.channel->begin_call(*envelope_);
}

void Executor::begin(const CallMemory& memory, Count simd) {
  open(memory, simd);
  if (!memory.input.typed && !memory.output.typed) return;
  has_typed_ = true;
  held_rooms_.clear();
  typed_ = {memory.input.typed, memory.output.typed};
  for (TypedBuffer* buffer : typed_) {
    if (buffer) buffer->restart();
  }
}

void Executor::end(Cursor slots_end) {
  if (has_typed_) unpack_rooms();
  if (mismatch_.found) [[unlikely]] {
    slots_end_ = slots_end;
    if (mismatch_.other_sizes.empty()) close();
  } else if (std::exchange(is_open_, false)) {
    ++calls_;
    if (transport_.channel) transport_.channel->end_call(slots_end);
  }
  if (slots_end != Cursor{})
    NativeProgress::after_collective(transport_.channel ? &transport_.channel->spin_wait()
                                                        : nullptr);
  if (needs_trim_ && !keeps_memory_) trim_scratch();
}

[[gnu::noinline]] void Executor::close() {
  spoilt_ = false;
  held_sender_ = no_rank;
  if (!std::exchange(is_open_, false)) return;
  ++calls_;
  if (transport_.channel) transport_.channel->end_failed_call(std::exchange(slots_end_, {}));
}

void Executor::abandon() noexcept {
  requests_.cancel_all();
  close();
}

template <typename Perform>
inline void Executor::guarded(Perform perform_some) {
  try {
    if (!stopped_) perform_some();
  } catch (const OtherSize&) {
    stopped_ = true;
  } catch (...) {
    abandon();
    throw;
  }
}

[[gnu::noinline]] void Executor::trim_scratch() {
  needs_trim_ = false;
  Count kept = 0;
  for (Workspace& workspace : scratch_) {
    const bool fits = kept + workspace.capacity() <= 2 * Workspace::kept_bytes;
    if (!fits) workspace = {};
    kept += workspace.capacity();
  }
  user_operation_.trim();
}

[[gnu::flatten]] void Executor::replay(const Recording& recording, const CallMemory& memory) {
  open(memory, recording.simd);
  guarded([&] {
    for (const Operation& operation : recording.operations) perform(operation);
  });
  end(recording.slots_end);
}

void Executor::perform_all(std::span<const Operation> operations) {
  guarded([&] {
    for (const Operation& operation : operations) perform_any(operation);
  });
}

// A function for each kind, so that a short copy does not save the registers that a wait needs.
template <typename Op>
[[gnu::flatten]] [[gnu::noinline]] void Executor::perform_alone(const Op& specific,
                                                                const Operation& operation) {
  guarded([&] {
    if (!has_typed_ || !perform_if_typed(operation)) perform(specific);
  });
}

[[gnu::noinline]] void Executor::perform_one(const Operation& operation) {
  visit_inline([&](const auto& specific) { perform_alone(specific, operation); }, operation);
}

bool Executor::is_ready(const Operation& operation) {
  Channel* channel = transport_.channel;
  if (channel) channel->log_call();
  const auto is_ready_for = [&]<typename Op>(const Op& step) {
    if constexpr (std::is_same_v<Op, op::Wait>) {
      return requests_.test(step.token);
    } else if constexpr (std::is_same_v<Op, op::Publish>) {
      return channel->has_room(step.ring, step.position, bytes(step.source));
    } else if constexpr (std::is_same_v<Op, op::Expose>) {
      return channel->has_room(Ring::lines, step.position, sizeof(void*));
    } else if constexpr (std::is_same_v<Op, op::Read>) {
      return channel->is_readable(step.owner, Ring::lines, step.position);
    } else if constexpr (std::is_same_v<Op, op::Await> || std::is_same_v<Op, op::Fetch>) {
      return channel->is_readable(step.owner, step.ring, step.position);
    }
    return true;
  };
  return visit_inline(is_ready_for, operation);
}

std::size_t Executor::perform_ready(std::span<const Operation> operations) {
  std::size_t done = 0;
  guarded([&] {
    while (done < operations.size() && is_ready(operations[done])) perform_any(operations[done++]);
  });
  return stopped_ ? operations.size() : done;
}

void Executor::keep_memory_for(const Recording& recording, const Reduction& reduction) {
  keeps_memory_ = true;
  unit_bytes_ = reduction.traits.element_bytes;
  requests_.reserve(recording.operations.size());
  for (const Operation& operation : recording.operations) {
    if (const auto* allocate = std::get_if<op::Allocate>(&operation)) perform(*allocate);
    const auto* reduce = std::get_if<op::Reduce>(&operation);
    if (reduce && !reduction.kernel) user_operation_.reserve(reduction.type, reduce->target.length);
  }
}

}  // namespace collinfo::inline runtime
