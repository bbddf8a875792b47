#pragma once

#include <vector>

#include "runtime/datatypes/block_pattern.hpp"
#include "runtime/datatypes/call_args.hpp"
#include "runtime/datatypes/packing.hpp"
#include "runtime/datatypes/workspace.hpp"
#include "runtime/native/gpu_detect.hpp"

namespace collinfo::inline runtime {

// One of the caller's buffers, as the packed stream that schedules address. Whether it needs
// packing is local to this rank, and changes nothing on the wire.
class Operand {
 public:
  // No buffer: the argument is not significant here.
  Operand() = default;

  // The constructors throw MpiError for an invalid argument.
  Operand(const void* buffer, Count count, const Datatype& type)
      : buffer_(buffer),
        count_(count),
        type_(type),
        bytes_(count * type.size),
        start_(displaced(buffer, type.true_lb)),
        contiguous_(bytes_ == 0 || type.is_packed(count)) {
    if (bytes_ > 0) require_address(buffer, buffer, type);
  }

  // Blocks with counts and displacements, and with types if the argument has a list of them. Those
  // whose peer is no_rank count as empty. Fills `layout`, which must outlive the operand.
  Operand(const BufferArg& arg, Count blocks, std::span<const Rank> peers, Datatypes& types,
          MPI_Comm comm, BlockLayout& layout);

  Count bytes() const { return bytes_; }
  std::byte* start() const { return start_; }

  bool may_be_gpu(GpuMemoryTest& test, MPI_Comm comm) const;
  // For such a buffer. It then needs packing, which only the MPI library may do.
  void stage();
  bool is_staged() const { return staged_; }

  // Whether the same counts and type handle will always mean this buffer's own bytes.
  bool is_predefined_contiguous() const {
    return contiguous_ && (!layout_ || arg_->types.is_null()) &&
           (!type_.handle || type_.predefined);
  }

  // Only if is_predefined_contiguous. `kept` is a lasting copy of its layout.
  BlockPattern pattern(const BlockLayout& kept) const {
    if (!layout_ || count_ == 0) return {};
    const Count start = bytes_ == 0 ? 0 : start_ - displaced(buffer_, 0);
    return {&kept, peers_, type_.size, type_.extent, start};
  }

  // Whether an algorithm cannot work in the caller's own memory. `any_layout` is the algorithm's.
  bool needs_packing(bool any_layout) const {
    return !contiguous_ || (!any_layout && layout_ && !layout_->positions.empty());
  }

  struct Piece {
    std::byte* buffer;
    Count count;
    Datatype type;
    Count offset = 0;  // in the stream
  };

  // Appends the pieces that are not empty. They do not refer to the call's arrays.
  void list_pieces(MPI_Comm comm, std::vector<Piece>& pieces) const;

 private:
  // Only a derived type or a displacement is valid with MPI_BOTTOM. A block may then start at
  // the address that MPI_IN_PLACE has.
  static void require_address(const void* buffer, const void* block, const Datatype& type) {
    if (buffer == MPI_IN_PLACE || (!block && type.predefined)) throw MpiError{MPI_ERR_BUFFER};
  }

  // With a type for each block, displacements are in bytes.
  std::byte* block_address(Count index) const {
    return displaced(buffer_,
                     arg_->displacements[index] * (arg_->types.is_null() ? type_.extent : 1));
  }

  const void* buffer_ = nullptr;
  Count count_ = 0;
  Datatype type_;
  Count bytes_ = 0;
  std::byte* start_ = nullptr;
  bool contiguous_ = true;
  bool staged_ = false;
  const BufferArg* arg_ = nullptr;
  Datatypes* types_ = nullptr;
  BlockLayout* layout_ = nullptr;
  std::span<const Rank> peers_;
};

}  // namespace collinfo::inline runtime
