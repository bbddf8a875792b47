#include "runtime/native/gpu_detect.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <utility>

#include "runtime/native/loaded_objects.hpp"
#include "runtime/native/symbols.hpp"
#include "runtime/shm/single_copy.hpp"

namespace collinfo::inline runtime {
namespace {

struct GpuRuntime {
  std::string_view library;  // the start of its file's name
  const char* device;
  const char* start;  // a function that, given 0, fails if there is no GPU
};

// CUDA's driver is first. UCX's modules are what makes many an MPI library GPU-aware without its
// saying so.
constexpr std::array<GpuRuntime, 8> gpu_runtimes = {{
    {"libcuda.so", "/dev/nvidiactl", "cuInit"},
    {"libcudart", "/dev/nvidiactl", "cudaFree"},
    {"libuct_cuda", "/dev/nvidiactl", "cuInit"},
    {"libamdhip64", "/dev/kfd", "hsa_init"},
    {"libhsa-runtime64", "/dev/kfd", "hsa_init"},
    {"libuct_rocm", "/dev/kfd", "hsa_init"},
    {"libze_loader", "/dev/dri/renderD128", "zeInit"},
    {"libuct_ze", "/dev/dri/renderD128", "zeInit"},
}};

using CudaPointerQuery = int (*)(unsigned count, const int* attributes, void** values,
                                 const void* address);

// What the process has loaded. None of them ever changes back.
std::atomic<bool> found_runtime = false;
std::atomic<bool> found_other_than_cuda = false;
std::atomic<CudaPointerQuery> cuda_pointer_query = nullptr;

bool exists(const char* path) { return access(path, F_OK) == 0; }

// Some distributions link their MPI libraries to a runtime, so being loaded is not enough. Nor is a
// missing device file, since systems differ in its name.
bool finds_no_gpu(const GpuRuntime& runtime) {
  static std::array<std::atomic<bool>, gpu_runtimes.size()> failed;
  std::atomic<bool>& has_failed = failed[&runtime - gpu_runtimes.data()];
  if (has_failed || exists(runtime.device)) return has_failed;
  const auto start = reinterpret_cast<int (*)(void*)>(find_symbol(runtime.start));
  return has_failed = start && start(nullptr) != 0;
}

// The driver stays loaded, even if the program closes it.
void keep_cuda_driver(const std::string& path) {
  void* driver = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (driver) {
    cuda_pointer_query =
        reinterpret_cast<CudaPointerQuery>(dlsym(driver, "cuPointerGetAttributes"));
  }
  dlerror();  // the application must not see our failed look-ups
}

void scan_for_gpu_runtimes() {
  for (const std::string& path : loaded_libraries()) {
    const std::string_view file = std::string_view(path).substr(path.rfind('/') + 1);
    for (const GpuRuntime& runtime : gpu_runtimes) {
      if (!file.starts_with(runtime.library)) continue;
      const GpuRuntime& driver = gpu_runtimes.front();
      const bool is_cuda = std::string_view(runtime.device) == driver.device;
      const bool is_known = is_cuda ? found_runtime : found_other_than_cuda;
      if (!is_known && finds_no_gpu(runtime)) continue;
      if (!is_cuda) found_other_than_cuda = true;
      if (&runtime == &driver && !cuda_pointer_query) keep_cuda_driver(path);
      found_runtime = true;
    }
  }
}

// It refuses a device's memory even where the CPU could map it. False too if it may not be asked.
bool kernel_can_read(const void* address) {
  std::byte copy{};
  return read_from_process(getpid(), &copy, static_cast<const std::byte*>(address), 1);
}

// Empty if CUDA's driver cannot tell. This needs no context, and makes none.
std::optional<bool> cuda_says_gpu(const void* address) {
  const CudaPointerQuery query = cuda_pointer_query;
  if (!query || found_other_than_cuda) return {};
  // From cuda.h: CU_POINTER_ATTRIBUTE_MEMORY_TYPE, _IS_MANAGED and _BUFFER_ID.
  constexpr std::array attributes = {2, 8, 7};
  constexpr int not_initialized = 3;
  constexpr unsigned pinned = 1;
  unsigned type = 0;
  unsigned is_managed = 0;
  std::uint64_t allocation = 0;  // never used twice
  std::array<void*, 3> values = {&type, &is_managed, &allocation};
  const int code = query(attributes.size(), attributes.data(), values.data(), address);
  if (code != 0 && code != not_initialized) return {};
  if (type != pinned || is_managed != 0) return type != 0 || is_managed != 0;
  // Single copy needs the kernel, which may refuse memory that the driver has mapped.
  static std::array<std::atomic<std::uint64_t>, 64> readable;
  std::atomic<std::uint64_t>& known = readable[allocation % readable.size()];
  if (allocation != 0 && known == allocation) return false;
  if (!kernel_can_read(address)) return true;
  known = allocation;
  return false;
}

bool is_set(const char* variable) {
  const char* value = std::getenv(variable);
  return value && *value != '\0' && std::string_view(value) != "0";
}

bool query_says_yes(const char* name) {
  const auto query = reinterpret_cast<int (*)()>(find_symbol(name));
  return query && query() != 0;
}

}  // namespace

bool mpi_declares_gpus() {
  constexpr std::array variables = {"MPICH_GPU_SUPPORT_ENABLED",
                                    "I_MPI_OFFLOAD",
                                    "MV2_USE_CUDA",
                                    "MV2_USE_ROCM",
                                    "MVP_ENABLE_GPU",
                                    "PSM2_CUDA",
                                    "PSM3_CUDA",
                                    "PSP_CUDA"};
  constexpr std::array queries = {"MPIX_Query_cuda_support", "MPIX_Query_rocm_support",
                                  "MPIX_Query_hip_support", "MPIX_Query_ze_support"};
  static const bool declares =
      std::ranges::any_of(variables, is_set) || std::ranges::any_of(queries, query_says_yes);
  return declares;
}

// The last two are those of WSL and of NVIDIA's Tegra.
bool node_has_cuda_or_rocm() {
  constexpr std::array devices = {"/dev/nvidiactl", "/dev/kfd", "/dev/dxg", "/dev/nvmap"};
  static const bool has = std::ranges::any_of(devices, exists);
  return has;
}

bool node_has_gpu() {
  static const bool has =
      node_has_cuda_or_rocm() || std::ranges::any_of(gpu_runtimes, exists, &GpuRuntime::device);
  return has;
}

bool has_gpu_runtime() noexcept {
  static std::atomic<std::size_t> loaded_at_last_scan = 0;
  if (found_other_than_cuda && found_runtime) return true;
  const std::size_t loaded = objects_ever_loaded();
  if (loaded == loaded_at_last_scan) return found_runtime;
  try {
    scan_for_gpu_runtimes();
  } catch (const std::bad_alloc&) {
    found_runtime = found_other_than_cuda = true;
  }
  loaded_at_last_scan = loaded;
  return found_runtime;
}

bool GpuMemoryTest::ask(const void* start, Count bytes) noexcept {
  if (!(std::exchange(has_looked_, true) ? found_runtime.load() : has_gpu_runtime())) return false;
  if (const std::optional<bool> answer = cuda_says_gpu(start)) return *answer;
  // A shorter buffer is copied in less time than the kernel takes to answer.
  constexpr Count worth_asking_bytes = 4 << 10;
  return bytes < worth_asking_bytes || !kernel_can_read(start);
}

}  // namespace collinfo::inline runtime
