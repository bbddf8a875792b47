#pragma once

#include <span>
#include <type_traits>
#include <vector>

#include "schedule/operation.hpp"
#include "schedule/shape.hpp"

namespace collinfo::inline schedule {

class Sink;

// A schedule that is data, such as one that was read from a file.
class StoredSchedule {
 public:
  virtual void run(const Shape& shape, Sink& sink) const = 0;

 protected:
  ~StoredSchedule() = default;
};

// An algorithm: one rank's part of one call. Most are functions with ordinary loops.
class Schedule {
 public:
  using Function = void (*)(const Shape&, Sink&);

  constexpr Schedule(Function function = nullptr) : function_(function) {}
  template <typename Lambda>
  requires std::is_empty_v<Lambda> && std::is_convertible_v<Lambda, Function>
  constexpr Schedule(Lambda lambda) : function_(lambda) {}
  // Refers to `stored`, and does not own it.
  explicit Schedule(const StoredSchedule& stored) : stored_(&stored) {}

  void operator()(const Shape& shape, Sink& sink) const {
    stored_ ? stored_->run(shape, sink) : function_(shape, sink);
  }
  bool operator==(const Schedule&) const = default;

 private:
  Function function_ = nullptr;
  const StoredSchedule* stored_ = nullptr;
};

// Renumbers the peers within its scope, so that a flat algorithm can run on some of the ranks.
class RankMap {
 public:
  // Rank i of the inner algorithm is members[i].
  RankMap(Sink& sink, std::span<const Rank> members);
  // Rank i of the inner algorithm is (first + i * step) mod ranks.
  RankMap(Sink& sink, Rank first, Rank step, Rank ranks);
  RankMap(const RankMap&) = delete;
  RankMap& operator=(const RankMap&) = delete;
  ~RankMap();

  Rank resolve(Rank inner) const;

 private:
  Sink& sink_;
  const RankMap* outer_;
  std::span<const Rank> members_;
  Rank first_ = 0;
  Rank step_ = 1;
  Rank ranks_ = 1;
};

// Within its scope, no message goes to `receiver`: it has all the data, and its buffer is
// read-only.
class SkipReceiver {
 public:
  SkipReceiver(Sink& sink, const Shape& shape, Rank receiver);
  SkipReceiver(const SkipReceiver&) = delete;
  SkipReceiver& operator=(const SkipReceiver&) = delete;
  ~SkipReceiver();

 private:
  Sink& sink_;
};

// Scratch allocated within its scope is reused afterwards, so a loop can call an algorithm.
class ScratchScope {
 public:
  explicit ScratchScope(Sink& sink);
  ScratchScope(const ScratchScope&) = delete;
  ScratchScope& operator=(const ScratchScope&) = delete;
  ~ScratchScope();

 private:
  Sink& sink_;
  Buffer first_;
};

// The schedule language. A subclass executes the operations, or records them.
//
// Messages between two ranks match in the order in which they were posted. There are no tags and
// no wildcards, so a schedule has one outcome under any timing.
class Sink {
 public:
  Sink() = default;
  Sink(const Sink&) = delete;
  Sink& operator=(const Sink&) = delete;
  virtual ~Sink() = default;

  // Runs a whole call. Algorithms that use other algorithms call them directly.
  void run(Schedule schedule, const Shape& shape);

  // Undefined memory that lasts to the end of the call. Allocate outside loops.
  Span scratch(Count units);

  // Start a transfer. An empty span, or no_rank as the peer, transfers nothing.
  Token send(Rank peer, Span data);
  Token recv(Rank peer, Span data);
  // A message without data.
  Token notify(Rank peer);
  Token expect(Rank peer);
  // Waiting twice, or for Token::none, does nothing.
  void wait(Token token);
  void wait_all();
  void exchange(Rank to, Span outgoing, Rank from, Span incoming);

  // Copying a span onto itself does nothing; any other overlap is a fault. The lengths may differ
  // only because the caller's counts do, and then this is like `accept`.
  void copy(Span target, Span source, Stride stride = {});
  // The part of a block that is to be filled, now that its sender has given a length. A longer one
  // makes the call end with MPI_ERR_TRUNCATE.
  Span accept(Span block, Count sent);
  // target = left (op) right. The target may be one of the operands.
  void reduce(Span target, Span left, Span right);

  // For patterns that depend on other ranks' counts. The receive waits for its message.
  Token send_sizes(Rank peer, std::span<const Count> sizes);
  std::vector<Count> recv_sizes(Rank peer, Count how_many);

  // The next shared slot. Every rank requests the same slots in the same order, used or not,
  // except that it may end the call without the last ones of the bulk ring.
  Slot next_slot(Count units);
  SlotRun next_slots(Count count, Count units);
  // Waits until the ring has room, then writes this rank's slot and signals it.
  void publish(const Slot& slot, Span source);
  // Waits for a peer's slot. The view lasts until the slot's release or the second next await.
  Span await(Rank owner, const Slot& slot);
  // Waits for a peer's slot and copies it.
  void fetch(Span target, Rank owner, const Slot& slot);
  // Lets the owners reuse this slot and earlier ones. The call's end releases them all.
  void release(const Slot& slot);

  // Single copy: a slot of no units tells the peers where the data is, and they read it from there.
  // It must stay unchanged, and the call must go on, until each reader has signalled afterwards.
  void expose(const Slot& slot, Span data);
  // Waits for a peer's slot, and copies from `offset` in what that exposes.
  void read(Span target, Rank owner, const Slot& slot, Count offset = 0);
  // The same the other way: one peer fills all of `room`, and signals afterwards. The owner may not
  // touch it for the rest of the call.
  void expose_room(const Slot& slot, Span room);
  void write(Rank owner, const Slot& slot, Span source);

  // For slots that depend on other ranks' counts, where units are bytes: a slot of the line ring
  // that holds sizes and then a payload, so that they travel together. `stage_sizes` gives the room
  // for the payload, which is then copied there, and `publish_staged` sends both.
  Span stage_sizes(std::span<const Count> sizes, Count payload_length);
  void publish_staged(const Slot& slot) { publish(slot, staged_); }
  // Returns a view of the payload, whose length the sizes must tell. `expected` is the likely one.
  Span await_sizes(Rank owner, const Slot& slot, std::span<Count> sizes, Count expected = 0);

 protected:
  virtual void emit(const Operation& operation) = 0;
  // The peer is no_rank for the slot that is published next, or was awaited last.
  virtual void store_sizes(Span target, Rank peer, std::span<const Count> sizes) = 0;
  virtual void load_sizes(Span source, Rank peer, std::span<Count> sizes) = 0;

 private:
  friend class RankMap;
  friend class ScratchScope;
  friend class SkipReceiver;

  Rank resolve(Rank peer) const { return map_ ? map_->resolve(peer) : peer; }
  void add(const Operation& operation);
  void emit_deferred_release();
  Token post(const Operation& transfer);
  Span sizes_scratch(Count how_many);

  const RankMap* map_ = nullptr;
  Rank skipped_ = no_rank;
  bool is_skipped_ = false;
  Count unit_bytes_ = 1;
  bool alone_on_node_ = false;  // such a rank has no shared memory, and needs none
  Count transfers_ = 0;
  Count awaits_ = 0;
  Buffer next_buffer_ = first_scratch_buffer;
  Cursor cursor_;
  Cursor deferred_release_;
  Span staged_;  // the start of a scratch buffer that holds any slot of the line ring
};

}  // namespace collinfo::inline schedule
