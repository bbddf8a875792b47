// Binary blocks: the ranks form one group for each set bit of p, the largest first, and each group
// runs Rabenseifner's rounds. Between the halving and the doubling, the smallest group's pieces
// pass up through the larger groups, and the results come back. That is the binomial tree's
// grouping, so the entry is reproducible for any p. With 7 ranks: ((0 + 1) + (2 + 3)) + ((4 + 5) +
// 6).
#include "algorithms/allreduce/allreduce.hpp"
#include "algorithms/patterns/arithmetic.hpp"
#include "algorithms/patterns/halving.hpp"

namespace collinfo::inline algorithms::allreduce {
namespace {

Count lowest_bit(Count value) { return value & -value; }
Count highest_bit(Count value) { return value == 0 ? 0 : floor_power(2, value); }

// Pieces are counted as the largest group cuts them, so that a larger group's lie inside a
// smaller's.
Butterfly group_butterfly(Count size, Count member, Count largest) {
  Butterfly butterfly = widening_butterfly(static_cast<Rank>(size), static_cast<Rank>(member), 2);
  for (Butterfly::Round& round : butterfly.rounds) {
    round.first *= largest / size;
    round.width *= largest / size;
  }
  return butterfly;
}

void binary_blocks(const Shape& shape, Sink& sink) {
  const Count largest = highest_bit(shape.ranks);
  const Count size = highest_bit(shape.ranks ^ shape.rank);
  const Count member = shape.rank % size;
  const auto first = static_cast<Rank>(shape.rank - member);
  const Count larger = lowest_bit(first);
  const Count smaller = highest_bit(shape.ranks % size);
  const Butterfly butterfly = group_butterfly(size, member, largest);
  const Pieces pieces{Blocks::split(largest, shape.input.length)};

  Span own;
  {
    const RankMap group(sink, first, 1, shape.ranks);
    own = halve(sink, butterfly, pieces, shape.input, shape.output);
  }
  // A piece lies inside that of the smaller group's member whose number has the same low bits.
  const Rank below = smaller == 0 ? no_rank : static_cast<Rank>(first + size + member % smaller);
  if (below != no_rank) {
    const Span theirs = sink.scratch(own.length);
    sink.wait(sink.recv(below, theirs));
    sink.reduce(own, own, theirs);
  }
  std::vector<std::tuple<Rank, Span, Token>> sent;
  for (Count other = member; other < larger; other += size) {
    const Butterfly::Round last = group_butterfly(larger, other, largest).rounds.back();
    const auto above = static_cast<Rank>(first - larger + other);
    const Span piece = pieces.share(shape.output, last, last.own);
    sent.emplace_back(above, piece, sink.send(above, piece));
  }
  for (const auto& [above, piece, token] : sent) {
    sink.wait(token);
    sink.recv(above, piece);
  }
  sink.wait_all();
  sink.send(below, own);  // ends with the first round of the doubling

  const RankMap group(sink, first, 1, shape.ranks);
  allgather_by_doubling(sink, butterfly, pieces, shape.output);
}

Cost binary_blocks_cost(const CostQuery& query) {
  const Count largest = highest_bit(query.ranks);
  const Count piece = query.share_bytes(largest);
  Cost up = halving_cost({largest, largest}, 2, piece);
  for (Count size = largest; query.ranks % size != 0;) {
    const Count smaller = highest_bit(query.ranks % size);
    up = up + Cost{.steps = size / smaller,
                   .bytes = largest / smaller * piece,
                   .reduced_bytes = largest / size * piece,
                   .hops = 1};
    size = smaller;
  }
  return up + Cost{.steps = up.steps,
                   .bytes = up.bytes,
                   .hops = up.hops,
                   .scratch_bytes = query.ranks == largest ? 0 : up.scratch_bytes,
                   .exact = query.ranks == largest && query.units() % largest == 0};
}

}  // namespace

Algorithm binary_blocks_entry() {
  return {
      .name = "binary_blocks",
      .idea = "Rabenseifner's rounds in one group of ranks for each set bit of p.",
      .best_for = "all but the shortest vectors in reproducible mode",
      .reproducible = true,
      .divides_vector = true,
      .schedule = binary_blocks,
      .formula = {
          .time = "2α log2 p₀ + (2β + γ) m(p₀−1)/p₀ + Σᵢ (2α pᵢ₋₁/pᵢ + 2βm/pᵢ + γm/pᵢ₋₁)",
          .domain = "p is a power of two that divides the elements",
          .scratch = "m at most",
          .evaluate = binary_blocks_cost,
          .note = "p₀ > p₁ > … are the powers of two that add up to p; the sum is over i ≥ 1."}};
}

}  // namespace collinfo::inline algorithms::allreduce
