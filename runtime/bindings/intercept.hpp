#pragma once

#include "runtime/init/comm_lookup.hpp"
#include "runtime/init/empty_call.hpp"
#include "runtime/init/init_finalize.hpp"
#include "runtime/native/errors.hpp"
#include "runtime/nonblocking/mpi_requests.hpp"
#include "runtime/profile/observed_rows.hpp"

// What every binding of a collective does. Errors go to the communicator's handler.
namespace collinfo::inline runtime {

template <Collective collective>
[[gnu::noinline]] Outcome slow_path(const CallArgs& call) {
  try {
    CommState* comm = find_comm(call.comm);
    if (!comm && is_empty_call(collective, call)) return {};
    if (!comm) comm = look_up_comm(call.comm);
    return comm ? dispatch<collective>(call, *comm) : Outcome{.passes_through = true};
  } catch (const InvalidArgument&) {
    return {.passes_through = true};
  } catch (...) {
    return {.code = raise_current_error(call.comm, collective)};
  }
}

template <Collective collective>
[[gnu::always_inline]] inline Plan* find_fast_plan(CommState* comm, const CallArgs& call) {
  constexpr bool has_variable_counts = traits(collective).has_variable_counts;
  const auto is_repeat = [&call](const Plan& plan) {
    return plan.fast_path != FastPath::none &&
           (!has_variable_counts || (plan.send.matches(call.send) && plan.recv.matches(call.recv)));
  };
  return comm ? comm->plans.find(signature_of(collective, call), is_repeat) : nullptr;
}

template <Collective collective, typename NativeCall, typename Miss>
[[gnu::always_inline]] inline int run_fast_path(CommState& comm, Plan& plan, const CallArgs& call,
                                                NativeCall native_call, Miss miss) {
  constexpr bool has_variable_counts = traits(collective).has_variable_counts;
  comm.last_algorithm = plan.choice.algorithm;
  std::byte* input = displaced(call.send.buffer, has_variable_counts ? plan.send.start : 0);
  std::byte* output = displaced(call.recv.buffer, has_variable_counts ? plan.recv.start : 0);
  if (plan.fast_path == FastPath::line_call) return run_line_call(comm, plan, input, output);
  if (plan.fast_path == FastPath::replay) return run_replay(comm, plan, input, output);
  if (plan.fast_path == FastPath::nothing) return MPI_SUCCESS;
  if (plan.fast_path == FastPath::native) return native_call();
  if (plan.fast_path == FastPath::copy) return run_copy(plan, input, output);
  if (plan.counter.needs_turn()) return miss();
  plan.counter.count();
  if (plan.counted_path == FastPath::line_call) return run_line_call(comm, plan, input, output);
  if (plan.counted_path == FastPath::native) return native_call();
  return run_replay(comm, plan, input, output);
}

// Null unless the run is observed and the communicator is valid. Sends nothing.
[[gnu::always_inline]] inline RowStats* observed_row(Collective collective, Form form,
                                                     const CallArgs& call, CommState*& comm) {
  ObservedRows* rows = observed_rows.load(std::memory_order_relaxed);
  if (rows && !comm) comm = look_up_observed_comm(call.comm);
  if (!rows || !comm) return nullptr;
  const CommSetup& setup = comm->setup;
  return rows->row_for(
      collective, form, call,
      {setup.rank, setup.ranks, setup.nodes, setup.is_inter, setup.is_reporting_rank});
}

// Runs a call whose row is known, and books it.
template <typename Run>
[[gnu::always_inline]] inline int run_timed(CommState& comm, RowStats& row, const Caller& caller,
                                            Run run) {
  SiteStats& site = row.site(caller);
  const bool is_alone = comm.setup.ranks == 1;
  const Count weight = is_alone ? site.weight_when_alone() : 1;
  const std::uint64_t number = is_alone || row.is_empty ? 0 : comm.next_call();
  const Count entry = weight == 0 ? 0 : now_ticks();
  const int code = run();
  const Count exit = weight == 0 ? 0 : now_ticks();
  site.add((exit - entry) * weight);
  if (number != 0) site.arrivals.add({number, entry, exit, 0});
  return code;
}

// For a call that was not on the fast path.
[[gnu::noinline]] inline void book_slow_call(MPI_Comm handle, RowStats& row, const Caller& caller,
                                             Count entry, Count setup_ticks) {
  const Count exit = now_ticks();
  SiteStats& site = row.site(caller);
  site.add(exit - entry - setup_ticks);
  if (setup_ticks != 0) SiteStats::add_to(site.tally->setup_ticks, setup_ticks);
  CommState* comm = row.is_empty ? nullptr : find_comm(handle);
  const std::uint64_t number = comm && comm->setup.ranks > 1 ? comm->next_call() : 0;
  if (number != 0) site.arrivals.add({number, entry, exit, setup_ticks});
}

// For a call that is not on the fast path, or that the report is to count.
template <Collective collective, typename MakeCall, typename NativeCall>
[[gnu::always_inline]] inline int intercept_miss(MakeCall make_call, NativeCall native_call) {
  if (!times_calls.load(std::memory_order_relaxed) && !starts_timing(make_call().comm)) {
    const Outcome outcome = slow_path<collective>(make_call());
    const TrialTimer timer(outcome.trial);
    return outcome.passes_through ? native_call() : outcome.code;
  }
  const Caller caller = this_caller();
  CommState* comm = CommState::if_recent(make_call().comm);
  if (observed_rows.load(std::memory_order_relaxed)) {
    RowStats* row = observed_row(collective, Form::blocking, make_call(), comm);
    return row ? run_timed(*comm, *row, caller, native_call) : native_call();
  }
  const CallArgs call = make_call();
  current_call.setup_ticks = 0;
  const Count entry = now_ticks();
  const Outcome outcome = slow_path<collective>(call);
  const Count setup_ticks = current_call.setup_ticks;
  int code = outcome.code;
  if (outcome.passes_through) {
    const TrialTimer timer(outcome.trial);
    code = native_call();
  }
  if (outcome.row_stats) book_slow_call(call.comm, *outcome.row_stats, caller, entry, setup_ticks);
  return code;
}

// Counts a call on one rank that need not be timed.
[[gnu::always_inline]] inline bool counts_without_timing(const Plan& plan) {
  const bool is_alone = plan.fast_path == FastPath::nothing || plan.fast_path == FastPath::copy;
  if (!is_alone || !plan.row_stats) return false;
  SiteStats* site =
      plan.row_stats->find(reinterpret_cast<std::uintptr_t>(__builtin_return_address(0)));
  if (!site || !site->tally || site->weight_when_alone() != 0) return false;
  SiteStats::add_to(site->tally->calls, 1);
  return true;
}

[[gnu::always_inline]] inline bool may_have_gpu_buffer(const Plan& plan, const CallArgs& call) {
  GpuMemoryTest test;
  return test.may_be_gpu(displaced(call.send.buffer, plan.send.start), plan.input_bytes) ||
         test.may_be_gpu(displaced(call.recv.buffer, plan.recv.start), plan.output_bytes);
}

// For a call on the fast path with `checks_fast_calls`. It needs no CallArgs in memory either.
template <Collective collective, typename NativeCall, typename Miss>
[[gnu::always_inline]] inline int intercept_timed(const CallArgs& call, NativeCall native_call,
                                                  Miss miss) {
  CommState* comm = CommState::if_recent(call.comm);
  Plan* plan = find_fast_plan<collective>(comm, call);
  if (!plan) return miss();
  if (plan->tests_buffers && may_have_gpu_buffer(*plan, call)) return miss();
  if (!plan->row_stats) {
    return times_calls.load(std::memory_order_relaxed)
               ? miss()
               : run_fast_path<collective>(*comm, *plan, call, native_call, miss);
  }
  if (plan->fast_path == FastPath::counted && plan->counter.needs_turn()) return miss();
  return run_timed(
      *comm, *plan->row_stats, this_caller(), [&]() __attribute__((always_inline)) {
        return run_fast_path<collective>(*comm, *plan, call, native_call, miss);
      });
}

// Every way out is a tail call, so that this needs no stack frame, and no CallArgs in memory.
template <Collective collective, typename NativeCall, typename Miss, typename Timed>
[[gnu::always_inline]] inline int intercept(const CallArgs& call, NativeCall native_call, Miss miss,
                                            Timed timed) {
  CommState* comm = CommState::if_recent(call.comm);
  Plan* plan = find_fast_plan<collective>(comm, call);
  if (!plan) {
    if (!comm || comm->native_algorithms.empty()) return miss();
    comm->last_algorithm = comm->native_algorithms[index_of(collective)];
    return native_call();
  }
  if (checks_fast_calls.load(std::memory_order_relaxed)) [[unlikely]] {
    if (plan->tests_buffers) return timed();
    if (times_calls.load(std::memory_order_relaxed) && !counts_without_timing(*plan))
      return timed();
  }
  return run_fast_path<collective>(*comm, *plan, call, native_call, miss);
}

// For a binding that has a stack frame anyway.
template <Collective collective, typename NativeCall>
[[gnu::always_inline]] inline int intercept(const CallArgs& call, NativeCall native_call) {
  // A flag, so that the long code of a miss is inlined only once.
  bool missed = false;
  const auto miss = [&missed] {
    missed = true;
    return MPI_SUCCESS;
  };
  const int code = intercept<collective>(
      call, native_call, miss, [&]() __attribute__((always_inline)) {
        return intercept_timed<collective>(call, native_call, miss);
      });
  return missed ? intercept_miss<collective>([&call] { return call; }, native_call) : code;
}

[[gnu::noinline]] inline Outcome start_request(Collective collective, Form form,
                                               const CallArgs& call, MPI_Request* request) {
  try {
    CommState* comm = CommState::if_recent(call.comm);
    ObservedRows* threadless = form == Form::nonblocking ? threadless_rows.load() : nullptr;
    if (threadless && comm && comm->setup.identity != 0) {
      const CommSetup& setup = comm->setup;
      comm->last_algorithm = &native_algorithm(collective);
      return {true, MPI_SUCCESS,
              threadless->row_for(collective, form, call,
                                  {setup.rank, setup.ranks, 0, false, setup.is_reporting_rank})};
    }
    Runtime* runtime = comm && observed_rows ? nullptr : runtime_for(call.comm);
    if (observed_rows) return {true, MPI_SUCCESS, observed_row(collective, form, call, comm)};
    return runtime ? dispatch_request(runtime->async, collective, form, call, request)
                   : Outcome{.passes_through = true};
  } catch (const InvalidArgument&) {
    return {.passes_through = true};
  } catch (...) {
    return {.code = raise_current_error(call.comm, collective, form)};
  }
}

// For the nonblocking and persistent forms.
template <typename NativeCall>
[[gnu::always_inline]] inline int intercept_request(Collective collective, Form form,
                                                    const CallArgs& call, MPI_Request* request,
                                                    NativeCall native_call) {
  current_call.caller = this_caller();
  const Outcome outcome = start_request(collective, form, call, request);
  SiteStats* site = current_site(outcome.row_stats);
  current_call.caller = {};
  if (!outcome.passes_through) return outcome.code;
  const ScopedTimer timer(form == Form::nonblocking ? site : nullptr);
  const int code = native_call();
  if (form == Form::persistent && site && code == MPI_SUCCESS) count_starts(*request, *site);
  return code;
}

}  // namespace collinfo::inline runtime
