#include "runtime/native/program_memory.hpp"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <optional>

#include "runtime/native/loaded_objects.hpp"

namespace collinfo::inline runtime {
namespace {

struct AddressRange {
  bool contains(std::uintptr_t address) const { return address >= begin && address < end; }

  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;
};

std::uintptr_t end_of_heap() { return reinterpret_cast<std::uintptr_t>(sbrk(0)); }

std::uintptr_t start_of_heap() {
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    if (line.ends_with(" [heap]")) return std::stoull(line, nullptr, 16);
  }
  return end_of_heap();
}

AddressRange program_variables() {
  const LoadedObject program = loaded_objects().front();
  AddressRange last;
  for (const auto& segment : program.segments) {
    const std::uintptr_t begin = program.base + segment.p_vaddr;
    if (segment.p_type == PT_LOAD) last = {begin, begin + segment.p_memsz};
  }
  return last;
}

AddressRange own_stack() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
  void* lowest = nullptr;
  std::size_t bytes = 0;
  pthread_attr_getstack(&attributes, &lowest, &bytes);
  pthread_attr_destroy(&attributes);
  // An unlimited stack reaches down to the next mapping, and later ones may come between.
  constexpr std::size_t most_bytes = 64 << 20;
  const std::uintptr_t end = reinterpret_cast<std::uintptr_t>(lowest) + bytes;
  return {end - std::min(bytes, most_bytes), end};
}

}  // namespace

bool is_program_memory(const void* address) noexcept {
  const auto number = reinterpret_cast<std::uintptr_t>(address);
  try {
    static const std::pair fixed(start_of_heap(), program_variables());
    if (AddressRange{fixed.first, end_of_heap()}.contains(number)) return true;
    if (fixed.second.contains(number)) return true;
  } catch (const std::exception&) {
    return false;
  }
  [[gnu::tls_model("initial-exec")]] static thread_local std::optional<AddressRange> stack;
  if (!stack) stack = own_stack();
  return stack->contains(number);
}

}  // namespace collinfo::inline runtime
