#include "runtime/comm/comm_state.hpp"

#include <algorithm>
#include <utility>

#include "algorithms/catalog.hpp"
#include "runtime/native/comm_creation.hpp"
#include "runtime/native/large_stack.hpp"
#include "util/text.hpp"

namespace collinfo::inline runtime {
namespace {

// MPICH has about 2,000 communicators in all, and most must be left to the application.
constexpr int max_private_communicators = 256;

// The communicators that this thread is freeing: one's delete callback may free another.
struct Freeing {
  MPI_Comm comm;
  const Freeing* outer;
};
thread_local const Freeing* being_freed = nullptr;

std::span<const Algorithm* const> all_native_algorithms() {
  static const auto all = [] {
    std::array<const Algorithm*, collective_count> table{};
    for (const Collective each : all_collectives) table[index_of(each)] = &native_algorithm(each);
    return table;
  }();
  return all;
}

}  // namespace

CommState* CommState::existing(const ProcessState& process, MPI_Comm comm) {
  if (process.is_self(comm)) return process.self_state;
  void* state = nullptr;
  int known = 0;
  PMPI(Comm_get_attr)(comm, process.comm_keyval, &state, &known);
  return known != 0 ? static_cast<CommState*>(state) : nullptr;
}

bool CommState::is_being_freed(MPI_Comm comm) {
  const Freeing* freeing = being_freed;
  while (freeing && freeing->comm != comm) freeing = freeing->outer;
  return freeing != nullptr;
}

CommState* CommState::find(const ProcessState& process, MPI_Comm comm) {
  CommState* state = existing(process, comm);
  if (state) CommTable::add(comm, *state);
  return state;
}

CommState& CommState::create(ProcessState& process, MPI_Comm comm) {
  auto made = std::make_unique<CommState>(process, comm);
  if (process.is_self(comm)) {
    process.self_state = made.get();
  } else {
    check_raised(PMPI(Comm_set_attr)(comm, process.comm_keyval, made.get()));
  }
  CommTable::add(comm, *made);
  return *made.release();
}

int CommState::free(MPI_Comm* comm, int (*native_free)(MPI_Comm*)) {
  if (!comm) return native_free(comm);
  const Freeing freeing{*comm, being_freed};
  being_freed = &freeing;
  CommTable::remove(*comm);
  complete_agreements(*comm);
  const int code = native_free(comm);
  being_freed = freeing.outer;
  return code;
}

int CommState::destroy(MPI_Comm /*comm*/, int /*keyval*/, void* state, void* /*unused*/) {
  const std::unique_ptr<CommState> deleted(static_cast<CommState*>(state));
  CommTable::remove(deleted->handle);
  return MPI_SUCCESS;
}

// A nonblocking call may outlive the communicator, so it never uses that handle: not for packing,
// and not to make a private copy.
CommState::CommState(ProcessState& owner, MPI_Comm comm, Form form,
                     std::optional<Passthrough> passthrough)
    : plans(form == Form::blocking),
      process(owner),
      handle(comm),
      setup(owner, comm, form, passthrough),
      checks_arguments(owner.settings.check && setup.settings_agree && form != Form::nonblocking),
      executor({{form == Form::blocking ? comm : owner.private_self, owner.private_self},
                MPI_COMM_NULL,
                setup.channel.get(),
                copy_kernels(owner.simd)}),
      form_(form) {
  if (form != Form::blocking && setup.addresses.empty() && !setup.passthrough) {
    setup.passthrough = Passthrough::no_tag;
  }
  const Settings& settings = owner.settings;
  if (setup.passthrough && !checks_arguments && !settings.verbose && settings.report_path.empty() &&
      !settings.policy.reproducible()) {
    native_algorithms = all_native_algorithms();
  }
  executor.transport().non_temporal_bytes =
      non_temporal_threshold(owner.node_info.ranks_on_machine);
  executor.transport().counts_skipped_calls =
      form == Form::blocking && setup.channel && setup.nodes == 1;
  if (setup.addresses.empty()) return;
  executor.transport().messages = owner.private_world;
  executor.transport().route = {setup.addresses, setup.addresses[setup.rank].tag, 0,
                                Route::serial_mask_for(owner.tag_ranges)};
  has_messages_ = true;
  if (form == Form::blocking && CommLearning::is_possible(*this)) {
    learning = std::make_unique<CommLearning>(*this);
  }
}

CommState::~CommState() {
  if (!has_messages_.value_or(false) || !setup.addresses.empty()) return;
  --process.private_communicators;
  int finalized = 0;
  PMPI(Finalized)(&finalized);
  if (finalized == 0) PMPI(Comm_free)(&executor.transport().messages);
}

// The last resort, without a private world. Not MPI_Comm_dup, which would run the application's
// attribute callbacks.
void CommState::open_messages() {
  const bool has_room = ++process.private_communicators <= max_private_communicators;
  const std::vector<char> allowed =
      gather_from_all<char>(has_room && can_create_communicator() ? 1 : 0, handle, setup.ranks);
  if (std::ranges::count(allowed, 0) != 0) {
    --process.private_communicators;
    has_messages_ = false;
    return;
  }
  MPI_Group group{};
  MPI_Comm& messages = executor.transport().messages;
  check_raised(PMPI(Comm_group)(handle, &group));
  on_large_stack([&] { check_raised(PMPI(Comm_create)(handle, group, &messages)); });
  check(PMPI(Group_free)(&group));
  check(PMPI(Comm_set_errhandler)(messages, MPI_ERRORS_RETURN));
  has_messages_ = true;
}

bool CommState::is_empty(const UniformCall& call) const {
  const CollectiveTraits& kind = traits(call.collective);
  if (!kind.sized || call.bytes != 0) return false;
  // A mean block of 0 bytes may have been rounded down.
  return !kind.has_variable_counts ||
         (kind.reduces() ? layouts.input : layouts.output).offsets.back() == 0;
}

// All ranks reach the first call that needs messages together, since all decide alike. An empty
// call needs none, and some ranks may leave it out.
Decision CommState::decide(UniformCall call) {
  setup.describe(call);
  const bool empty = is_empty(call);
  call.has_messages = empty || has_messages_.value_or(true);
  Decision decision = process.settings.policy.decide(call, forced_);
  const Algorithm& algorithm = *decision.choice.algorithm;
  const bool sends = !algorithm.is_native() && !algorithm.requirements.shared_memory &&
                     (setup.ranks > 1 || traits(call.collective).neighborhood());
  if (!sends || empty || has_messages_.has_value()) return decision;
  open_messages();
  return decide(call);
}

Choice CommState::choice_for(Collective collective, Count size) const {
  if (setup.passthrough) return {&native_algorithm(collective)};
  UniformCall call{collective, setup.ranks, setup.nodes, size};
  setup.describe(call);
  call.has_messages = has_messages_.value_or(false);
  const Decision decision = process.settings.policy.decide(call, forced_);
  return learning ? learning->learned_choice(call, decision).value_or(decision.choice)
                  : decision.choice;
}

RowStats* CommState::log_decision(const UniformCall& call, const Decision& decision,
                                  std::optional<Passthrough> passthrough) {
  const Settings& settings = process.settings;
  // Every miss of the plan cache comes here, and most need no text.
  const auto name = [&] { return name_of(call.collective, form_); };
  const auto warn = [&](const std::string& warning) {
    if (setup.is_reporting_rank) process.messages.warn(warning);
  };
  for (const std::string& text : warnings_of(decision)) warn(fmt::format("{}: {}", name(), text));
  const auto why = [&] {
    return passthrough ? std::string(reason(*passthrough)) : reason(decision);
  };
  if (settings.policy.reproducible() && !settings.disabled && !call.reduction.exact &&
      decision.choice.algorithm->is_native()) {
    warn(fmt::format("{} passes to the MPI library, and may not be reproducible: {}", name(),
                     why()));
  }
  if (settings.verbose && setup.is_reporting_rank) {
    const std::string where =
        fmt::format("{} on {} rank{}{}", name(), call.ranks, call.ranks == 1 ? "" : "s",
                    call.nodes > 1 ? fmt::format(" in {} nodes", call.nodes) : "");
    const std::string size =
        traits(call.collective).sized && !setup.is_inter ? ", " + format_size(call.bytes) : "";
    const std::string what = fmt::format(": {}; {}", format_choice(decision.choice), why());
    process.messages.print(where + what, where + size + what);
  }
  if (settings.report_path.empty()) return nullptr;
  const auto make_row = [&] {
    return ReportRow{name(),
                     std::string(decision.choice.algorithm->name),
                     format_parameters(decision.choice),
                     why(),
                     call.ranks,
                     call.nodes,
                     call.bytes,
                     call.bytes,
                     0,
                     0,
                     std::nullopt,
                     passthrough ? cause_of(*passthrough) : cause_of(decision)};
  };
  // Only the settings' rules stay at their addresses.
  if (!forced_.empty() || learning) {
    return &process.stats.row_stats(make_row(), setup.is_reporting_rank);
  }
  std::uint64_t hash =
      hash_numbers(form_, call.collective, call.ranks, call.nodes, size_class(call.bytes),
                   setup.is_reporting_rank, passthrough ? static_cast<int>(*passthrough) : -1,
                   reinterpret_cast<std::uintptr_t>(decision.rule),
                   decision.gave_way ? static_cast<int>(*decision.gave_way) : -1,
                   decision.user_operation, decision.cuts_array);
  for (const Skip& skip : decision.skipped) {
    hash = hash_numbers(hash, reinterpret_cast<std::uintptr_t>(skip.rule), skip.unmet);
  }
  return &process.stats.row_stats(hash, decision.choice, call.bytes, make_row,
                                  setup.is_reporting_rank);
}

Plan& CommState::make_plan(Collective collective, const PlanKey& key, Count size,
                           const CallSignature& signature) {
  const SetupTimer timer;
  UniformCall call{collective, setup.ranks, setup.nodes, size, key.reduction};
  std::optional<Passthrough> passthrough = setup.passthrough;
  if (!passthrough && key.has_no_kernel) passthrough = Passthrough::no_kernel;
  Decision decision = passthrough ? Decision{{&native_algorithm(collective)}} : decide(call);
  CallCounter counter;
  std::optional<Rule> learned;
  if (learning) {
    setup.describe(call);
    counter = learning->counter_for(call, is_empty(call), passthrough ? nullptr : &decision);
    if (counter.race) learned = learning->rule_for(call, *counter.race, key.trial);
    if (learned) decision = {learned->choice, &*learned, {}, decision.user_operation};
  }
  RowStats* row_stats = log_decision(call, decision, passthrough);

  Plan& plan = plans.add(signature);
  plan.key = key;
  plan.choice = decision.choice;
  plan.row_stats = row_stats;
  plan.counter = counter;
  plan.counted_path = FastPath::none;
  if (!traits(collective).has_variable_counts) return plan;
  plan.layouts = layouts;
  // A pending call keeps its plan's recording, and a race counts the calls of each plan.
  if (form_ == Form::blocking && !learning && plans.note_miss(collective))
    reuse_plan(plan, call, decision.rule);
  return plan;
}

void CommState::reuse_plan(const Plan& plan, UniformCall call, const Rule* rule) {
  Range sizes{call.bytes, call.bytes};
  if (traits(call.collective).sized) {
    // An empty call is decided as if it had messages, and a report's rows go by size.
    if (call.bytes == 0 || plan.row_stats) return;
    setup.describe(call);
    sizes = process.settings.policy.sizes_decided_alike(call, rule, forced_);
    sizes.min = std::max<Count>(sizes.min, 1);
  }
  plans.reuse(call.collective, plan, sizes);
}

Rules CommState::force(Collective collective, const Rules& rules) {
  plans.clear();
  const auto own = std::stable_partition(
      forced_.begin(), forced_.end(),
      [collective](const Rule& rule) { return rule.collective != collective; });
  Rules former(own, forced_.end());
  forced_.erase(own, forced_.end());
  forced_.insert(forced_.end(), rules.begin(), rules.end());
  return former;
}

void CommState::stage_gpu_buffers(Operand& input, Operand& output) {
  GpuMemoryTest test;
  if (input.may_be_gpu(test, handle)) input.stage();
  if (output.may_be_gpu(test, handle)) output.stage();
  if (!input.is_staged() && !output.is_staged()) return;
  if (std::exchange(has_staged_, true) || !setup.is_reporting_rank || setup.ranks == 1) return;
  print_note(
      "a GPU runtime was loaded after a communicator was set up, so buffers that may be GPU memory "
      "are copied through the MPI library, which is slower; preload the runtime, or set "
      "COLLINFO_HOST_BUFFERS=1 if no "
      "collective gets GPU memory");
}

void CommState::close_channel() {
  executor.transport().channel = nullptr;
  setup.close_channel();
}

const Neighbors& CommState::neighbors() {
  if (!neighborhood_) neighborhood_.emplace(handle, setup.rank);
  return neighborhood_->neighbors();
}

}  // namespace collinfo::inline runtime
