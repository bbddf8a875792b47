#include "util/files.hpp"

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>

#include "util/input_error.hpp"

namespace collinfo::inline util {
namespace {

namespace fs = std::filesystem;

struct Closer {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, Closer>;

[[noreturn]] void fail(const std::string& path, std::string_view action) {
  throw InputError("{}: cannot {}: {}", path, action, std::strerror(errno));
}

// Renaming onto /dev/stdout, a pipe or a link would replace it.
bool is_replaceable(const std::string& path) {
  std::error_code ignored;
  const fs::file_status status = fs::symlink_status(path, ignored);
  return !fs::exists(status) || fs::is_regular_file(status);
}

// A write beyond the limit on file sizes would end the process with SIGXFSZ.
bool is_within_limit(std::FILE* file, std::size_t bytes) {
  struct stat status {};
  rlimit limit{};
  if (fstat(fileno(file), &status) != 0 || getrlimit(RLIMIT_FSIZE, &limit) != 0) return false;
  errno = EFBIG;
  return !S_ISREG(status.st_mode) || bytes <= limit.rlim_cur;
}

// NFS reports a full disk only at the sync.
bool take_place(std::FILE* file, const std::string& temporary, const std::string& path) {
  struct stat old {};
  if (stat(path.c_str(), &old) == 0) fchmod(fileno(file), old.st_mode & 0777);
  return (fsync(fileno(file)) == 0 || errno == EINVAL) &&
         std::rename(temporary.c_str(), path.c_str()) == 0;
}

}  // namespace

std::string read_text_file(const std::string& path, Count limit) {
  const File file(std::fopen(path.c_str(), "rbe"));
  if (!file) fail(path, "read");
  std::string contents;
  if (struct stat status{}; fstat(fileno(file.get()), &status) == 0) {
    contents.reserve(std::min<Count>(status.st_size, limit));
  }
  std::array<char, 4096> chunk;  // a thread with a small stack may read the rules
  while (const std::size_t length = std::fread(chunk.data(), 1, chunk.size(), file.get())) {
    contents.append(chunk.data(), length);
    if (static_cast<Count>(contents.size()) > limit) {
      throw InputError("{}: larger than the limit of {} MiB", path, limit >> 20);
    }
  }
  if (std::ferror(file.get()) != 0) fail(path, "read");
  if (contents.find('\0') != std::string::npos) {
    throw InputError("{}: not UTF-8 text (it has zero bytes, as UTF-16 does); save it as UTF-8",
                     path);
  }
  return contents;
}

void write_text_file(const std::string& path, std::string_view contents) {
  const bool replace = is_replaceable(path);
  const std::string temporary = replace ? fmt::format("{}.{}.tmp", path, getpid()) : path;
  const File file(std::fopen(temporary.c_str(), replace ? "wbxe" : "wbe"));
  if (!file) fail(path, "write");
  if (is_within_limit(file.get(), contents.size()) &&
      std::fwrite(contents.data(), 1, contents.size(), file.get()) == contents.size() &&
      std::fflush(file.get()) == 0 && (!replace || take_place(file.get(), temporary, path))) {
    return;
  }
  const int cause = errno;
  if (replace) std::remove(temporary.c_str());
  errno = cause;
  fail(path, "write");
}

std::vector<std::string> paths_in(std::string_view list) {
  std::vector<std::string> paths;
  for (std::size_t start = 0, end = 0; start < list.size(); start = end + 1) {
    end = std::min(list.find(':', start), list.size());
    if (end > start) paths.emplace_back(list.substr(start, end - start));
  }
  return paths;
}

void require_writable(const std::string& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) throw InputError("{}: is a folder, not a file", path);
  const bool needs_folder = is_replaceable(path) || !fs::exists(path, ignored);
  const fs::path target = needs_folder ? fs::absolute(path).parent_path() / "." : fs::path(path);
  if (access(target.c_str(), W_OK) != 0) fail(path, "write");
}

}  // namespace collinfo::inline util
