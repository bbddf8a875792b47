#include "runtime/init/init_finalize.hpp"

#include <unistd.h>

#include <climits>

#include "decision/config/job.hpp"
#include "decision/config/switches.hpp"
#include "runtime/init/bypass_note.hpp"
#include "runtime/init/entry_points.hpp"
#include "runtime/init/handshake.hpp"
#include "runtime/init/progress_setup.hpp"
#include "runtime/init/read_settings.hpp"
#include "runtime/init/unsupported_mpi.hpp"
#include "runtime/native/large_stack.hpp"
#include "runtime/profile/observed_rows.hpp"
#include "util/input_error.hpp"

namespace collinfo::inline runtime {
namespace {

constexpr std::string_view start_failed =
    "error: start-up failed for lack of memory or of MPI resources";

std::atomic<Runtime*> the_runtime = nullptr;
std::atomic<bool> passthrough_all = false;
std::atomic<bool> seen_init = false;
std::atomic<bool> seen_collective = false;

Count count_tag_ranges() {
  int* largest = nullptr;
  int known = 0;
  check(PMPI(Comm_get_attr)(MPI_COMM_WORLD, MPI_TAG_UB, &largest, &known));
  return known != 0 ? (Count{*largest} + 1) / TagPool::range : 1;
}

void print_fast_path_hits(const ProcessState& process) {
  int rank = 0;
  PMPI(Comm_rank)(process.private_world, &rank);
  for (const Collective collective : all_collectives) {
    const Count hits = process.fast_path_hits[index_of(collective)];
    if (rank != 0 || hits == 0) continue;
    print_message(
        fmt::format("{}: {} calls on the fast path of world rank 0", name_of(collective), hits));
  }
}

// MPI_Finalize first deletes MPI_COMM_SELF's attributes, the newest first. Ours is the oldest, so
// this runs after the application's own callbacks, which may still call collectives.
int finalize(MPI_Comm /*self*/, int /*keyval*/, void* value, void* /*state*/) {
  Runtime& runtime = *static_cast<Runtime*>(value);
  ProcessState& process = runtime.process;
  passthrough_all = true;
  CommState::invalidate_lookups();
  runtime.async.progress.stop_thread();
  print_fast_path_hits(process);
  on_large_stack([&] {
    const std::optional<LearningTotals> learning = finish_learning(process);
    if (runtime.report && runtime.clock) runtime.report->write_for_job(*runtime.clock, learning);
  });
  runtime.clock.reset();
  if (runtime.async.completions != MPI_Comm{}) PMPI(Comm_free)(&runtime.async.completions);
  PMPI(Comm_free)(&process.private_world);
  PMPI(Comm_free)(&process.private_self);
  return MPI_SUCCESS;
}

void pass_everything_on() {
  passthrough_all = true;
  CommState::invalidate_lookups();
  stand_aside();
}

// Sends nothing: with fault tolerance, Debian's MPICH fails in the handshake's MPI_Test.
bool stands_aside_for(const std::string& obstacle) {
  if (obstacle.empty()) return false;
  note_bypass(obstacle);
  pass_everything_on();
  return true;
}

// Collective over the world. The first rank whose tool would hide calls from us names it.
bool can_all_serve(int rank) {
  const std::string obstacle = obstacle_in_tools();
  int first = obstacle.empty() ? INT_MAX : rank;
  check(PMPI(Allreduce)(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD));
  if (first == rank && !is_switched_on("COLLINFO_DISABLE")) {
    print_note("no call is served: " + obstacle);
  }
  return first == INT_MAX;
}

void start_report(Runtime& runtime, MPI_Comm world, const std::string& path) {
  CallStats& stats = runtime.process.stats;
  runtime.report.emplace(stats, world, path);
  observed_rows =
      runtime.process.settings.observe ? new ObservedRows(stats, Passthrough::observed) : nullptr;
  threadless_rows = nullptr;
}

void start_with_world() {
  int rank = 0;
  int ranks = 0;
  MPI_Comm parent{};
  check(PMPI(Comm_rank)(MPI_COMM_WORLD, &rank));
  check(PMPI(Comm_size)(MPI_COMM_WORLD, &ranks));
  check(PMPI(Comm_get_parent)(&parent));
  if (rank == 0 && parent == MPI_COMM_NULL) {
    remove_old_report(process_environment()["COLLINFO_REPORT"]);
  }
  if (stands_aside_for(obstacle_in_library())) return;
  if (!handshake(asks_for_nothing()) || !can_all_serve(rank)) return pass_everything_on();
  Settings settings = broadcast_settings();
  if (settings.is_idle()) return pass_everything_on();
  if (settings.quiet) silence_notes();
  auto* runtime = new Runtime(std::move(settings), true);
  ProcessState& process = runtime->process;
  // The world has no attributes yet, so this runs none of the application's callbacks.
  check(PMPI(Comm_dup)(MPI_COMM_WORLD, &process.private_world));
  check(PMPI(Comm_set_errhandler)(process.private_world, MPI_ERRORS_RETURN));
  check(PMPI(Comm_split)(MPI_COMM_SELF, 0, 0, &process.private_self));
  check(PMPI(Comm_set_errhandler)(process.private_self, MPI_ERRORS_RETURN));
  process.tag_ranges = count_tag_ranges();
  process.node_info = query_node_info(process.private_world, [&](MPI_Comm machine) {
    if (!process.settings.observe) process.node_peers.emplace(process, machine, rank, ranks);
  });
  if (!process.settings.report_path.empty()) {
    runtime->clock.emplace(process.private_world, process.node_info.oversubscribed);
    // A spawned job inherits the variable, and must not overwrite its parent's report.
    const std::string& path = process.settings.report_path;
    start_report(*runtime, process.private_world,
                 parent == MPI_COMM_NULL ? path : per_process_path(path));
    int level = MPI_THREAD_MULTIPLE;
    check(PMPI(Query_thread)(&level));
    counts_atomically = level == MPI_THREAD_MULTIPLE;
  }
  if (process.settings.observe) {
    process.world_nodes = gather_from_all(process.node, process.private_world, ranks);
  }
  int keyval = MPI_KEYVAL_INVALID;
  check(PMPI(Comm_create_keyval)(copy_no_attribute, finalize, &keyval, nullptr));
  check(PMPI(Comm_set_attr)(MPI_COMM_SELF, keyval, runtime));
  check(PMPI(Comm_free_keyval)(&keyval));
  the_runtime = runtime;
  CommState::invalidate_lookups();  // a session's communicators are set up again, on every rank
  passthrough_all = false;
  agree_on_progress_thread(runtime->async);
}

void start_or_abort() {
  seen_init = true;
  passthrough_all = true;
  try {
    on_large_stack(start_with_world);
  } catch (...) {
    // The other ranks may have started, and would deadlock without this one.
    print_message(start_failed);
    abort_job(2);
  }
}

// Each rank reads its own settings, and each communicator's set-up compares them.
Runtime* start_without_init(MPI_Comm comm) {
  if (stands_aside_for(obstacle_in_library()) || stands_aside_for(obstacle_in_tools()))
    return nullptr;
  int has_world = 0;
  int rank = 0;
  PMPI(Initialized)(&has_world);
  check_raised(PMPI(Comm_rank)(comm, &rank));
  Settings settings;
  try {
    settings = read_own_settings(rank == 0);
    if (rank == 0 && wants_progress_thread()) {
      print_message(
          "warning: COLLINFO_PROGRESS=thread has no effect, because MPI was initialized without "
          "collinfo's MPI_Init (PMPI_Init or sessions)");
    }
  } catch (const InputError& error) {
    if (rank != 0) sleep(5);  // if rank 0 has the same error, its message is enough
    print_message(fmt::format("error: {}", error.what()));
    abort_job(2);
  }

  if (rank == 0) remove_old_report(settings.report_path);

  // Only the first of several threads may split MPI_COMM_SELF.
  static std::atomic_flag claimed;
  if (claimed.test_and_set()) {
    while (!the_runtime) sched_yield();
    return the_runtime;
  }
  // A later MPI_Init replaces the_runtime, and writes a report of its own.
  static Runtime* runtime = nullptr;
  try {
    runtime = new Runtime(std::move(settings), has_world != 0);
    const std::string& path = runtime->process.settings.report_path;
    if (!path.empty()) start_report(*runtime, MPI_COMM_NULL, per_process_path(path));
  } catch (const std::exception& error) {
    // Other threads and later calls wait for this one.
    print_message(fmt::format("error: could not start: {}", error.what()));
    abort_job(1);
  }
  the_runtime = runtime;
  static const pid_t owner = getpid();  // a forked child must not write the report
  std::atexit([] {
    if (getpid() == owner && runtime->report) runtime->report->write_for_rank();
  });
  return the_runtime;
}

}  // namespace

int initialize(int* argc, char*** argv, int required, int* provided) {
  const bool was_passthrough = passthrough_all.exchange(true);
  int level = MPI_THREAD_SINGLE;
  const bool wants_thread = wants_progress_thread();
  const int code =
      !wants_thread && !provided
          ? PMPI(Init)(argc, argv)
          : PMPI(Init_thread)(argc, argv, wants_thread ? MPI_THREAD_MULTIPLE : required,
                              provided ? provided : &level);
  if (code != MPI_SUCCESS) {
    passthrough_all = was_passthrough;
    return code;
  }
  start_or_abort();
  return code;
}

void after_call_of_tool(const char* symbol) {
  const std::string call = call_name(symbol);
  if ((call != "init" && call != "init_thread") || seen_init || stands_aside()) return;
  int has_world = 0;
  if (has_our_abi()) PMPI(Initialized)(&has_world);
  if (has_world != 0) start_or_abort();
}

bool has_seen_init() { return seen_init; }

bool has_seen_collective() { return seen_collective; }

void after_mpi_restart() noexcept {
  Runtime* runtime = started_runtime();
  int has_world = 0;
  PMPI(Initialized)(&has_world);
  if (!runtime || has_world != 0) return;
  CommState::invalidate_lookups();
  try {
    runtime->process.create_keyval();
    runtime->async.create_keyval();
    std::destroy_at(&runtime->process.datatypes);
    std::construct_at(&runtime->process.datatypes);
  } catch (...) {
    print_message(start_failed);
    std::_Exit(2);
  }
}

Runtime* started_runtime() { return passthrough_all ? nullptr : the_runtime.load(); }

Runtime* runtime_for(MPI_Comm comm) {
  if (!seen_collective.load(std::memory_order_relaxed)) seen_collective = true;
  if (passthrough_all || CommState::is_being_freed(comm)) return nullptr;
  if (comm == MPI_Comm{} || comm == MPI_COMM_NULL) return nullptr;
  Runtime* runtime = the_runtime;
  if (!runtime) on_large_stack([&] { runtime = start_without_init(comm); });
  return runtime;
}

}  // namespace collinfo::inline runtime
