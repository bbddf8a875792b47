#pragma once

#include "runtime/comm/comm_state.hpp"
#include "runtime/comm/cross_rank_check.hpp"
#include "runtime/comm/unequal_call.hpp"

namespace collinfo::inline runtime {

// One rank's arguments to one collective: validated, and stripped of what is not significant here.
// The collective is a template argument so that a small call pays only for its own kind of tests.
template <Collective collective>
class Arguments {
  static constexpr CollectiveTraits kind = traits(collective);
  static constexpr Flow flow = kind.flow;
  static constexpr bool has_input_blocks = flow == Flow::scatter || flow == Flow::alltoall ||
                                           flow == Flow::reduce_scatter ||
                                           flow == Flow::neighbor_alltoall;
  static constexpr bool has_output_blocks = flow == Flow::gather || flow == Flow::allgather ||
                                            flow == Flow::alltoall || kind.neighborhood();

 public:
  // Throws InvalidArgument, or MpiError for a mistake that MPI libraries do not always check.
  Arguments(const CallArgs& call, CommState& comm)
      : comm_(comm), signature_(signature_of(collective, call)) {
    try {
      read(call);
    } catch (const MpiError& error) {
      if (error.already_raised && type_comm() == comm.handle) throw;
      const bool library_checks =
          error.code == MPI_ERR_ROOT || error.code == MPI_ERR_OP ||
          (kind.reduces() && (error.code == MPI_ERR_TYPE || error.already_raised));
      if (!library_checks && !comm.choice_for(collective, 0).algorithm->is_native()) {
        throw MpiError{error.code};
      }
      throw InvalidArgument{{error.code}};
    }
    if (!comm.setup.passthrough && comm.process.watches_for_gpus) [[unlikely]]
      comm.stage_gpu_buffers(input, output);
  }

  // Collective with COLLINFO_CHECK, and as CommState::plan_for is.
  Plan& plan(MPI_Op op) const {
    if (comm_.checks_arguments) {
      check_across_ranks(comm_, collective, make_shape(false, false, comm_.layouts), op);
    }
    CallSignature signature = signature_;
    signature.collective = collective;  // a constant, which shortens the comparisons
    Plan& plan = comm_.plan_for(collective, key, size(), signature);
    if (!plan.envelope) plan.envelope = make_envelope(*plan.choice.algorithm);
    return plan;
  }

  static Schedule schedule(const Plan& plan) {
    if (!plan.envelope->is_empty()) return plan.choice.algorithm->schedule;
    return [](const Shape& /*shape*/, Sink& /*sink*/) {};
  }

  // As rules mean it.
  Count size() const {
    if constexpr (!kind.sized) return 0;
    if constexpr (!kind.has_variable_counts) return key.bytes;
    const BlockLayout& layout = has_input_blocks ? comm_.layouts.input : comm_.layouts.output;
    return layout.offsets.back() * key.reduction.element_bytes / comm_.setup.ranks;
  }

  bool is_predefined_contiguous() const {
    return input.is_predefined_contiguous() && output.is_predefined_contiguous();
  }
  bool needs_packing(const Algorithm& algorithm) const {
    return input.needs_packing(algorithm.any_layout) || output.needs_packing(algorithm.any_layout);
  }

  // Whether the output holds anything that the call needs or must preserve.
  bool reads_output() const {
    if constexpr (flow == Flow::bcast) return is_root();
    // A block whose neighbor is MPI_PROC_NULL stays as it was.
    if constexpr (kind.neighborhood()) return !kind.has_variable_counts;
    return key.in_place || has_unequal_own_block();
  }

  // How much of the output the call sets.
  Count result_bytes() const {
    if constexpr (flow == Flow::bcast) return is_root() ? 0 : output.bytes();
    if constexpr (flow == Flow::reduce_scatter) return key.bytes;
    return output.bytes();
  }

  // Only if is_predefined_contiguous. `kept` is a lasting copy of its layouts.
  BlockPattern send_pattern(const Layouts& kept) const { return input.pattern(kept.input); }
  BlockPattern recv_pattern(const Layouts& kept) const {
    if constexpr (kind.reduces() && kind.has_variable_counts) return {&kept.input};
    return output.pattern(kept.output);
  }

  // For the plan's algorithm, which works on a packed copy of a buffer that needs one. The shape
  // refers to `layouts`, which equal this call's.
  Shape shape(const Plan& plan, const Layouts& layouts) const {
    const bool any_layout = plan.choice.algorithm->any_layout;
    Shape shape =
        make_shape(!input.needs_packing(any_layout), !output.needs_packing(any_layout), layouts);
    shape.parameters = plan.choice.parameters;
    return shape;
  }

  bool has_unequal_own_block() const { return sent_ != received_; }

