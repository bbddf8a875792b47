#pragma once

#include <array>
#include <optional>

#include "runtime/comm/comm_setup.hpp"
#include "runtime/comm/comm_table.hpp"
#include "runtime/comm/neighborhood.hpp"
#include "runtime/comm/plan_cache.hpp"
#include "runtime/datatypes/packed_copy.hpp"
#include "util/hash.hpp"

namespace collinfo::inline runtime {

inline bool uses_slots(const Algorithm& algorithm) {
  return algorithm.requirements.shared_memory || algorithm.requirements.node_memory;
}

// Our state for one of the application's communicators. It is an attribute, created in the
// first collective and deleted with the communicator.
class CommState {
 public:
  // Null if it is not in the table, though it may have a state.
  static CommState* if_recent(MPI_Comm comm) { return CommTable::find(comm); }

  // Never collective; null if the communicator has no state yet.
  static CommState* existing(const ProcessState& process, MPI_Comm comm);
  // The same, and puts it in the table.
  static CommState* find(const ProcessState& process, MPI_Comm comm);
  // Collective. Puts it in the table too.
  static CommState& create(ProcessState& process, MPI_Comm comm);

  // Whether this thread is inside `free` for it.
  static bool is_being_freed(MPI_Comm comm);

  // Runs the native MPI_Comm_free or MPI_Comm_disconnect. The application's delete callbacks may
  // call collectives on the communicator after our own state is deleted, so those pass through.
  static int free(MPI_Comm* comm, int (*native_free)(MPI_Comm*));
  // The attribute's delete callback.
  static int destroy(MPI_Comm comm, int keyval, void* state, void* unused);
  static void invalidate_lookups() { CommTable::clear(); }

  // For calls of one form. Collective, unless `passthrough` says why they all pass through.
  CommState(ProcessState& owner, MPI_Comm comm, Form form = Form::blocking,
            std::optional<Passthrough> passthrough = {});
  CommState(const CommState&) = delete;
  CommState& operator=(const CommState&) = delete;
  ~CommState();

  // `size` is the call's size as rules mean it. Collective when the plan is the first to need
  // messages.
  Plan& plan_for(Collective collective, const PlanKey& key, Count size) {
    return plan_for(collective, key, size, signature_of(collective, {}));
  }
  [[gnu::always_inline]] Plan& plan_for(Collective collective, const PlanKey& key, Count size,
                                        const CallSignature& signature) {
    const bool has_layouts = traits(collective).has_variable_counts;
    Plan* plan = has_layouts ? plans.reused_plan(collective, key, size) : nullptr;
    if (!plan) {
      plans.count_latest();
      plan = plans.find(signature, [&](const Plan& known) {
        return known.key == key && (!has_layouts || known.layouts == layouts);
      });
      if (plan && has_layouts) plans.note_hit(collective);
      if (!plan) plan = &make_plan(collective, key, size, signature);
      plans.set_latest(*plan);
    }
    last_algorithm = plan->choice.algorithm;
    return *plan;
  }

  // What is chosen for a call of this size without an operation. Never collective.
  Choice choice_for(Collective collective, Count size) const;

  // Puts these rules before all others for this communicator, and returns those that they replace.
  Rules force(Collective collective, const Rules& rules);
  void copy_forced_rules(const CommState& other) { forced_ = other.forced_; }

  // This rank may have loaded a GPU runtime since the set-up. The others cannot know.
  void stage_gpu_buffers(Operand& input, Operand& output);

  // For a state whose calls all go by messages.
  void close_channel();

  // Numbers the blocking calls for the report.
  std::uint64_t next_call() {
    if (setup.identity == 0) return 0;
    const std::uint64_t mixed = (setup.identity + ++timed_calls_) * 0x9e3779b97f4a7c15;
    const std::uint64_t number = (mixed ^ mixed >> 32U) * 0xbf58476d1ce4e5b9;
    // The first is always sampled, to tell the waiting in the set-up from the rest of it.
    return timed_calls_ == 1 && !process.settings.observe ? number >> 24U : number;
  }

  // Throws MpiError if the communicator has no virtual topology.
  const Neighbors& neighbors();

  PlanCache plans;
  const Algorithm* last_algorithm = nullptr;
  // By collective, if all calls pass through and nothing is to look at them. They need no plans.
  std::span<const Algorithm* const> native_algorithms;
  ProcessState& process;
  MPI_Comm handle;
  CommSetup setup;
  bool checks_arguments;
  Executor executor;
  Layouts layouts;  // of the present call
  PackedCopy packed_input;
  PackedCopy packed_output;
  std::unique_ptr<CommLearning> learning;  // null without COLLINFO_LEARN

 private:
  Plan& make_plan(Collective collective, const PlanKey& key, Count size,
                  const CallSignature& signature);
  void reuse_plan(const Plan& plan, UniformCall call, const Rule* rule);
  Decision decide(UniformCall call);
  bool is_empty(const UniformCall& call) const;
  void open_messages();
  RowStats* log_decision(const UniformCall& call, const Decision& decision,
                         std::optional<Passthrough> passthrough);

  Form form_;
  std::uint64_t timed_calls_ = 0;
  bool has_staged_ = false;
  std::optional<bool> has_messages_;
  Rules forced_;
  std::optional<Neighborhood> neighborhood_;
};

}  // namespace collinfo::inline runtime
