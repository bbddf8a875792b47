#pragma once

#include <string>

#include "runtime/native/global_clock.hpp"
#include "runtime/profile/call_stats.hpp"

namespace collinfo::inline runtime {

// PATH.HOST.PID.
std::string per_process_path(const std::string& path);

// From the start of a run its report is marked incomplete, and names the files in which the ranks
// count. So it needs no signal handler.
class ReportWriter {
 public:
  // Collective over `world`. With MPI_COMM_NULL the report is this process's alone.
  ReportWriter(CallStats& stats, MPI_Comm world, std::string path);

  // Collective: adds up all ranks' shares, and rank 0 writes them.
  void write_for_job(GlobalClock& clock, const std::optional<LearningTotals>& learning) noexcept;
  // Without MPI_Finalize the ranks never meet at the end, so each writes its own share.
  void write_for_rank() noexcept;

 private:
  void write(Report report);

  CallStats& stats_;
  MPI_Comm world_;
  std::string path_;
  RunInfo info_;
};

}  // namespace collinfo::inline runtime
