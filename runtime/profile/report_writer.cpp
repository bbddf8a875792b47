#include "runtime/profile/report_writer.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <filesystem>

#include "runtime/native/node_info.hpp"
#include "runtime/profile/library_settings.hpp"
#include "runtime/profile/wait_time.hpp"
#include "util/files.hpp"
#include "util/hash.hpp"
#include "util/text.hpp"

namespace collinfo::inline runtime {
namespace {

namespace fs = std::filesystem;

// A pipe or a device gets only the final report. Writing above the limit would raise SIGXFSZ.
bool can_be_kept_current(const std::string& path) {
  std::error_code ignored;
  const fs::file_status status = fs::symlink_status(path, ignored);
  rlimit limit{};
  return (!fs::exists(status) || fs::is_regular_file(status)) &&
         getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur >= 2 * max_file_bytes;
}

// Those of runs that did not finish. Younger ones may be a running job's, which on NFS would get
// SIGBUS for their removal.
void remove_old_parts(const fs::path& folder) {
  std::error_code ignored;
  if (!fs::is_directory(fs::symlink_status(folder, ignored))) return;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    const auto age = fs::file_time_type::clock::now() - entry.last_write_time(ignored);
    if (!ignored && entry.path().filename().string().starts_with("run-") &&
        age > std::chrono::days(30)) {
      fs::remove(entry.path(), ignored);
    }
  }
}

// Up the tree, so that no rank holds more than two merged reports.
Report add_up(const JobTree& tree, Report report) {
  for (const int child : tree.children) {
    const Report theirs = parse_report("a peer's report", tree.receive<std::string>(child));
    report.insert(report.end(), theirs.begin(), theirs.end());
    report = merged(std::move(report));
  }
  if (tree.rank == 0) return report;
  const std::string sent = format_report(report);
  tree.send(tree.parent, sent.data(), sent.size());
  return {};
}

}  // namespace

std::string per_process_path(const std::string& path) {
  return fmt::format("{}.{}.{}", path, host_name(), getpid());
}

ReportWriter::ReportWriter(CallStats& stats, MPI_Comm world, std::string path)
    : stats_(stats), world_(world), path_(std::move(path)) {
  int rank = 0;
  int ranks = 1;
  if (world != MPI_COMM_NULL) {
    check(PMPI(Comm_rank)(world, &rank));
    check(PMPI(Comm_size)(world, &ranks));
  }
  const fs::path folder = fs::path(path_).parent_path();
  const std::string parts_folder = fmt::format(".{}.parts", fs::path(path_).filename().string());
  const auto parts_of = [&](std::uint64_t id) {
    return fmt::format("{}/run-{:x}", parts_folder, id);
  };
  std::uint64_t run = 0;  // 0 if there are no files
  if (rank == 0) info_ = {false, library_title(), read_library_settings_now(), "", ranks};
  if (rank == 0 && can_be_kept_current(path_)) {
    try {
      remove_old_parts(folder / parts_folder);
      const std::uint64_t id = hash_numbers(node_id(), getpid(), now_nanoseconds()) | 1U;
      info_.parts = parts_of(id);
      write_text_file(path_, format_report({}, info_));
      run = id;
    } catch (const std::exception&) {
      // The final report will say so, if it fails too.
    }
  }
  if (world != MPI_COMM_NULL) check(PMPI(Bcast)(&run, 1, MPI_UINT64_T, 0, world));
  stats.start(run == 0 ? "" : fmt::format("{}.{}", (folder / parts_of(run)).string(), rank));
}

void ReportWriter::write(Report report) {
  finish_sites(report);
  info_.complete = true;
  info_.parts.clear();
  const std::string contents = format_report(report, info_);
  try {
    write_text_file(path_, contents);
  } catch (const std::exception& error) {
    // The run cannot be repeated, so its report goes to standard error.
    print_message(fmt::format("error: {}; the report follows\n{}", error.what(), contents));
  }
}

void ReportWriter::write_for_job(GlobalClock& clock,
                                 const std::optional<LearningTotals>& learning) noexcept {
  try {
    const JobTree tree(world_);
    clock.synchronize();
    Report report = add_up(tree, report_with_samples(tree, stats_, clock));
    if (tree.rank == 0) {
      if (info_.settings && info_.settings->variables != read_library_settings_now().variables) {
        info_.settings->problem = "the program changed the MPI library's variables as it ran";
      }
      info_.learning = learning;
      write(std::move(report));
    }
    check(PMPI(Barrier)(world_));
    stats_.drop_file();
  } catch (...) {
    print_message("error: the report could not be collected");
    abort_job(2);
  }
}

void ReportWriter::write_for_rank() noexcept {
  try {
    stats_.final_scale();
    write(report_of(stats_.record()));
    stats_.drop_file();
  } catch (...) {
    print_message("error: the report could not be written");
  }
}

}  // namespace collinfo::inline runtime
