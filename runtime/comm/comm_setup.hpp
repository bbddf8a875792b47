#pragma once

#include <memory>
#include <optional>

#include "runtime/comm/process_state.hpp"
#include "runtime/comm/rank_tables.hpp"
#include "runtime/native/native_progress.hpp"
#include "runtime/shm/channel.hpp"

namespace collinfo::inline runtime {

// What the ranks of a communicator have agreed on, and the shared memory that goes with it.
class CommSetup {
 public:
  // Collective, unless every rank already knows that all calls pass through, as it does when
  // `known_passthrough` is given.
  CommSetup(ProcessState& process, MPI_Comm comm, Form form,
            std::optional<Passthrough> known_passthrough);
  CommSetup(const CommSetup&) = delete;
  CommSetup& operator=(const CommSetup&) = delete;
  ~CommSetup();

  // Releases the shared memory.
  void close_channel();
  // For when the application frees what a pending call, or the progress thread, may still hold.
  void give_up_segment() const;

  bool shares_node() const { return node_ranks_ > 1; }

  // Fills in what the ranks have agreed on.
  void describe(UniformCall& call) const;

  Rank rank = 0;
  Rank ranks = 0;  // in both groups of an intercommunicator
  Rank nodes = 0;  // 0 if unknown
  bool is_inter = false;
  // Whether this is the one rank that counts the calls and prints messages.
  bool is_reporting_rank = false;
  // Whether the ranks are known to run collinfo, all with the same settings.
  bool settings_agree = false;
  // The same on all ranks, and unlike any other communicator's; 0 if they exchanged nothing.
  std::uint64_t identity = 0;
  // Why every call passes to the MPI library; empty if the rules decide.
  std::optional<Passthrough> passthrough;
  std::unique_ptr<Channel> channel;      // among the ranks of this node; null for one alone on it
  std::unique_ptr<Placement> placement;  // null on one node with one domain
  // On the private world; empty unless every rank has one.
  std::span<const PackedAddress> addresses;
  NativeProgress native_progress;

 private:
  // Says whether all ranks belong to this job.
  bool inspect_groups();
  void describe_without_messages();
  void exchange_info(Form form);
  void warn_of(Passthrough cause) const;
  Member own_record(const NodePeers& peers, Form form);
  // The segments of this node's ranks. None if it is alone there, or if any node lacks them.
  std::vector<ShmSegment> attach_segments(const NodePeers& peers, std::span<const Member> members);
  void note_failure(std::span<const Member> members, std::span<const ShmFailure> failures);
  void use_placement(std::span<const Member> members, std::span<const ShmSegment> segments);

  ProcessState& process_;
  MPI_Comm comm_;
  UniformCall agreed_;
  Rank node_ranks_ = 0;
  Rank local_rank_ = 0;
  int tag_ = TagPool::none;
  SegmentPool::Index segment_ = SegmentPool::none;
  RankTables tables_;
};

}  // namespace collinfo::inline runtime
