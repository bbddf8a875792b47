#include "runtime/nonblocking/mpi_requests.hpp"

#include <utility>

#include "runtime/native/comm_creation.hpp"
#include "runtime/nonblocking/async_call.hpp"
#include "runtime/profile/observed_rows.hpp"

namespace collinfo::inline runtime {
namespace {

std::atomic<MPI_Request> newest_pending;

// Behind a generalized request.
class NonblockingCall final : public AsyncCall {
 public:
  using AsyncCall::AsyncCall;

  static void submit(std::shared_ptr<NonblockingCall> call, MPI_Request* request) {
    check(PMPI(Grequest_start)(query, release, cancel, call->result_.get(), &call->request_));
    call->result_->held_by_request = call->result_;
    *request = call->request_;
    newest_pending.store(*request, std::memory_order_relaxed);
    Progress& progress = call->context_->async.progress;
    progress.start(std::move(call));
  }

  static void complete_outer_calls() {
    NonblockingCall* call = in_callbacks;
    while (call && (call = call->outer_)) call->complete_request();
  }

 private:
  // All that the request holds. MPICH frees it under its lock, where a destructor may not call MPI.
  struct Result {
    std::atomic<int> code = MPI_SUCCESS;
    std::shared_ptr<Result> held_by_request;
  };

  static int query(void* result, MPI_Status* status) {
    PMPI(Status_set_elements)(status, MPI_BYTE, 0);
    PMPI(Status_set_cancelled)(status, 0);
    status->MPI_SOURCE = MPI_ANY_SOURCE;
    status->MPI_TAG = MPI_ANY_TAG;
    return status->MPI_ERROR = static_cast<Result*>(result)->code;
  }

  static int release(void* result) {
    const auto last_use = std::move(static_cast<Result*>(result)->held_by_request);
    return MPI_SUCCESS;
  }

  // MPI does not allow a collective to be cancelled.
  static int cancel(void* /*owner*/, int /*complete*/) { return MPI_ERR_REQUEST; }

  // Delete callbacks come first, since the program may free their state once its wait returns.
  void signal_completion(int code) override {
    result_->code.store(code, std::memory_order_release);
    outer_ = std::exchange(in_callbacks, this);
    handle_refs_.release();
    in_callbacks = outer_;
    complete_request();
  }

  void complete_request() {
    if (std::exchange(is_complete_, true)) return;
    if (is_newest_pending(request_)) newest_pending.store({}, std::memory_order_relaxed);
    PMPI(Grequest_complete)(request_);
  }

  // The calls whose callbacks this thread is in, from the innermost on.
  [[gnu::tls_model("initial-exec")]] static inline thread_local NonblockingCall* in_callbacks =
      nullptr;
  NonblockingCall* outer_ = nullptr;
  bool is_complete_ = false;
  MPI_Request request_{};
  std::shared_ptr<Result> result_ = std::make_shared<Result>();
};

// Behind a zero-byte MPI_Recv_init, which a send to self completes.
class PersistentCall final : public AsyncCall {
 public:
  PersistentCall(std::shared_ptr<AsyncContext> context, const PlannedCall& planned,
                 MPI_Request* request)
      : AsyncCall(std::move(context), planned) {
    prepare_for_repeats();
    own_completions_ = self_in_session_of(context_->comm.handle);
    check(PMPI(Recv_init)(nullptr, 0, MPI_BYTE, 0, tag(), completions(), request));
  }

  ~PersistentCall() override {
    if (own_completions_) PMPI(Comm_free)(&*own_completions_);
  }

  void give_up_segment() const { context_->comm.setup.give_up_segment(); }

 private:
  int tag() const { return context_->comm.executor.transport().route.own_tag; }
  MPI_Comm completions() const { return own_completions_.value_or(context_->async.completions); }

  // One byte too many makes the wait fail with MPI_ERR_TRUNCATE.
  void signal_completion(int code) override {
    const char excess = 0;
    PMPI(Send)(&excess, code == MPI_SUCCESS ? 0 : 1, MPI_BYTE, 0, tag(), completions());
  }

  std::optional<MPI_Comm> own_completions_;
};

// A request that we serve has a call, and one that passed through has its site.
struct PersistentEntry {
  std::shared_ptr<PersistentCall> call;
  SiteStats* site = nullptr;
};

class PersistentTable {
 public:
  void add(MPI_Request request, PersistentEntry persistent) {
    const std::lock_guard lock(mutex_);
    by_request_[request] = std::move(persistent);
  }

  PersistentEntry find(MPI_Request request, bool removes) {
    const std::lock_guard lock(mutex_);
    const auto found = by_request_.find(request);
    if (found == by_request_.end()) return {};
    PersistentEntry persistent = found->second;
    if (removes) by_request_.erase(found);
    return persistent;
  }

