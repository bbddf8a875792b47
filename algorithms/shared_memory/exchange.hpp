#pragma once

#include <algorithm>

#include "algorithms/shared_memory/size_exchange.hpp"
#include "algorithms/shared_memory/stream.hpp"

// Every rank has data for every other. In each slot all ranks write for the peer at one distance.
// The distances go +1, -1, +2, -2 and so on, so in place a piece has always left before its
// replacement arrives.
namespace collinfo::inline algorithms::shared_memory {

constexpr Count turn_distance(Count turn) { return (turn / 2 + 1) * (turn % 2 == 0 ? 1 : -1); }

// For two ranks or more, and pieces of up to `units`: outgoing(peer, piece) becomes the peer's
// incoming(rank, piece). Calls written(piece) once all peers have been sent that piece.
[[gnu::noinline]] void exchange(const Shape& shape, Sink& sink, Count pieces, Count units,
                                auto outgoing, auto incoming, auto written) {
  const Count peers = shape.ranks - 1;
  stream(
      sink, pieces * peers, units, peers,
      [&](Count turn, const Slot& slot) {
        publish_piece(sink, slot, outgoing(shape.ahead(turn_distance(turn % peers)), turn / peers));
        if (turn % peers == peers - 1) written(turn / peers);
      },
      [&](Count turn, const Slot& slot) {
        const Rank source = shape.ahead(-turn_distance(turn % peers));
        fetch_piece(sink, incoming(source, turn / peers), source, slot);
      });
}

// For variable counts: the first round, and then the remaining pieces. `copy_own` moves what a rank
// gives to itself.
//
// Unless `agrees_on_longest`, each slot is a whole segment, so a rank needs only its own lengths.
// It waits for no peer that has nothing for it, and returns after its own last piece. Otherwise
// every rank sends the length of its longest block to every other, and the slots are no longer.
//
// It is flattened, since it runs in every call whose counts are new.
[[gnu::flatten]] void exchange_variable(const Shape& shape, Sink& sink, bool agrees_on_longest,
                                        const auto& outgoing, auto incoming, auto copy_own) {
  const SizeExchangeRound first_round(shape.ranks, shape.parameters.segment, sink);
  Count longest = 0;
  Count pieces = 0;
  for (Rank peer = 0; peer < shape.ranks; ++peer) {
    if (peer == shape.rank) continue;
    if (agrees_on_longest) longest = std::max(longest, outgoing.header(peer).length());
    pieces = std::max(pieces, first_round.later_pieces(outgoing, peer));
  }
  // The copy hides the latency of the first round, but must not hold up later pieces.
  const bool copies_first = pieces == 0;
  const Count own_longest = longest;
  const Count peers = shape.ranks - 1;
  write_ahead(
      peers, SizeExchangeSlots::lookahead,
      [&](Count turn) {
        first_round.publish(turn, own_longest, outgoing, shape.ahead(turn_distance(turn)));
        if (copies_first && turn == peers - 1) copy_own();
      },
      [&](Count turn) {
        const Rank source = shape.ahead(-turn_distance(turn));
        if (agrees_on_longest || incoming.header(source).length() > 0) {
          longest = std::max(longest, first_round.fetch(turn, source, incoming));
          pieces = std::max(pieces, first_round.later_pieces(incoming, source));
        }
        first_round.release(turn);
      });
  if (pieces == 0 && longest <= first_round.head_bytes()) return;
  const RemainingSegments agreed(shape, longest, first_round.head_bytes());
  exchange(
      shape, sink, agrees_on_longest ? agreed.size() : pieces,
      agrees_on_longest ? agreed.longest() : shape.parameters.segment,
      [&](Rank peer, Count piece) { return first_round.later_piece(outgoing, peer, piece); },
      [&](Rank peer, Count piece) { return first_round.later_piece(incoming, peer, piece); },
      [](Count /*piece*/) {});
  if (!copies_first) copy_own();
}

}  // namespace collinfo::inline algorithms::shared_memory