  // `shape` is this call's.
  OwnBlock own_block(const Plan& plan, const Shape& shape) const {
    if (!has_unequal_own_block()) return {};
    OwnBlock own{{input_buffer, 0, sent_}, {output_buffer, 0, received_}};
    if (flow == Flow::scatter) {
      own.source.offset = shape.output.offset;
    } else {
      own.target.offset = kind.has_variable_counts ? shape.input.offset : shape.rank * received_;
    }
    if (flow == Flow::alltoall) own.source.offset = shape.rank * sent_;
    const Algorithm& algorithm = *plan.choice.algorithm;
    const bool receives_blocks = algorithm.any_layout && !algorithm.requirements.shared_memory;
    own.resizes_output = flow != Flow::scatter && key.bytes != received_ && key.bytes > 0 &&
                         !(receives_blocks && received_ > 0);
    return own;
  }

  Operand input;
  Operand output;
  Reduction reduction;
  PlanKey key;

 private:
  void read(const CallArgs& call) {
    if constexpr (kind.rooted()) {
      if (call.root < 0 || call.root >= comm_.setup.ranks) throw MpiError{MPI_ERR_ROOT};
      key.root = call.root;
    }
    if constexpr (kind.has_variable_counts) {
      comm_.layouts.input.clear();
      comm_.layouts.output.clear();
    }
    if constexpr (kind.reduces()) {
      read_reduction(call);
    } else if constexpr (flow == Flow::bcast) {
      key.bytes = block_bytes(output = uniform_operand(call.recv, 1), 1);
    } else if constexpr (kind.neighborhood()) {
      read_neighbor_call(call);
    } else if constexpr (flow != Flow::barrier) {
      read_movement(call);
    }
  }

  Envelope make_envelope(const Algorithm& algorithm) const {
    Envelope envelope{{.root = key.root, .collective = collective}, kind.sized ? key.bytes : 0};
    if constexpr (kind.sized && kind.has_variable_counts) {
      const BlockLayout& layout = has_input_blocks ? comm_.layouts.input : comm_.layouts.output;
      std::uint64_t hash = key.reduction.element_bytes;
      for (const Count offset : layout.offsets) hash = (hash + offset) * 0x9e3779b97f4a7c15;
      envelope.bytes =
          layout.offsets.back() == 0 ? 0 : static_cast<Count>((hash ^ hash >> 32U) | 1U);
    }
    if (collective == Collective::bcast || collective == Collective::scatter) {
      envelope.kind.may_resize = !is_root();
    } else if (collective == Collective::gather) {
      envelope.kind.may_resize = is_root() && comm_.setup.nodes == 1;
    }
    envelope.kind.by_blocks = algorithm.any_layout && !kind.reduces();
    return envelope;
  }

  // With `placed` false, the blocks are those of a packed copy.
  Shape make_shape(bool input_placed, bool output_placed, const Layouts& layouts) const {
    const Count unit = key.reduction.element_bytes;
    const Count own = key.bytes / unit;
    Shape shape{.ranks = comm_.setup.ranks,
                .rank = comm_.setup.rank,
                .root = key.root,
                .unit_bytes = unit,
                .input = {input_buffer, 0, input.bytes() / unit},
                .output = {output_buffer, 0, output.bytes() / unit},
                .placement = comm_.setup.placement.get()};
    if constexpr (kind.neighborhood()) shape.neighbors = comm_.neighbors();
    const auto blocks = [&](const BlockLayout& layout, bool placed, std::span<const Rank> edges,
                            Count each) {
      if (kind.has_variable_counts)
        return layout.offsets.empty() ? Blocks() : layout.blocks(placed);
      return Blocks::equal(kind.neighborhood() ? std::ssize(edges) : shape.ranks, each);
    };
    if constexpr (has_input_blocks) {
      shape.input_blocks = blocks(layouts.input, input_placed, shape.neighbors.destinations, own);
    }
    if constexpr (has_output_blocks) {
      shape.output_blocks =
          blocks(layouts.output, output_placed, shape.neighbors.sources,
                 kind.neighborhood() || key.other_bytes > 0 ? key.other_bytes : own);
    }
    if constexpr (flow == Flow::reduce_scatter) {
      shape.input.length = shape.input_blocks.total();
      shape.output.length = own;
    }
    if (flow == Flow::bcast || key.in_place) alias_input_and_output(flow, shape);
    return shape;
  }

  bool is_root() const { return comm_.setup.rank == key.root; }

  static Count checked(Count count) {
    if (count < 0) throw MpiError{MPI_ERR_COUNT};
    return count;
  }

  // Where the MPI library raises the error for an uncommitted type.
  MPI_Comm type_comm() const {
    return comm_.process.private_self != MPI_COMM_NULL ? comm_.process.private_self : comm_.handle;
  }

  Datatype describe(MPI_Datatype type) const {
    return comm_.process.datatypes.describe(type, type_comm());
  }

  // MPI libraries accept a null type when its count is 0.
  Operand uniform_operand(const BufferArg& arg, Count blocks) const {
    if (flow != Flow::bcast && (blocks == 0 || arg.count == 0)) return {};
    return {arg.buffer, checked(arg.count) * blocks, describe(arg.type)};
  }

