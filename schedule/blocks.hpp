#pragma once

#include <algorithm>
#include <span>

#include "schedule/span.hpp"

namespace collinfo::inline schedule {

// How a buffer divides into consecutive blocks. Refers to its arrays and does not own them.
class Blocks {
 public:
  Blocks() = default;

  static Blocks equal(Count blocks, Count each) { return {blocks, each, 0}; }

  // As even as possible; the longer blocks come first.
  static Blocks split(Count blocks, Count total) {
    return {blocks, total / blocks, total % blocks};
  }

  // `offsets` are running sums from 0, one more than there are blocks. With `positions`, block i
  // lies at positions[i] and not at offsets[i], and may be addressed only by itself.
  static Blocks listed(std::span<const Count> offsets, const Count* positions = nullptr) {
    Blocks blocks(static_cast<Count>(offsets.size()) - 1, 0, 0);
    blocks.offsets_ = offsets.data();
    blocks.positions_ = positions;
    return blocks;
  }

  Count size() const { return size_; }
  Count total() const { return offset(size_); }
  Count length(Count block) const { return length(block, block + 1); }
  Count length(Count first, Count end) const { return offset(end) - offset(first); }

  // Of `blocks` blocks from `first` on, where block 0 follows the last.
  Count circular_length(Count first, Count blocks) const {
    const Count end = first + blocks;
    return end <= size_ ? length(first, end) : length(first, size_) + offset(end - size_);
  }

  Count longest() const {
    Count longest = 0;
    for (Count block = 0; block < size_; ++block) longest = std::max(longest, length(block));
    return longest;
  }

  // The offset of `block` if the blocks were packed in order.
  Count offset(Count block) const {
    return offsets_ ? offsets_[block] : block * each_ + std::min(block, longer_);
  }

  Span of(Span whole, Count block) const {
    if (!offsets_) return whole.sub(offset(block), length(block));
    return whole.sub((positions_ ? positions_ : offsets_)[block], length(block));
  }

  // Blocks [first, end) of a packed buffer.
  Span of(Span whole, Count first, Count end) const {
    return whole.sub(offset(first), length(first, end));
  }

  // The same lengths with no gaps, for a copy in scratch.
  Blocks packed() const {
    Blocks blocks = *this;
    blocks.positions_ = nullptr;
    return blocks;
  }

 private:
  Blocks(Count size, Count each, Count longer) : size_(size), each_(each), longer_(longer) {}

  Count size_ = 0;
  Count each_ = 0;
  Count longer_ = 0;
  const Count* offsets_ = nullptr;
  const Count* positions_ = nullptr;
};

}  // namespace collinfo::inline schedule
