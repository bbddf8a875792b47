#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "results/cause.hpp"
#include "util/units.hpp"

namespace collinfo::inline results {

inline constexpr int report_version = 1;

// Where in the program a call is made. The run records the first three, and `collinfo report` adds
// the rest. All are empty if it is not known.
struct CallSite {
  std::string object;  // the program or a shared library
  std::string build_id;
  Count address = 0;  // within the call instruction, as the object's symbols count
  std::string function;
  std::string file;
  Count line = 0;

  bool operator==(const CallSite&) const = default;
  auto key() const { return std::tie(object, build_id, address, function, file, line); }
};

// What the ranks add up until `finish_sites` turns it into the figures of a site.
struct SiteSums {
  Count most_calls = 0;    // of one rank
  double call_shares = 0;  // each rank adds its share of a call
  Count samples = 0;
  double working_seconds = 0;  // of the samples, from the last rank's arrival on
};

// The calls of one row from one site. The figures mean the same as the row's.
struct ReportSite {
  CallSite site;
  Count count = 0;
  double seconds = 0;
  double setup_seconds = 0;
  std::optional<double> waiting_seconds;
  std::map<Count, Count> late_ranks;  // by world rank, in about how many calls it came last
  std::optional<SiteSums> sums;

  void add(const ReportSite& other);
};

// What an MPI library's choice depends on, beside the ranks and the size.
struct CallDetail {
  Count element_bytes = 1;
  bool commutative = true;
  bool predefined = true;
  bool in_place = false;  // only for the alltoalls
  bool equal_blocks = true;

  auto operator<=>(const CallDetail&) const = default;  // NOLINT(modernize-use-nullptr)
};

// Which of its own algorithms the MPI library ran. `collinfo report` works this out.
struct LibraryRun {
  std::string algorithm;  // empty if unknown
  std::string reason;     // why that one, or why it is unknown

  auto operator<=>(const LibraryRun&) const = default;  // NOLINT(modernize-use-nullptr)
};

// Calls that agree in all but their exact size, within one size class.
struct ReportRow {
  std::string collective;  // as called: bcast, ibcast or bcast_init
  std::string algorithm;
  std::string parameters;  // "radix=4,segment=0"
  std::string reason;
  Count ranks = 0;
  Count nodes = 0;  // 0 if unknown
  Count bytes_min = 0;
  Count bytes_max = 0;
  // Both are summed over ranks: one rank counts a call, and each adds its share of the mean time.
  Count count = 0;
  double seconds = 0;
  // The part of `seconds` before the last rank had entered the call; empty if not measured.
  std::optional<double> waiting_seconds;
  Cause cause;  // what `reason` says
  // For the first call on a communicator and the first of each kind; not a part of `seconds`.
  double setup_seconds = 0;
  std::vector<ReportSite> sites;
  std::optional<CallDetail> detail;  // a row with this has one exact size
  std::optional<LibraryRun> library;
  std::optional<double> predicted_seconds;  // the mean for one call of the library's algorithm
};

// The MPI library's variables for collectives, with the values that the run had.
struct LibrarySettings {
  std::map<std::string, std::string> variables;
  std::string rule_file;  // the contents of the one that a variable names
  std::string problem;    // why these do not tell the library's choices

  bool operator==(const LibrarySettings&) const = default;
};

// What the races of COLLINFO_LEARN came to. The times are estimates.
struct LearningTotals {
  Count races = 0;
  Count new_winners = 0;
  double saved_seconds = 0;
  double trial_seconds = 0;
};

std::string describe(const LearningTotals& totals);

struct RunInfo {
  bool complete = true;  // false unless the job reached MPI_Finalize
  std::string library;   // "Open MPI v4.1.4"
  std::optional<LibrarySettings> settings;
  // While the job runs, its calls are in the files PARTS.RANK, relative to the report's folder.
  std::string parts;
  Count ranks = 0;
  std::optional<LearningTotals> learning;
};

using Report = std::vector<ReportRow>;

// The classes are 0, 1, 2, 3-4, 5-8, 9-16 and so on.
int size_class(Count bytes);

// Adds up the rows that describe the same calls, and sorts them.
Report merged(Report rows);

// For the sum of all ranks of one job: estimates the waiting, and drops the sites' `sums`.
void finish_sites(Report& report);

std::string format_report(const Report& report, const RunInfo& info = {});
// Both throw InputError.
RunInfo parse_run_info(const std::string& path, std::string_view contents);
Report parse_report(const std::string& path, std::string_view contents);

}  // namespace collinfo::inline results