  static Count block_bytes(const Operand& operand, Count blocks) {
    return blocks <= 1 ? operand.bytes() : operand.bytes() / blocks;
  }

  // Also gives the bytes of this rank's own block.
  Operand block_operand(const BufferArg& arg, BlockLayout& layout, Count& own_bytes) const {
    const Rank ranks = comm_.setup.ranks;
    if constexpr (kind.has_variable_counts) {
      const Operand operand(arg, ranks, {}, comm_.process.datatypes, type_comm(), layout);
      own_bytes = layout.blocks(false).length(comm_.setup.rank);
      return operand;
    }
    if (arg.count == 0) return {};
    const Datatype type = describe(arg.type);
    own_bytes = checked(arg.count) * type.size;
    return {arg.buffer, arg.count * ranks, type};
  }

  void read_movement(const CallArgs& call) {
    const bool whole = !kind.rooted() || is_root();
    const BufferArg& omitted = flow == Flow::scatter ? call.recv : call.send;
    key.in_place = whole && omitted.buffer == MPI_IN_PLACE;
    const bool has_input = flow == Flow::scatter ? whole : !key.in_place;
    const bool has_output = flow == Flow::scatter ? !key.in_place : whole;
    Count sent = 0;
    Count received = 0;
    if (has_input && has_input_blocks) input = block_operand(call.send, comm_.layouts.input, sent);
    if (has_input && !has_input_blocks) sent = (input = uniform_operand(call.send, 1)).bytes();
    if (has_output && has_output_blocks)
      output = block_operand(call.recv, comm_.layouts.output, received);
    if (has_output && !has_output_blocks)
      received = (output = uniform_operand(call.recv, 1)).bytes();
    key.bytes = has_input ? sent : received;
    // The schedule of an alltoallv copies the own block as it does any other.
    constexpr bool is_alltoallv = flow == Flow::alltoall && kind.has_variable_counts;
    if (sent == received || !has_input || !has_output || is_alltoallv) return;
    sent_ = sent;
    received_ = received;
    key.in_place = flow != Flow::alltoall;
    // The other ranks go by the receive counts, or else most likely send as much as this one.
    if (flow == Flow::allgather || collective == Collective::gatherv) key.bytes = received;
    if (collective == Collective::gather && sent == 0) key.bytes = received;
    if (flow != Flow::scatter && key.bytes != received) key.other_bytes = received;
  }

  void read_neighbor_call(const CallArgs& call) {
    const Neighbors& neighbors = comm_.neighbors();
    const auto by_edge = [&](const BufferArg& arg, std::span<const Rank> edges,
                             BlockLayout& layout) {
      if (!kind.has_variable_counts) return uniform_operand(arg, std::ssize(edges));
      return Operand(arg, std::ssize(edges), edges, comm_.process.datatypes, type_comm(), layout);
    };
    const Count outgoing = std::ssize(neighbors.destinations);
    input = has_input_blocks ? by_edge(call.send, neighbors.destinations, comm_.layouts.input)
                             : uniform_operand(call.send, std::min<Count>(outgoing, 1));
    output = by_edge(call.recv, neighbors.sources, comm_.layouts.output);
    key.bytes = block_bytes(input, has_input_blocks ? outgoing : 1);
    key.other_bytes = block_bytes(output, std::ssize(neighbors.sources));
  }

  void read_reduction(const CallArgs& call) {
    const Rank rank = comm_.setup.rank;
    Count own = kind.has_variable_counts ? 0 : checked(call.recv.count);
    Count total = flow == Flow::reduce_scatter ? own * comm_.setup.ranks : own;
    const Datatype type = describe(call.recv.type);
    reduction = comm_.process.reductions.describe(call.op, type);
    key.reduction = reduction.traits;
    key.has_no_kernel = reduction.unsupported();
    if constexpr (kind.has_variable_counts) {
      if (call.recv.counts.is_null()) throw MpiError{MPI_ERR_COUNT};
      std::vector<Count>& offsets = comm_.layouts.input.offsets;
      offsets.push_back(0);
      for (Rank block = 0; block < comm_.setup.ranks; ++block) {
        total += checked(call.recv.counts[block]);
        offsets.push_back(type.size == 0 ? 0 : total);
      }
      own = call.recv.counts[rank];
    }
    key.bytes = own * type.size;

    const bool has_result = flow == Flow::reduce ? is_root() : flow != Flow::exscan || rank > 0;
    // One buffer given twice is an error that MPI libraries often accept, with this meaning.
    key.in_place = (has_result || flow == Flow::exscan) &&
                   (call.send.buffer == MPI_IN_PLACE || call.send.buffer == call.recv.buffer);
    if (!key.in_place) input = {call.send.buffer, total, type};
    if (key.in_place || has_result) output = {call.recv.buffer, key.in_place ? total : own, type};
  }

  CommState& comm_;
  CallSignature signature_;
  // Of the block that this rank gives to itself; 0 unless they differ.
  Count sent_ = 0;
  Count received_ = 0;
};

}  // namespace collinfo::inline runtime
