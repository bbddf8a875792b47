#include "runtime/comm/comm_setup.hpp"

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

#include "runtime/native/comm_creation.hpp"
#include "runtime/native/gpu_detect.hpp"
#include "util/hash.hpp"
#include "util/text.hpp"

namespace collinfo::inline runtime {
namespace {

// The world ranks of a group's first `count` members; MPI_UNDEFINED for those of another job.
std::vector<int> world_ranks(int (*get_group)(MPI_Comm, MPI_Group*), MPI_Comm comm, int count) {
  MPI_Group group{};
  MPI_Group world{};
  check_raised(get_group(comm, &group));
  check(PMPI(Comm_group)(MPI_COMM_WORLD, &world));
  std::vector<int> ranks(2 * Count{count});
  std::iota(ranks.begin() + count, ranks.end(), 0);
  check(PMPI(Group_translate_ranks)(group, count, &ranks[count], world, ranks.data()));
  ranks.resize(count);
  check(PMPI(Group_free)(&group));
  check(PMPI(Group_free)(&world));
  return ranks;
}

// Another job may run without collinfo, and would never join the exchange.
bool is_in_one_job(MPI_Comm comm, Rank ranks) {
  if (ranks == 1 || comm == MPI_COMM_WORLD) return true;
  int world_size = 0;
  check(PMPI(Comm_size)(MPI_COMM_WORLD, &world_size));
  if (ranks > world_size) return false;
  // Open MPI compares every rank with every rank of the world.
  constexpr Count max_comparisons = 1 << 16;
  const bool may_mix_jobs = has_merged_groups || has_opened_session;
  if (Count{ranks} * world_size > max_comparisons && !may_mix_jobs) return true;
  return std::ranges::count(world_ranks(PMPI(Comm_group), comm, ranks), MPI_UNDEFINED) == 0;
}

// Nonblocking calls are set up `early`, before the program could have loaded a GPU runtime.
bool expects_gpu_buffers(bool early) {
  return has_gpu_runtime() || (early && mpi_declares_gpus() && node_has_gpu());
}

}  // namespace

CommSetup::CommSetup(ProcessState& process, MPI_Comm comm, Form form,
                     std::optional<Passthrough> known_passthrough)
    : process_(process), comm_(comm) {
  const bool one_job = inspect_groups();
  if (is_inter) {
    passthrough = Passthrough::intercommunicator;
  } else if (!one_job) {
    passthrough = Passthrough::several_jobs;
  } else if (known_passthrough) {
    passthrough = known_passthrough;
  } else if (process.settings.observe) {
    passthrough = Passthrough::observed;
    describe_without_messages();
  } else {
    exchange_info(form);
  }
}

// Ranks begin to use communicators of the same ranks in the same order. Where they do not, or where
// two groups share a counter, their calls' numbers differ, and those calls are not sampled.
void CommSetup::describe_without_messages() {
  const std::vector<std::uint64_t>& world_nodes = process_.world_nodes;
  if (world_nodes.empty()) return;
  int likeness = MPI_UNEQUAL;
  check_raised(PMPI(Comm_compare)(comm_, MPI_COMM_WORLD, &likeness));
  std::vector<int> members(ranks);
  std::iota(members.begin(), members.end(), 0);
  if (likeness != MPI_IDENT && likeness != MPI_CONGRUENT) {
    members = world_ranks(PMPI(Comm_group), comm_, ranks);
  }
  std::set<std::uint64_t> used;
  for (const int member : members) {
    if (member == MPI_UNDEFINED) return;
    used.insert(world_nodes[member]);
    identity = hash_numbers(identity, member);
  }
  nodes = static_cast<Rank>(used.size());
  static std::array<std::atomic<std::uint32_t>, 1 << 16> uses;
  identity = hash_numbers(identity, uses[identity % uses.size()]++) | 1U;
}

CommSetup::~CommSetup() {
  process_.tags.release(tag_);
  close_channel();
}

void CommSetup::close_channel() {
  if (channel) channel->detach();
  if (segment_ != SegmentPool::none) {
    process_.pool.release(std::exchange(segment_, SegmentPool::none),
                          channel ? channel->position() : Cursor{}, channel ? node_ranks_ : 0);
  }
  channel.reset();
}

void CommSetup::give_up_segment() const {
  if (segment_ != SegmentPool::none) process_.pool.give_up(segment_);
}

void CommSetup::describe(UniformCall& call) const {
  call.has_shared_memory = agreed_.has_shared_memory;
  call.equal_nodes = agreed_.equal_nodes;
  call.consecutive_nodes = agreed_.consecutive_nodes;
  call.domains = agreed_.domains;
  call.has_single_copy = agreed_.has_single_copy;
  call.processor = agreed_.processor;
  call.offload = agreed_.offload;
  call.network = agreed_.network;
  call.nonblocking = agreed_.nonblocking;
}

bool CommSetup::inspect_groups() {
  int inter = 0;
  int has_world = 0;
  check_raised(PMPI(Comm_test_inter)(comm_, &inter));
  check_raised(PMPI(Comm_rank)(comm_, &rank));
  check_raised(PMPI(Comm_size)(comm_, &ranks));
  check(PMPI(Initialized)(&has_world));
  is_inter = inter != 0;
  is_reporting_rank = rank == 0;
  if (is_inter) {
    int remote_ranks = 0;
    check_raised(PMPI(Comm_remote_size)(comm_, &remote_ranks));
    ranks += remote_ranks;
    if (!is_reporting_rank || has_world == 0) return false;
    const int remote = world_ranks(PMPI(Comm_remote_group), comm_, 1).front();
    is_reporting_rank =
        remote == MPI_UNDEFINED || world_ranks(PMPI(Comm_group), comm_, 1).front() < remote;
    return false;
  }
  return has_world == 0 || is_in_one_job(comm_, ranks);
}

Member CommSetup::own_record(const NodePeers& peers, Form form) {
  const Settings& settings = process_.settings;
  const bool is_async = form != Form::blocking;
  if (ranks > 1) segment_ = process_.pool.acquire(is_async);
  if (process_.private_world != MPI_COMM_NULL) tag_ = process_.tags.acquire();
  // Two ranks form the same tree wherever they run.
  const bool has_domain = ranks > 2 || !settings.topology.empty();
  return Member{peers.own_id,
                peers.node,
                static_cast<std::uint16_t>(has_domain ? peers.domain : 0),
                static_cast<std::int16_t>(tag_),
                segment_,
                this_processor(),
                !settings.host_buffers && expects_gpu_buffers(is_async),
                peers.has_single_copy,
                peers.all_attached && segment_ >= 0 && segment_ < SegmentPool::chunk_segments,
                process_.noted_shm_failure,
                settings.network == Network::tcp,
                settings.offload.value_or(Offload::none),
                ++process_.setups};
}

void CommSetup::exchange_info(Form form) {
  const Settings& settings = process_.settings;
  std::optional<NodePeers> own_peers;
  const NodePeers& peers =
      process_.node_peers ? *process_.node_peers : own_peers.emplace(process_, comm_, rank, ranks);
  const std::vector<Member> members = gather_from_all(own_record(peers, form), comm_, ranks);

  identity = hash_numbers(members[0].serial, members[0].id) | 1U;
  settings_agree = peers.settings_agree;
  agreed_.nonblocking = form != Form::blocking;
  agreed_.processor = members[0].processor;
  agreed_.network = Network::tcp;
  bool gpu = false;
  bool all_have_tags = true;
  for (const Member& member : members) {
    if (&member == &members[rank]) local_rank_ = node_ranks_;
    if (member.node == peers.node) ++node_ranks_;
    if (member.processor != agreed_.processor) agreed_.processor = Processor::other;
    agreed_.has_single_copy &= member.has_single_copy;
    agreed_.offload = std::max(agreed_.offload, Offload{member.offload});
    if (!member.uses_tcp) agreed_.network = Network::rdma;
    gpu |= member.may_get_gpu_buffers;
    all_have_tags &= member.tag != TagPool::none;
  }
  if (!settings_agree) {
    passthrough = Passthrough::settings_differ;
  } else if (settings.disabled) {
    passthrough = Passthrough::disabled;
  } else if (gpu) {
    passthrough = Passthrough::gpu_buffers;
  }
  if (passthrough && is_reporting_rank) warn_of(*passthrough);
  if (passthrough == Passthrough::gpu_buffers && ranks > 1) process_.noted_gpu_buffers = true;

  agreed_.has_shared_memory = !passthrough && ranks > 1;
  use_placement(members, agreed_.has_shared_memory ? attach_segments(peers, members)
                                                   : std::vector<ShmSegment>());
  if (all_have_tags) addresses = tables_.addresses;
  if (!channel) close_channel();
}

// In a job on GPUs all communicators pass through, so only a rank's first shared one says so.
void CommSetup::warn_of(Passthrough cause) const {
  const std::string text = fmt::format("calls pass to the MPI library: {}", reason(cause));
  if (cause == Passthrough::settings_differ) process_.messages.warn(text);
  if (cause == Passthrough::gpu_buffers && ranks > 1 && !process_.noted_gpu_buffers) {
    print_note(text);
  }
}

// All nodes get shared memory or none does, since all ranks must decide alike.
std::vector<ShmSegment> CommSetup::attach_segments(const NodePeers& peers,
                                                   std::span<const Member> members) {
  SegmentPool& pool = process_.pool;
  std::vector<ShmSegment> segments;
  segments.reserve(node_ranks_);
  bool failed = node_ranks_ > 1 && segment_ == SegmentPool::none;
  bool all_attached = true;
  for (const Member& member : members) {
    all_attached &= member.is_attached;
    if (member.node != peers.node || node_ranks_ == 1) continue;
    if (failed || member.segment == SegmentPool::none) continue;
    const std::optional<ShmSegment> segment = pool.attach(peers.pool_of(member.id), member.segment);
    if (segment) segments.push_back(*segment);
    failed = !segment;
  }
  if (all_attached) return segments;
  const std::vector failures =
      gather_from_all(failed ? pool.failure() : ShmFailure{}, comm_, ranks);
  if (std::ranges::none_of(failures, &ShmFailure::operator bool)) return segments;
  note_failure(members, failures);
  agreed_.has_shared_memory = false;
  return {};
}

// Once for all communicators that have a rank in common.
void CommSetup::note_failure(std::span<const Member> members,
                             std::span<const ShmFailure> failures) {
  const auto first = std::ranges::find_if(failures, [](const ShmFailure& failure) {
    return failure && failure.cause != ShmFailure::Cause::turned_off;
  });
  if (first == failures.end()) return;
  process_.noted_shm_failure = true;
  const auto has_noted = [](const Member& member) { return member.noted_shm_failure; };
  if (!is_reporting_rank || std::ranges::any_of(members, has_noted)) return;
  print_note(
      fmt::format("a communicator of {} ranks has no shared memory, so its collectives are slower: "
                  "its rank {} {}",
                  ranks, first - failures.begin(), runtime::describe(*first)));
}

void CommSetup::use_placement(std::span<const Member> members,
                              std::span<const ShmSegment> segments) {
  const SpinWait spin_wait{[](void* progress) { static_cast<NativeProgress*>(progress)->poll(); },
                           &native_progress,
                           process_.node_info.is_oversubscribed_with(node_ranks_)};
  tables_ = ranks >= RankTables::min_shared_ranks && !segments.empty()
                ? RankTables(members, segments, local_rank_, spin_wait)
                : RankTables(members);
  placement = std::move(tables_.placement);
  nodes = placement ? placement->nodes.size() : 1;
  agreed_.has_shared_memory |= nodes == ranks;
  if (placement) {
    agreed_.equal_nodes = placement->nodes.equal();
    agreed_.consecutive_nodes = placement->nodes.consecutive();
    agreed_.domains = ceil_div(placement->domains.size(), nodes);
  }
  if (segments.empty()) return;
  NativeProgress::expect_senders(node_ranks_);
  channel = std::make_unique<Channel>(segments, local_rank_, process_.pool.rings(), spin_wait,
                                      copy_kernels(process_.simd));
}

}  // namespace collinfo::inline runtime
