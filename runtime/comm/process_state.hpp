#pragma once

#include <array>
#include <atomic>
#include <optional>

#include "decision/config/settings.hpp"
#include "runtime/comm/node_peers.hpp"
#include "runtime/datatypes/reduction.hpp"
#include "runtime/native/gpu_detect.hpp"
#include "runtime/native/node_info.hpp"
#include "runtime/native/tag_pool.hpp"
#include "runtime/profile/call_stats.hpp"
#include "runtime/profile/print_once.hpp"

namespace collinfo::inline runtime {

class CommState;

// What all communicators of this process share. It lives until the process ends.
struct ProcessState {
  // `has_world` is false under MPI_Session_init alone.
  ProcessState(Settings configured, bool has_world);

  void create_keyval();

  bool is_self(MPI_Comm comm) const {
    return private_self != MPI_COMM_NULL && comm == MPI_COMM_SELF;
  }

  Settings settings;
  Simd simd;
  Datatypes datatypes;
  Reductions reductions;
  SegmentPool pool;
  CallStats stats;
  std::array<std::atomic<Count>, collective_count> fast_path_hits{};  // only if verbose
  PrintOnce messages;
  std::atomic<bool> noted_shm_failure = false;  // by this rank or by a peer
  std::atomic<bool> noted_gpu_buffers = false;  // likewise
  bool watches_for_gpus;  // then every buffer that an algorithm of ours gets is tested
  std::uint64_t node;
  std::vector<std::uint64_t> world_nodes;  // by world rank; only for COLLINFO_OBSERVE
  NodeInfo node_info;
  std::optional<NodePeers> node_peers;    // empty without collinfo's MPI_Init
  std::atomic<std::uint32_t> setups = 0;  // of communicators, so far
  // A communicator that nobody else sends on. Without collinfo's MPI_Init it is MPI_COMM_SELF,
  // since creating one later can deadlock, and without a world MPI_COMM_NULL.
  MPI_Comm private_self;
  // A copy of the world for all our messages; MPI_COMM_NULL without collinfo's MPI_Init.
  MPI_Comm private_world;
  TagPool tags;
  Count tag_ranges = 1;  // how many times TagPool::range the MPI library has
  // Not an attribute: MPI_Finalize would delete it before the application's callbacks run.
  CommState* self_state = nullptr;
  int comm_keyval = MPI_KEYVAL_INVALID;
  std::atomic<int> private_communicators = 0;
};

// For a keyval whose attribute a duplicate does not inherit.
int copy_no_attribute(MPI_Comm comm, int keyval, void* state, void* value, void* copy, int* copied);

}  // namespace collinfo::inline runtime
