#pragma once

namespace collinfo::inline runtime {

// Whether the address is in the heap that brk grows, the program's variables, or the calling
// thread's stack. Nothing else gets mapped there, so it is host memory. It takes a few nanoseconds.
bool is_program_memory(const void* address) noexcept;

}  // namespace collinfo::inline runtime
