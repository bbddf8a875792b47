#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <map>
#include <numeric>
#include <optional>

#include "algorithms/algorithm.hpp"
#include "algorithms/shared_memory/stream.hpp"

// The first round of a call in which no rank knows all lengths. Its slots are fixed, so data can be
// written before any size has arrived, and a small call takes one core-to-core latency.
//
// Each turn has a short slot and a long one. The short one holds a header, followed by the blocks
// if they fit; otherwise the first block's head goes in the long one. The headers determine the
// later pieces.
namespace collinfo::inline algorithms::shared_memory {

// The length of a rank's longest block, and of the block in this turn. Its receiver goes by that,
// and not by its own count, which may be larger. Several blocks for one peer are parts, with a
// length each.
class SizeHeader {
 public:
  static constexpr Count max_parts = line_payload_bytes / sizeof(Count) - 1;

  // Further parts are added to the last.
  void add_part(Count length) { values_[std::min(++parts_, max_parts)] += length; }

  Count& longest() { return values_.front(); }
  Count parts() const { return parts_; }
  Count part(Count index) const { return values_[1 + index]; }
  Count length() const { return std::accumulate(lengths().begin(), lengths().end(), Count{0}); }
  // Of one with as many parts.
  bool has_parts_of(const SizeHeader& other) const {
    return std::ranges::equal(lengths(), other.lengths());
  }
  std::span<Count> values() { return std::span(values_).first(bytes() / sizeof(Count)); }
  Count bytes() const { return (1 + std::min(parts_, max_parts)) * Count{sizeof(Count)}; }

 private:
  std::span<const Count> lengths() const {
    return {&values_[1], &values_[1] + std::min(parts_, max_parts)};
  }

  std::array<Count, 1 + max_parts> values_{};
  Count parts_ = 0;
};

// What a rank sends to its peers, or receives from them. `list(peer, visit)` visits the blocks of
// one peer, in the order in which the two ranks match them. They are the parts of its header.
template <typename List>
class PeerBlocks {
 public:
  explicit PeerBlocks(List list) : list_(list) {}

  // By this rank's own counts.
  SizeHeader header(Rank peer) const {
    SizeHeader header;
    list_(peer, [&](Span block) { header.add_part(block.length); });
    return header;
  }

  // Takes the sender's lengths from now on.
  [[gnu::noinline]] void accept(Sink& sink, Rank peer, const SizeHeader& sent) {
    unequal_[peer] = sent;
    Count part = 0;
    list_(peer, [&](Span block) {
      // Without a length the call must fail, as if too much had been sent.
      sink.accept(block, has_length(sent, part) ? sent.part(part) : block.length + 1);
      ++part;
    });
  }

  // Calls visit(the part of the block that is sent or filled, the sender's length).
  void for_each(Rank peer, auto visit) const {
    const auto unequal = unequal_.find(peer);
    Count part = 0;
    list_(peer, [&](Span block) {
      Count sent = block.length;
      if (unequal != unequal_.end()) {
        sent = has_length(unequal->second, part) ? unequal->second.part(part) : 0;
      }
      visit(block.first(std::min(sent, block.length)), sent);
      ++part;
    });
  }

  SizeHeader sent_header(Rank peer) const {
    const auto unequal = unequal_.find(peer);
    return unequal == unequal_.end() ? header(peer) : unequal->second;
  }

 private:
  static bool has_length(const SizeHeader& header, Count part) {
    return header.parts() <= SizeHeader::max_parts || part < SizeHeader::max_parts - 1;
  }

  List list_;
  std::map<Rank, SizeHeader> unequal_;  // from peers whose counts differ; usually there are none
};

// With one block for each peer.
auto peer_blocks(auto block_of) {
  return PeerBlocks([block_of](Rank peer, auto visit) { visit(block_of(peer)); });
}

// With one part.
inline constexpr Count size_header_bytes = 2 * sizeof(Count);

// Slots shrink as the ranks grow, so that the whole round fits into the smallest rings.
struct SizeExchangeSlots {
  static constexpr Count min_head_bytes = 1 << 10;
  static_assert(min_head_bytes > max_line_slot_bytes);

  // Divides by a power of two, since small calls compute this every time.
  static Count share(Ring ring, Count ranks) {
    return min_ring_bytes(ring) >> std::bit_width(static_cast<std::uint64_t>(ranks - 1));
  }

  SizeExchangeSlots(Count ranks, Count segment)
      : short_bytes(std::clamp(share(Ring::lines, ranks) / cache_line_bytes * line_payload_bytes,
                               line_payload_bytes, max_line_slot_bytes)),
        head_bytes(std::clamp(share(Ring::bulk, ranks), min_head_bytes, segment)) {}

