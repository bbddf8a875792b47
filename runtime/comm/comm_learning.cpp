#include "runtime/comm/comm_learning.hpp"

#include <map>
#include <mutex>
#include <utility>

#include "decision/learn/challengers.hpp"
#include "decision/learn/learned_file.hpp"
#include "runtime/comm/comm_state.hpp"
#include "runtime/native/large_stack.hpp"
#include "runtime/profile/job_tree.hpp"
#include "util/text.hpp"

namespace collinfo::inline runtime {
namespace {

// What the model may take on a communicator, beyond its share of the time in collectives.
constexpr Count free_model_nanoseconds = 10'000'000;

struct ProcessLearning {
  std::mutex mutex;
  std::map<MPI_Comm, CommLearning*> live;
  std::vector<Finding> findings;
};

// Never destroyed, since a communicator may be freed as the process ends.
ProcessLearning& process_learning() {
  static auto& all = *new ProcessLearning;
  return all;
}

std::atomic<bool> has_learned = false;

// An attribute, because the communicator may have no state yet.
int idup_keyval() {
  static const int keyval = [] {
    int made = MPI_KEYVAL_INVALID;
    const auto keep = [](MPI_Comm, int, void*, void*) { return MPI_SUCCESS; };
    PMPI(Comm_create_keyval)(copy_no_attribute, keep, &made, nullptr);
    return made;
  }();
  return keyval;
}

std::atomic<bool> has_noted_idup = false;

bool has_had_idup(MPI_Comm comm) {
  void* value = nullptr;
  int known = 0;
  if (has_noted_idup) PMPI(Comm_get_attr)(comm, idup_keyval(), &value, &known);
  return known != 0;
}

void wait_for_all(std::span<MPI_Request> requests) {
  for (MPI_Request& request : requests) {
    if (request != MPI_REQUEST_NULL) PMPI(Wait)(&request, MPI_STATUS_IGNORE);
  }
}

bool may_resize(Collective collective) {
  return collective == Collective::bcast || collective == Collective::scatter ||
         collective == Collective::gather;
}

bool is_raceable(const Decision& decision) {
  return decision.source() == Source::built_in || decision.rule->provisional;
}

Learner make_learner(const CommState& comm, int group) {
  return {hash_numbers(comm.setup.identity, group), comm.process.settings.shuffles_races};
}

LearningTotals totals_of(const std::vector<Finding>& findings) {
  LearningTotals totals{.races = std::ssize(findings)};
  for (const Finding& one : findings) {
    totals.new_winners += one.has_switched ? 1 : 0;
    totals.saved_seconds += static_cast<double>(one.saved_nanoseconds) / 1e9;
    totals.trial_seconds += static_cast<double>(one.spent_nanoseconds) / 1e9;
  }
  totals.saved_seconds = std::max(totals.saved_seconds, 0.0);
  return totals;
}

void save_job_findings(const ProcessState& process, const std::vector<Finding>& findings) {
  const Settings& settings = process.settings;
  const auto say = [&](std::string_view text) {
    if (!settings.quiet) print_message(fmt::format("{}: {}", settings.learn_path, text));
  };
  if (findings.empty()) return say("not written, since no call was frequent enough for a race");
  save_findings(settings.learn_path, findings, provenance_here(library_version()));
  say(describe(totals_of(findings)));
}

}  // namespace

// A communicator without addresses would have to make a private copy in the middle of a race.
bool CommLearning::is_possible(const CommState& comm) {
  const CommSetup& setup = comm.setup;
  return !comm.process.settings.learn_path.empty() && !setup.passthrough && setup.ranks > 1 &&
         !setup.addresses.empty();
}

CommLearning::CommLearning(CommState& comm)
    : comm_(comm), groups_{{{make_learner(comm, 0)}, {make_learner(comm, 1)}}} {
  ProcessLearning& all = process_learning();
  const std::lock_guard lock(all.mutex);
  all.live[comm.handle] = this;
  has_learned = true;
}

CommLearning::~CommLearning() {
  finish();
  ProcessLearning& all = process_learning();
  const std::lock_guard lock(all.mutex);
  all.live.erase(comm_.handle);
}

CallCounter CommLearning::counter_for(const UniformCall& call, bool is_empty,
                                      const Decision* decision) {
  const bool resizes = may_resize(call.collective);
  Learner& learner = groups_[resizes ? 1 : 0].learner;
  if (is_finished_ || learner.has_stopped() || (is_empty && !resizes)) return {};
  if (is_empty) return {&learner};
  const bool races = decision && is_raceable(*decision);
  return {&learner, races ? learner.race_for(call, decision->choice) : nullptr,
          hash_numbers(call.collective, call.bytes, call.reduction.element_bytes,
                       call.reduction.predefined, call.reduction.commutative, races) |
              1U};
}

std::optional<Rule> CommLearning::rule_for(const UniformCall& call, const OnlineRace& race,
                                           int trial) const {
  const Settings& settings = comm_.process.settings;
  const int contender = trial > 0 ? trial - 1 : race.incumbent();
  const Choice& choice = race.choice(contender);
  // Calls of one race may differ in their elements.
  if (contender == 0 || !may_challenge(choice, call, settings.policy)) return std::nullopt;
  return Rule{call.collective,
              race_conditions(call),
              choice,
              Source::file,
              settings.learn_path,
              trial > 0 ? "a trial" : "learned in this run: " + describe_lead(race),
              true};
}

std::optional<Choice> CommLearning::learned_choice(const UniformCall& call,
                                                   const Decision& decision) const {
  const Learner& learner = groups_[may_resize(call.collective) ? 1 : 0].learner;
  const OnlineRace* race =
      learner.has_stopped() || !is_raceable(decision) ? nullptr : learner.find(call);
  if (!race || race->incumbent() == 0) return std::nullopt;
  return race->choice(race->incumbent());
}

OnlineRace::Proposals CommLearning::propose(const Learner& learner, const OnlineRace& race) {
  const Settings& settings = comm_.process.settings;
  const UniformCall& call = race.call();
  if (settings.shuffles_races) {
    return draw_challengers(race, settings.policy, hash_numbers(comm_.setup.identity, call.bytes));
  }
  const Count allowed = free_model_nanoseconds + learner.work() / Learner::overhead_divisor;
  if (model_nanoseconds_ > allowed) return {};
  const Count start = now_nanoseconds();
  const OnlineRace::Proposals proposals = propose_challengers(
      race, traits(call.collective).sized ? call.bytes : latest_bytes_[index_of(call.collective)],
      settings.policy, settings.machine);
  model_nanoseconds_ += now_nanoseconds() - start;
  return proposals;
}

// The reduction is nonblocking, and is needed only some calls later. So a rank that could run ahead
// of the others still can.
bool CommLearning::agree(Group& group) {
  Learner& learner = group.learner;
  const Count start = now_nanoseconds() - model_nanoseconds_;
  bool has_switched = false;
  if (learner.is_agreeing()) {
    check_raised(PMPI(Wait)(&group.agreement, MPI_STATUS_IGNORE));
    has_switched = learner.finish_agreement();
  } else if (has_had_idup(comm_.handle)) {
    learner.stop();
    has_switched = true;
  } else {
    Learner::Propose proposer;
    if (comm_.setup.rank == 0) {
      proposer = [this, &learner](const OnlineRace& race) { return propose(learner, race); };
    }
    const std::span<Count> words = learner.start_agreement(proposer);
    check_raised(PMPI(Iallreduce)(MPI_IN_PLACE, words.data(), static_cast<int>(words.size()),
                                  MPI_INT64_T, MPI_MAX, comm_.handle, &group.agreement));
  }
  learner.charge(now_nanoseconds() - model_nanoseconds_ - start);
  return has_switched;
}

CommLearning::Turn CommLearning::take_turn(CallCounter counter, Collective collective,
                                           Count bytes) {
  Learner& learner = *counter.learner;
  if (counter.token == 0) {
    learner.count_empty();
    return {};
  }
  latest_bytes_[index_of(collective)] = bytes;
  Turn turn;
  if (learner.is_due()) {
    struct {
      Group& group;
      bool has_switched;
    } step{groups_[may_resize(collective) ? 1 : 0], false};
    // Two words fit in a std::function, which then allocates nothing.
    on_large_stack([this, &step] { step.has_switched = agree(step.group); });
    turn.needs_plan = step.has_switched;
    if (turn.needs_plan) comm_.plans.clear();
  }
  if (learner.has_stopped()) {
    if (comm_.setup.is_reporting_rank && comm_.process.settings.verbose) {
      comm_.process.messages.warn(
          "learning has stopped on a communicator: its ranks gave unequal counts, lack memory, or "
          "called MPI_Comm_idup");
    }
    return turn;
  }
  counter.count();
  OnlineRace* race = counter.race;
  if (!race || !race->is_timing) return turn;
  const int contender = race->next_turn();
  turn.timed = race;
  if (contender != race->incumbent()) turn = {true, contender + 1, race};
  return turn;
}

std::array<MPI_Request, 2> CommLearning::take_agreements() {
  return {std::exchange(groups_[0].agreement, MPI_REQUEST_NULL),
          std::exchange(groups_[1].agreement, MPI_REQUEST_NULL)};
}

void stop_learning_for_idup(MPI_Comm comm) {
  if (comm == MPI_COMM_NULL) return;
  PMPI(Comm_set_attr)(comm, idup_keyval(), nullptr);
  has_noted_idup = true;
}

void complete_agreements(MPI_Comm comm) {
  if (!has_learned) return;
  std::unique_lock lock(process_learning().mutex);
  const auto found = process_learning().live.find(comm);
  if (found == process_learning().live.end()) return;
  std::array requests = found->second->take_agreements();
  lock.unlock();
  wait_for_all(requests);
}

void CommLearning::finish() {
  if (std::exchange(is_finished_, true)) return;
  std::array requests = take_agreements();
  wait_for_all(requests);
  for (Group& group : groups_) {
    if (group.learner.is_agreeing()) group.learner.finish_agreement();
  }
  // What wins for want of shared memory is no rule for the communicators that have it.
  UniformCall agreed;
  comm_.setup.describe(agreed);
  if (comm_.setup.rank != 0 || !agreed.has_shared_memory) return;
  ProcessLearning& all = process_learning();
  try {
    const std::lock_guard lock(all.mutex);
    for (const Group& group : groups_) {
      if (group.learner.has_stopped()) continue;
      for (const std::unique_ptr<OnlineRace>& race : group.learner.races()) {
        if (std::optional<Finding> found = finding_of(*race)) add_finding(all.findings, *found);
      }
    }
  } catch (const std::exception& error) {
    print_message(error.what());
  }
}

std::optional<LearningTotals> finish_learning(ProcessState& process) {
  if (process.settings.learn_path.empty() || process.settings.disabled) return {};
  // No other thread may call MPI now. A wait may delete a communicator that PMPI_Comm_free has
  // freed.
  const auto& live = process_learning().live;
  for (auto next = live.begin(); next != live.end();) complete_agreements((next++)->first);
  for (const auto& [handle, learning] : live) learning->finish();
  if (process.settings.shuffles_races) return {};
  const auto attempt = [](auto action) {
    try {
      action();
    } catch (const std::exception& error) {
      print_message(fmt::format("error: what this job learned is lost: {}", error.what()));
    }
  };
  std::vector<Finding>& findings = process_learning().findings;
  const JobTree tree(process.private_world);
  for (const int child : tree.children) {
    const auto theirs = tree.receive<std::string>(child);
    if (!theirs.empty()) attempt([&] { parse_findings(theirs, findings); });
  }
  if (tree.rank == 0) {
    attempt([&] { save_job_findings(process, findings); });
    return totals_of(findings);
  }
  std::string own;
  if (!findings.empty()) attempt([&] { own = serialize_findings(findings); });
  tree.send(tree.parent, own.data(), own.size());
  return {};
}

}  // namespace collinfo::inline runtime
