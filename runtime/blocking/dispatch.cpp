#include "runtime/blocking/dispatch.hpp"

#include "runtime/blocking/pack_and_run.hpp"
#include "runtime/native/errors.hpp"
#include "runtime/native/signatures.hpp"

namespace collinfo::inline runtime {
namespace {

// Whether a call on one rank does no more than copy a short input to the output, if that. The
// executor's kernels copy a long one faster.
bool only_copies(const Plan& plan, Count unit_bytes) {
  constexpr Count longest_bytes = 16 << 10;
  const std::vector<Operation>& operations = plan.recording.operations;
  if (operations.size() != 1 || plan.output_bytes > longest_bytes) return operations.empty();
  const auto* copy = std::get_if<op::Copy>(&operations.front());
  const Count units = plan.output_bytes / unit_bytes;
  return copy && copy->stride.repeat == 1 && copy->target == Span{output_buffer, 0, units} &&
         copy->source == Span{input_buffer, 0, units};
}

template <Collective collective>
void open_fast_path(const Arguments<collective>& arguments, CommState& comm, Plan& plan) {
  constexpr bool has_variable_counts = traits(collective).has_variable_counts;
  const Algorithm& algorithm = *plan.choice.algorithm;
  if (!arguments.key.reduction.predefined || !arguments.is_predefined_contiguous()) return;
  if (!algorithm.is_native()) {
    if (!(has_variable_counts ? plan.recording.complete : plan.recording.is_fixed())) return;
    if (arguments.needs_packing(algorithm) || arguments.has_unequal_own_block()) return;
    if constexpr (has_variable_counts) plan.shape = arguments.shape(plan, plan.layouts);
  }
  ProcessState& process = comm.process;
  plan.fast_path = algorithm.is_native() ? FastPath::native : FastPath::replay;
  plan.input_bytes = arguments.input.bytes();
  plan.output_bytes = arguments.output.bytes();
  plan.tests_buffers = process.watches_for_gpus && !algorithm.is_native();
  plan.reduction = arguments.reduction;
  // A call without a size goes to the MPI library whatever its counts are.
  const bool ignores_counts = algorithm.is_native() && !traits(collective).sized;
  plan.send = ignores_counts ? BlockPattern{} : arguments.send_pattern(plan.layouts);
  plan.recv = ignores_counts ? BlockPattern{} : arguments.recv_pattern(plan.layouts);
  if (process.settings.verbose) plan.fast_path_hits = &process.fast_path_hits[index_of(collective)];
  if (algorithm.is_native() || !plan.recording.is_fixed()) return;
  if (plan.line_call.decode(plan.recording, plan.reduction)) {
    plan.fast_path = FastPath::line_call;
  } else if (!has_variable_counts && comm.setup.ranks == 1 && !plan.fast_path_hits &&
             only_copies(plan, arguments.key.reduction.element_bytes)) {
    plan.fast_path = plan.recording.operations.empty() ? FastPath::nothing : FastPath::copy;
    if (plan.fast_path == FastPath::nothing) plan.tests_buffers = false;
  }
}

// Counts the call, and changes `plan` to that of the contender whose turn it is. Returns the race
// if it wants the call's time.
template <Collective collective>
[[gnu::noinline]] OnlineRace* take_turn(Arguments<collective>& arguments, MPI_Op op,
                                        CommState& comm, Plan*& plan) {
  const CommLearning::Turn turn = comm.learning->take_turn(
      plan->counter, collective,
      std::max(arguments.input.bytes(), arguments.output.bytes()) / comm.setup.ranks);
  arguments.key.trial = static_cast<std::uint8_t>(turn.trial);
  if (turn.needs_plan) plan = &arguments.plan(op);
  return turn.timed;
}

// The entry point finds plans by their arguments alone, so it must find only the incumbent's.
void count_fast_path(Plan& plan) {
  if (plan.fast_path == FastPath::none || plan.fast_path == FastPath::counted) return;
  plan.counted_path = plan.fast_path;
  plan.fast_path =
      plan.key.trial == 0 && plan.counter.token != 0 ? FastPath::counted : FastPath::none;
}

[[gnu::noinline]] void resume_line_call(CommState& comm, Plan& plan, std::byte* input,
                                        std::byte* output) {
  const CallMemory memory{input, output, plan.output_bytes, &plan.reduction, &*plan.envelope};
  plan.line_call.resume(comm.executor, plan.recording, memory);
  if (comm.executor.mismatch().needs_more()) finish_unequal(comm, memory);
}

}  // namespace

template <Collective collective>
Outcome dispatch(const CallArgs& call, CommState& comm) {
  // The arguments of an intercommunicator's calls have other meanings.
  if (comm.setup.is_inter) return {true, MPI_SUCCESS, comm.plan_for(collective, {}, 0).row_stats};

  Arguments<collective> arguments(call, comm);
  Plan* chosen = &arguments.plan(call.op);
  OnlineRace* trial =
      chosen->counter.learner ? take_turn(arguments, call.op, comm, chosen) : nullptr;
  Plan& plan = *chosen;
  const Algorithm& algorithm = *plan.choice.algorithm;
  if (!comm.checks_arguments) open_fast_path(arguments, comm, plan);
  if (plan.counter.learner) count_fast_path(plan);
  RowStats* const row_stats = plan.row_stats;
  if (algorithm.is_native()) return {true, MPI_SUCCESS, row_stats, trial};

  const TrialTimer timer(trial);
  // A trial times what its winner would run.
  if (trial && plan.counted_path == FastPath::line_call && !arguments.needs_packing(algorithm)) {
    return {false, run_line_call(comm, plan, arguments.input.start(), arguments.output.start()),
            row_stats};
  }
  const CallMemory memory{arguments.input.start(), arguments.output.start(),
                          arguments.output.bytes(), &arguments.reduction, &*plan.envelope};
  if (plan.recording.is_fixed() && !arguments.needs_packing(algorithm) &&
      !arguments.has_unequal_own_block()) {
    comm.executor.replay(plan.recording, memory);
    if (comm.executor.mismatch().needs_more()) finish_unequal(comm, memory);
  } else {
    pack_and_run(arguments, comm, plan, memory);
  }
  return {false, MPI_SUCCESS, row_stats};
}

int run_replay(CommState& comm, Plan& plan, std::byte* input, std::byte* output) {
  try {
    if (plan.fast_path_hits) plan.fast_path_hits->fetch_add(1, std::memory_order_relaxed);
    const CallMemory memory{input, output, plan.output_bytes, &plan.reduction, &*plan.envelope};
    if (plan.recording.is_fixed()) {
      comm.executor.replay(plan.recording, memory);
    } else {
      run_blocking(comm.executor, plan.choice.algorithm->schedule, plan.shape, memory,
                   plan.recording);
    }
    if (comm.executor.mismatch().needs_more()) finish_unequal(comm, memory);
    return MPI_SUCCESS;
  } catch (...) {
    return raise_current_error(comm.handle, plan.envelope->kind.collective);
  }
}

[[gnu::flatten]] int run_line_call(CommState& comm, Plan& plan, std::byte* input,
                                   std::byte* output) {
  try {
    if (plan.fast_path_hits) plan.fast_path_hits->fetch_add(1, std::memory_order_relaxed);
    if (!plan.line_call.run(comm.executor, input, output, *plan.envelope)) {
      resume_line_call(comm, plan, input, output);
    }
    return MPI_SUCCESS;
  } catch (...) {
    return raise_current_error(comm.handle, plan.envelope->kind.collective);
  }
}

int run_copy(const Plan& plan, const std::byte* input, std::byte* output) {
  copy_bytes(output, input, plan.output_bytes);
  return MPI_SUCCESS;
}

#define COLLINFO_INSTANTIATE(Name, name, NAME, SIGNATURE) \
  template Outcome dispatch<Collective::name>(const CallArgs&, CommState&);
COLLINFO_COLLECTIVES(COLLINFO_INSTANTIATE)

}  // namespace collinfo::inline runtime