  bool is_short(Count block_bytes, Count header_bytes = size_header_bytes) const {
    return header_bytes + block_bytes <= short_bytes;
  }

  // The turns that a rank may write ahead of the one that it reads.
  static constexpr Count lookahead = ring_capacity(Ring::bulk, min_head_bytes) - 1;
  static_assert(lookahead < ring_capacity(Ring::lines, cache_line_bytes));

  Count short_bytes;
  Count head_bytes;
};

class SizeExchangeRound {
 public:
  // With a turn for each of ranks-1 peers.
  SizeExchangeRound(Rank ranks, Count segment, Sink& sink)
      : sink_(sink),
        segment_(segment),
        slots_(ranks, segment),
        short_(sink.next_slots(ranks - 1, slots_.short_bytes)),
        long_(sink.next_slots(ranks - 1, slots_.head_bytes)) {}

  // The part of a block that this round moves.
  Count head_bytes() const { return slots_.head_bytes; }

  void publish(Count turn, Count longest, const auto& blocks, Rank peer) const {
    SizeHeader header = blocks.header(peer);
    if (header.parts() == 0) return;
    header.longest() = longest;
    Span room = sink_.stage_sizes(header.values(), is_short(header) ? header.length() : 0);
    blocks.for_each(peer, [&](Span block, Count sent) {
      if (room.empty()) return;
      sink_.copy(room.first(sent), block);
      room = room.from(sent);
    });
    sink_.publish_staged(short_[turn]);
    if (!is_short(header)) publish_piece(sink_, long_[turn], head(blocks, peer));
  }

  // Returns the length of the owner's longest block.
  Count fetch(Count turn, Rank owner, auto& blocks) const {
    const SizeHeader expected = blocks.header(owner);
    SizeHeader header = expected;
    Span payload = sink_.await_sizes(owner, short_[turn], header.values(),
                                     is_short(header) ? header.length() : 0);
    if (!header.has_parts_of(expected)) blocks.accept(sink_, owner, header);
    if (is_short(header)) {
      blocks.for_each(owner, [&](Span block, Count sent) {
        sink_.copy(block, payload.first(block.length));
        payload.offset += sent;
      });
    } else {
      fetch_piece(sink_, head(blocks, owner), owner, long_[turn]);
    }
    return header.longest();
  }

  // What this round leaves of a peer's blocks, in pieces of up to a segment.
  Count later_pieces(const auto& blocks, Rank peer) const {
    Count pieces = 0;
    for_each_rest(blocks, peer,
                  [&](Span /*rest*/, const Segments& cuts) { pieces += cuts.size(); });
    return pieces;
  }
  Span later_piece(const auto& blocks, Rank peer, Count index) const {
    Span piece;
    for_each_rest(blocks, peer, [&](Span rest, const Segments& cuts) {
      if (index >= 0 && index < cuts.size()) piece = cuts.of(rest, index);
      index -= cuts.size();
    });
    return piece;
  }

  void release(Count turn) const {
    sink_.release({.end = {short_[turn].end.lines, long_[turn].end.bulk}});
  }

 private:
  bool is_short(const SizeHeader& header) const {
    return slots_.is_short(header.length(), header.bytes());
  }

  Span head(const auto& blocks, Rank peer) const {
    std::optional<Span> first;
    blocks.for_each(peer, [&](Span block, Count /*sent*/) { first = first.value_or(block); });
    return first ? first->first(std::min(first->length, head_bytes())) : Span{};
  }

  // The cuts go by the sender's lengths.
  void for_each_rest(const auto& blocks, Rank peer, auto visit) const {
    if (is_short(blocks.sent_header(peer))) return;
    Count done = head_bytes();
    blocks.for_each(peer, [&](Span block, Count sent) {
      if (sent > done)
        visit(block.from(std::min(done, block.length)), Segments(sent - done, segment_, 1));
      done = 0;
    });
  }

  Sink& sink_;
  Count segment_;
  SizeExchangeSlots slots_;
  SlotRun short_;
  SlotRun long_;
};

// The size exchange round, and then `rest` on the remaining bytes of the blocks.
Cost size_exchange_cost(const CostQuery& query, Cost (*rest)(const CostQuery&));
Formula size_exchange_formula(Cost (*evaluate)(const CostQuery&));

inline constexpr std::string_view size_exchange_note =
    "f = min(m, s, max(128 KiB/2^q, 1 KiB)) bytes of a block go in the first round, after a "
    "16-byte header. A block of up to g = min(544, max(14 KiB/2^q − 16, 40)) bytes shares the "
    "header's slot.";

}  // namespace collinfo::inline algorithms::shared_memory