 private:
  std::mutex mutex_;
  std::map<MPI_Request, PersistentEntry> by_request_;
};

// Null until there is one. Never destroyed, since MPI may have shut down by then.
std::atomic<PersistentTable*> persistent_table = nullptr;

void remember(MPI_Request request, PersistentEntry persistent) {
  static auto* const all = new PersistentTable;
  all->add(request, std::move(persistent));
  persistent_table = all;
}

// Without the thread every call passes through, and is planned only for the report and the log.
Outcome observe(AsyncState& async, Collective collective, Form form, const CallArgs& call) {
  if (async.process.settings.report_path.empty() && !async.process.settings.verbose) {
    unobserved_process.store(&async.process, std::memory_order_relaxed);
    return {true};
  }
  const Settings& settings = async.process.settings;
  if (!threadless_rows && !settings.verbose && !settings.policy.reproducible()) {
    threadless_rows = new ObservedRows(async.process.stats, Passthrough::no_progress_thread);
  }
  try {
    const std::shared_ptr<AsyncContext> context =
        form == Form::persistent ? std::make_shared<AsyncContext>(async, call.comm, form,
                                                                  Passthrough::no_progress_thread)
                                 : AsyncContext::get_or_passthrough(async, call.comm);
    return {true, MPI_SUCCESS, plan_call(collective, call, context->comm).plan->row_stats};
  } catch (const MpiError& error) {
    return error.already_raised ? Outcome{false, error.code} : Outcome{true};
  }
}

Outcome serve_with_thread(AsyncState& async, Collective collective, Form form, const CallArgs& call,
                          MPI_Request* request) {
  if (!request) throw MpiError{MPI_ERR_REQUEST};
  // MPI lets an _init wait for its peers.
  std::shared_ptr<AsyncContext> context =
      form == Form::persistent ? std::make_shared<AsyncContext>(async, call.comm, form)
                               : AsyncContext::get_or_passthrough(async, call.comm);
  const PlannedCall planned = plan_call(collective, call, context->comm);
  const Algorithm& algorithm = *planned.plan->choice.algorithm;
  set_last_algorithm(async, call.comm, algorithm);
  if (algorithm.is_native()) return {true, MPI_SUCCESS, planned.plan->row_stats};
  if (form == Form::nonblocking) {
    auto nonblocking = std::make_shared<NonblockingCall>(context, planned);
    // MPI libraries let ranks leave out an empty reduction.
    if (traits(collective).reduces() && planned.input.bytes() + planned.output.bytes() == 0) {
      context->uncount_last_call(algorithm);
    }
    NonblockingCall::submit(std::move(nonblocking), request);
    return {};
  }
  if (!uses_slots(algorithm)) context->comm.close_channel();
  auto persistent = std::make_shared<PersistentCall>(std::move(context), planned, request);
  remember(*request, {std::move(persistent)});
  return {};
}

// On every rank and from every language, since a peer may call from Fortran.
Outcome pass_for_bindings(AsyncState& async, Collective collective, Form form,
                          const CallArgs& call) {
  if (async.process.settings.report_path.empty() && !async.process.settings.verbose) return {true};
  AsyncContext context(async, call.comm, form, Passthrough::library_request);
  return {true, MPI_SUCCESS, plan_call(collective, call, context.comm).plan->row_stats};
}

}  // namespace

Outcome dispatch_request(AsyncState& async, Collective collective, Form form, const CallArgs& call,
                         MPI_Request* request) {
  const bool has_thread = async.progress.has_thread();
  if (has_thread && !(traits(collective).has_variable_counts && bindings_write_to_requests())) {
    return serve_with_thread(async, collective, form, call, request);
  }
  set_last_algorithm(async, call.comm, native_algorithm(collective));
  return (has_thread ? pass_for_bindings : observe)(async, collective, form, call);
}

bool is_newest_pending(MPI_Request request) {
  return request == newest_pending.load(std::memory_order_relaxed);
}

void complete_outer_calls() { NonblockingCall::complete_outer_calls(); }

void count_starts(MPI_Request request, SiteStats& site) noexcept {
  remember(request, {.site = &site});
}

bool has_persistent_requests() {
  return persistent_table.load(std::memory_order_relaxed) != nullptr;
}

void after_start(AsyncState& async, MPI_Request request) {
  const PersistentEntry found = persistent_table.load()->find(request, false);
  const ScopedTimer counts_the_start(found.site);
  if (found.call) async.progress.start(found.call);
}

void before_free(MPI_Request request) {
  const PersistentEntry found = persistent_table.load()->find(request, true);
  if (found.call) found.call->give_up_segment();
}

}  // namespace collinfo::inline runtime
