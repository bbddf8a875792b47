#pragma once

#include <span>

#include "schedule/blocks.hpp"
#include "schedule/collective.hpp"
#include "schedule/placement.hpp"
#include "schedule/span.hpp"

namespace collinfo::inline schedule {

// The tunable numbers of all algorithms. A catalog entry says which of them a user may set.
// The others keep these values: binomial is knomial with radix 2, and pipeline has one chain.
struct Parameters {
  Count radix = 2;
  Count segment = 0;  // bytes; 0 leaves the data whole
  Count window = unbounded;
  Count chains = 1;
  Count lanes = 1;
  Count threshold = 0;  // bytes
  // These index the names of their ParameterSpec.
  Count leaders = 0;
  Count inside = 0;
  Count simd = 0;

  bool operator==(const Parameters&) const = default;
};

// A rank's edges in a virtual topology, in MPI's order; no_rank stands for MPI_PROC_NULL.
struct Neighbors {
  std::span<const Rank> sources;
  std::span<const Rank> destinations;
  // Edges then come in pairs (down, up), and block i arrives as the neighbor's block i ^ 1.
  bool cartesian = false;
};

// One rank's arguments of one call.
//
//   collective       input                    output                   in place
//   bcast            = output                 the data
//   reduce           n units                  n units, root only       input = output, at the root
//   allreduce, scans n units                  n units                  input = output
//   gather(v)        own block                output_blocks, root only input = root's output block
//   scatter(v)       input_blocks, root only  own block                output = root's input block
//   allgather(v)     own block                output_blocks            input = own output block
//   alltoall(v,w)    input_blocks             output_blocks            input = output
//   reduce_scatter*  input_blocks             own block                output = start of input
//   neighbor_*       own block, or by edge    output_blocks, by edge
//
// In gatherv and scatterv only the root has the blocks; in gather and scatter all ranks do.
struct Shape {
  Rank ranks = 1;
  Rank rank = 0;
  Rank root = 0;
  Count unit_bytes = 1;
  Span input;
  Span output;
  Blocks input_blocks;
  Blocks output_blocks;
  Parameters parameters;
  Neighbors neighbors;
  const Placement* placement = nullptr;  // null if all ranks share one node and one domain

  bool is_root() const { return rank == root; }
  bool in_place() const { return input.buffer == output.buffer; }
  Span input_block(Count block) const { return input_blocks.of(input, block); }
  Span output_block(Count block) const { return output_blocks.of(output, block); }

  // The rank `distance` places up the ring; a negative distance goes down.
  Rank ahead(Count distance) const {
    Count place = rank + distance;
    if (place >= ranks) place -= ranks;
    if (place >= ranks || place < -ranks) place %= ranks;  // a division is slow
    return static_cast<Rank>(place < 0 ? place + ranks : place);
  }
};

// Turns a shape into its MPI_IN_PLACE form.
inline void alias_input_and_output(Flow flow, Shape& shape) {
  if (flow == Flow::scatter) {
    shape.output = shape.input_block(shape.rank);
  } else if (flow == Flow::gather || flow == Flow::allgather) {
    shape.input = shape.output_block(shape.rank);
  } else if (flow == Flow::reduce_scatter) {
    shape.input.buffer = output_buffer;
  } else {
    shape.input = shape.output;
    shape.input_blocks = shape.output_blocks;
  }
}

}  // namespace collinfo::inline schedule
