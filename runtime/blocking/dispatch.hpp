#pragma once

#include "runtime/comm/comm_state.hpp"

namespace collinfo::inline runtime {

// What the entry point has left to do.
struct Outcome {
  bool passes_through = false;  // to the MPI library
  int code = MPI_SUCCESS;
  RowStats* row_stats = nullptr;  // if the entry point is to count the call
  OnlineRace* trial = nullptr;    // if it is to time the native call
};

// Validates the call, decides on it, and runs it unless the decision is `native`.
// Throws MpiError.
template <Collective collective>
Outcome dispatch(const CallArgs& call, CommState& comm);

// One for each FastPath. An error has been given to the communicator's handler when they return.
int run_replay(CommState& comm, Plan& plan, std::byte* input, std::byte* output);
int run_line_call(CommState& comm, Plan& plan, std::byte* input, std::byte* output);
int run_copy(const Plan& plan, const std::byte* input, std::byte* output);

}  // namespace collinfo::inline runtime
