#include "runtime/datatypes/operand.hpp"

namespace collinfo::inline runtime {
namespace {

// The blocks that have an offset so far are in order without gaps.
[[gnu::noinline]] void list_positions(BlockLayout& layout, Count blocks) {
  layout.positions.assign(blocks, 0);
  for (Count index = 0; index + 1 < std::ssize(layout.offsets); ++index) {
    const Count offset = layout.offsets[index];
    if (layout.offsets[index + 1] > offset) layout.positions[index] = offset;
  }
}

}  // namespace

Operand::Operand(const BufferArg& arg, Count blocks, std::span<const Rank> peers, Datatypes& types,
                 MPI_Comm comm, BlockLayout& layout)
    : buffer_(arg.buffer),
      count_(blocks),
      arg_(&arg),
      types_(&types),
      layout_(&layout),
      peers_(peers) {
  if (blocks > 0 && (arg.counts.is_null() || arg.displacements.is_null())) {
    throw MpiError{MPI_ERR_ARG};
  }
  layout.offsets.clear();
  layout.offsets.push_back(0);
  layout.positions.clear();
  if (blocks > 0 && arg.types.is_null()) type_ = types.describe(arg.type, comm);
  const Datatype* type = &type_;
  Datatype own_type;
  Count bytes = 0;
  for (Count index = 0; index < blocks; ++index) {
    const Count count = !peers.empty() && peers[index] == no_rank ? 0 : arg.counts[index];
    if (count < 0) throw MpiError{MPI_ERR_COUNT};
    if (count > 0 && !arg.types.is_null())
      type = &(own_type = types.describe(arg.types[index], comm));
    if (count * type->size > 0) {
      const std::byte* block = block_address(index);
      require_address(arg.buffer, block, *type);
      std::byte* first = displaced(block, type->true_lb);
      if (bytes == 0) start_ = first;
      contiguous_ &= type->is_packed(count);
      const Count position = address_of(first) - address_of(start_);
      if (position != bytes && layout.positions.empty()) list_positions(layout, blocks);
      if (!layout.positions.empty()) layout.positions[index] = position;
      bytes += count * type->size;
    }
    layout.offsets.push_back(bytes);
  }
  bytes_ = bytes;
  if (!contiguous_) layout.positions.clear();
}

// Only blocks that have types of their own may lie in different allocations.
bool Operand::may_be_gpu(GpuMemoryTest& test, MPI_Comm comm) const {
  if (!layout_ || arg_->types.is_null()) return test.may_be_gpu(start_, bytes_);
  for (Count index = 0; index < count_; ++index) {
    if (layout_->offsets[index] == layout_->offsets[index + 1]) continue;
    const Count true_lb = types_->describe(arg_->types[index], comm).true_lb;
    if (test.may_be_gpu(displaced(block_address(index), true_lb), bytes_)) return true;
  }
  return false;
}

void Operand::stage() {
  staged_ = true;
  contiguous_ = false;
  if (layout_) layout_->positions.clear();
}

void Operand::list_pieces(MPI_Comm comm, std::vector<Piece>& pieces) const {
  if (bytes_ == 0) return;
  if (!layout_) return pieces.push_back({displaced(buffer_, 0), count_, type_});
  for (Count index = 0; index < count_; ++index) {
    if (layout_->offsets[index] == layout_->offsets[index + 1]) continue;
    pieces.push_back({block_address(index), arg_->counts[index],
                      arg_->types.is_null() ? type_ : types_->describe(arg_->types[index], comm),
                      layout_->offsets[index]});
  }
}

}  // namespace collinfo::inline runtime
