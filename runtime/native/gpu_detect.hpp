#pragma once

#include "runtime/native/program_memory.hpp"
#include "util/count.hpp"

// Whether a buffer might be GPU memory, which the CPU cannot read. All of these are local facts.
namespace collinfo::inline runtime {

// As the library, or the variable that turns its support on, says. Not every library tells.
bool mpi_declares_gpus();
bool node_has_cuda_or_rocm();
// Any GPU, even one that only drives a display.
bool node_has_gpu();

// Whether the process has loaded a GPU runtime by now, other than one that finds no GPU. It takes a
// few nanoseconds unless a library has been loaded since the last call.
bool has_gpu_runtime() noexcept;

// Tells the buffers of one call apart. It looks for a runtime at most once.
class GpuMemoryTest {
 public:
  // For the buffer of so many bytes that starts there.
  bool may_be_gpu(const void* start, Count bytes) noexcept {
    return bytes > 0 && !is_program_memory(start) && ask(start, bytes);
  }

 private:
  bool ask(const void* start, Count bytes) noexcept;

  bool has_looked_ = false;
};

}  // namespace collinfo::inline runtime
