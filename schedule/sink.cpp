#include "schedule/sink.hpp"

#include <algorithm>
#include <utility>

namespace collinfo::inline schedule {

RankMap::RankMap(Sink& sink, std::span<const Rank> members)
    : sink_(sink), outer_(sink.map_), members_(members) {
  sink.map_ = this;
}

RankMap::RankMap(Sink& sink, Rank first, Rank step, Rank ranks)
    : sink_(sink), outer_(sink.map_), first_(first), step_(step), ranks_(ranks) {
  sink.map_ = this;
}

RankMap::~RankMap() { sink_.map_ = outer_; }

Rank RankMap::resolve(Rank inner) const {
  const Rank rank = members_.empty() ? static_cast<Rank>((first_ + Count{inner} * step_) % ranks_)
                                     : members_[inner];
  return outer_ ? outer_->resolve(rank) : rank;
}

SkipReceiver::SkipReceiver(Sink& sink, const Shape& shape, Rank receiver) : sink_(sink) {
  sink.skipped_ = sink.resolve(receiver);
  sink.is_skipped_ = shape.rank == receiver;
}

SkipReceiver::~SkipReceiver() {
  sink_.skipped_ = no_rank;
  sink_.is_skipped_ = false;
}

ScratchScope::ScratchScope(Sink& sink) : sink_(sink), first_(sink.next_buffer_) {}

ScratchScope::~ScratchScope() { sink_.next_buffer_ = first_; }

inline void Sink::add(const Operation& operation) {
  if (deferred_release_ != Cursor{}) emit_deferred_release();
  emit(operation);
}

void Sink::run(Schedule schedule, const Shape& shape) {
  unit_bytes_ = shape.unit_bytes;
  alone_on_node_ = shape.placement ? shape.placement->nodes.local_ranks(shape.rank).size() == 1
                                   : shape.ranks == 1;
  transfers_ = 0;
  awaits_ = 0;
  next_buffer_ = first_scratch_buffer;
  cursor_ = deferred_release_ = {};
  staged_ = {};
  schedule(shape, *this);
  if (cursor_ != Cursor{} && !alone_on_node_) emit(op::Release{cursor_, true});
}

Span Sink::scratch(Count units) {
  if (units == 0) return {first_scratch_buffer, 0, 0};
  const Span span{next_buffer_++, 0, units};
  add(op::Allocate{span});
  return span;
}

Token Sink::post(const Operation& transfer) {
  add(transfer);
  return Token{transfers_++};
}

Token Sink::send(Rank peer, Span data) {
  if (data.empty() || peer == no_rank || resolve(peer) == skipped_) return Token::none;
  return post(op::Send{resolve(peer), data});
}

Token Sink::recv(Rank peer, Span data) {
  if (data.empty() || peer == no_rank || is_skipped_) return Token::none;
  return post(op::Recv{resolve(peer), data});
}

Token Sink::notify(Rank peer) { return post(op::Send{resolve(peer), {}}); }

Token Sink::expect(Rank peer) { return post(op::Recv{resolve(peer), {}}); }

void Sink::wait(Token token) {
  if (token != Token::none) add(op::Wait{token});
}

void Sink::wait_all() {
  if (transfers_ > 0) add(op::Wait{Token::all});
}

void Sink::exchange(Rank to, Span outgoing, Rank from, Span incoming) {
  const Token received = recv(from, incoming);
  const Token sent = send(to, outgoing);
  wait(received);
  wait(sent);
}

void Sink::copy(Span target, Span source, Stride stride) {
  if ((target.empty() && source.empty()) || stride.repeat == 0) return;
  if (target == source && stride.target_step == stride.source_step) return;
  add(op::Copy{target, source, stride});
}

// A copy that is repeated 0 times only compares the lengths.
Span Sink::accept(Span block, Count sent) {
  if (sent != block.length) add(op::Copy{block, block.first(sent), {.repeat = 0}});
  return block.first(std::min(sent, block.length));
}

void Sink::reduce(Span target, Span left, Span right) {
  if (!target.empty() || !left.empty() || !right.empty()) add(op::Reduce{target, left, right});
}

Span Sink::sizes_scratch(Count how_many) {
  return scratch(ceil_div(how_many * Count{sizeof(Count)}, unit_bytes_));
}

Token Sink::send_sizes(Rank peer, std::span<const Count> sizes) {
  if (sizes.empty()) return Token::none;
  const Span message = sizes_scratch(static_cast<Count>(sizes.size()));
  add(op::WriteSizes{message});
  store_sizes(message, resolve(peer), sizes);
  return send(peer, message);
}

std::vector<Count> Sink::recv_sizes(Rank peer, Count how_many) {
  std::vector<Count> sizes(how_many);
  if (sizes.empty()) return sizes;
  const Span message = sizes_scratch(how_many);
  wait(recv(peer, message));
  load_sizes(message, resolve(peer), sizes);
  return sizes;
}

Slot Sink::next_slot(Count units) { return next_slots(1, units)[0]; }

SlotRun Sink::next_slots(Count count, Count units) {
  const Count bytes = units * unit_bytes_;
  const Ring ring = ring_for(bytes);
  const SlotRun run{ring, units, footprint(ring, bytes), cursor_};
  (ring == Ring::lines ? cursor_.lines : cursor_.bulk) += count * run.stride;
  return run;
}

void Sink::publish(const Slot& slot, Span source) {
  if (!alone_on_node_) add(op::Publish{slot.ring, slot.position, source});
}

Span Sink::await(Rank owner, const Slot& slot) {
  const Span view{static_cast<Buffer>(first_view_buffer + awaits_++ % view_buffers), 0,
                  slot.length};
  add(op::Await{resolve(owner), slot.ring, slot.position, view});
  return view;
}

void Sink::fetch(Span target, Rank owner, const Slot& slot) {
  add(op::Fetch{resolve(owner), slot.ring, slot.position, target});
}

void Sink::expose(const Slot& slot, Span data) {
  if (!alone_on_node_ && !data.empty()) add(op::Expose{slot.position, data});
}

void Sink::read(Span target, Rank owner, const Slot& slot, Count offset) {
  if (!target.empty()) add(op::Read{resolve(owner), slot.position, offset, target});
}

void Sink::expose_room(const Slot& slot, Span room) {
  if (!room.empty()) add(op::Expose{slot.position, room, true});
}

void Sink::write(Rank owner, const Slot& slot, Span source) {
  if (!source.empty()) add(op::Read{resolve(owner), slot.position, 0, source, true});
}

// Deferred until the next operation: a run of releases, or the end of the call, then costs one.
void Sink::release(const Slot& slot) {
  if (!alone_on_node_) deferred_release_ = slot.end;
}

Span Sink::stage_sizes(std::span<const Count> sizes, Count payload_length) {
  if (staged_.empty()) staged_ = scratch(max_line_slot_bytes);
  const auto header = static_cast<Count>(sizes.size_bytes());
  staged_.length = header + payload_length;
  add(op::WriteSizes{staged_.first(header)});
  store_sizes(staged_.first(header), no_rank, sizes);
  return staged_.from(header);
}

Span Sink::await_sizes(Rank owner, const Slot& slot, std::span<Count> sizes, Count expected) {
  const auto header = static_cast<Count>(sizes.size_bytes());
  const Span view = await(owner, slot.holding(header + expected));
  load_sizes(view.first(header), no_rank, sizes);
  return view.from(header);
}

[[gnu::noinline]] void Sink::emit_deferred_release() {
  emit(op::Release{std::exchange(deferred_release_, {}), false});
}

}  // namespace collinfo::inline schedule
