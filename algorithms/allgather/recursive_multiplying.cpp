// Recursive multiplying: in each round k ranks swap all that they hold, so their ranges of blocks
// grow k times. Radix 2 is recursive doubling; with 4 ranks: 0<>1 and 2<>3, then 0<>2 and 1<>3.
// For other rank counts, some ranks send their block to the rank below and skip the rounds.
#include <algorithm>
#include <array>

#include "algorithms/allgather/allgather.hpp"
#include "algorithms/patterns/arithmetic.hpp"

namespace collinfo::inline algorithms::allgather {
namespace {

// The ranks that take part: a power of k times a smaller radix for the last round. They are spread
// evenly, so that ranges of equally many of them have almost equally many blocks.
struct ActiveRanks {
  ActiveRanks(Count all, Count radix) : ranks(all), size(all - all % floor_power(radix, all)) {}

  Rank rank_of(Count vrank) const { return static_cast<Rank>(vrank * ranks / size); }
  Count vrank_of(Count rank) const { return ((rank + 1) * size - 1) / ranks; }

  Count ranks;
  Count size;
};

}  // namespace

void recursive_multiplying(const Shape& shape, Sink& sink) {
  const Count radix = shape.parameters.radix;
  const ActiveRanks active(shape.ranks, radix);
  const Count vrank = active.vrank_of(shape.rank);
  if (active.rank_of(vrank) != shape.rank) {
    sink.wait(sink.send(shape.rank - 1, shape.input));
    return sink.wait(sink.recv(shape.rank - 1, shape.output));
  }
  const auto range = [&](Count member, Count width) {
    const Count first = member - member % width;
    return shape.output_blocks.of(shape.output, active.rank_of(first),
                                  active.rank_of(first + width));
  };
  const Rank idle_peer = active.rank_of(vrank + 1) > shape.rank + 1 ? shape.rank + 1 : no_rank;
  // A single block is sent from the input, so that its local copy overlaps the first round.
  const bool copy_late = idle_peer == no_rank && active.size > 1;
  if (idle_peer != no_rank) sink.recv(idle_peer, shape.output_block(idle_peer));
  if (!copy_late) sink.copy(shape.output_block(shape.rank), shape.input);
  sink.wait_all();

  // What has been sent is never overwritten, so a round waits only for its receives.
  std::array<Token, radix_parameter().max> received;
  for (Count width = 1; width < active.size; width *= radix) {
    const Count span = std::min(width * radix, active.size);
    const Count group = vrank - vrank % span;
    const bool from_input = copy_late && width == 1;
    for (Count distance = width; distance < span; distance += width) {
      const Count from = group + (vrank + span - distance) % span;
      const Count to = group + (vrank + distance) % span;
      received[distance / width] = sink.recv(active.rank_of(from), range(from, width));
      sink.send(active.rank_of(to), from_input ? shape.input : range(vrank, width));
    }
    if (from_input) sink.copy(shape.output_block(shape.rank), shape.input);
    for (Count peer = 1; peer < span / width; ++peer) sink.wait(received[peer]);
  }
  sink.send(idle_peer, shape.output);
  sink.wait_all();
}

Cost recursive_multiplying_cost(const CostQuery& query) {
  const Count radix = query.parameters.radix;
  const ActiveRanks active(query.ranks, radix);
  Cost cost;
  for (Count width = 1; width < active.size; width *= radix) {
    const Count peers = std::min(radix, active.size / width) - 1;
    const Count blocks = ceil_div(width * query.ranks, active.size);
    cost = cost + Cost{.steps = peers, .bytes = peers * blocks * query.bytes, .hops = 1};
  }
  if (active.size == query.ranks) return cost;
  return cost + Cost{.steps = 2, .bytes = (query.ranks + 1) * query.bytes, .exact = false};
}

Algorithm recursive_doubling_entry() {
  return {.name = "recursive_doubling",
          .idea = "Pairs of ranks swap all their blocks, at twice the distance each round.",
          .best_for = "short blocks, with a power of two of ranks",
          .schedule = recursive_multiplying,
          .formula = {.time = "qα + (p−1)βm",
                      .domain = "p is a power of two",
                      .evaluate = recursive_multiplying_cost,
                      .note = "Otherwise q−1 rounds run on a power of two of ranks, and the others "
                              "add 2α + (p+1)βm."}};
}

Algorithm recursive_multiplying_entry() {
  return {
      .name = "recursive_multiplying",
      .idea = "Groups of k ranks swap all their blocks, at k times the distance each round.",
      .best_for = "many ranks, if their number is a power of two or of k",
      .parameters = {radix_parameter()},
      .schedule = recursive_multiplying,
      .formula = {.time = "dα + (p−1)βm",
                  .domain = "p is a power of k times a number below k",
                  .evaluate = recursive_multiplying_cost,
                  .note = "Otherwise the rounds run on the largest such number of ranks, and the "
                          "others add 2α + (p+1)βm."}};
}

}  // namespace collinfo::inline algorithms::allgather
