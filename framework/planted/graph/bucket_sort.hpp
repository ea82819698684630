#pragma once

// The pieces of a counting sort that stays in cache and runs on several threads.

#include <algorithm>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "planted/core/memory.hpp"
#include "planted/core/parallel.hpp"

namespace planted {

/// Memory that is written before it is read. A Buffer would spend a pass on zeroing it.
template <class Item>
using Scratch = std::unique_ptr<Item[], std::integral_constant<void (*)(void*), free_buffer>>;

template <class Item>
Scratch<Item> make_scratch(std::size_t count) {
  return Scratch<Item>(static_cast<Item*>(allocate_buffer(count * sizeof(Item))));
}

/// How many of `count` parts a task takes. Each task has its own counters or spare memory, so
/// tasks are few.
constexpr std::size_t grain_for(std::size_t count) { return (count / 16) + 1; }

/// Writes at the end of a block. Blocks are too many for the processor to fetch ahead by itself.
template <class Item>
void put_in_block(Item* slot, const Item& item) {
  *slot = item;
  __builtin_prefetch(reinterpret_cast<const char*>(slot) + 64, 1);
}

/// Sorts the items of some pieces into blocks, in parallel and keeping their order.
template <class Item, class BlockOf>
class BucketSort {
 public:
  /// Counts each block's items. `check` sees an item first, and may throw.
  template <class Check>
  BucketSort(const std::vector<std::span<const Item>>& pieces, std::size_t blocks, BlockOf block_of,
             Check check)
      : pieces_(pieces),
        block_of_(block_of),
        grain_(grain_for(pieces.size())),
        next_(ceil_div(pieces.size(), grain_), std::vector<std::uint32_t>(blocks)),
        starts_(blocks + 1) {
    visit([=](const Item& item, auto* counts) {
      check(item);
      ++counts[block_of(item)];
    });
    for (std::size_t block = 0; block < blocks; ++block) {
      std::uint32_t filled = starts_[block];
      for (auto& cursors : next_) filled += std::exchange(cursors[block], filled);
      starts_[block + 1] = filled;
    }
  }

  /// Each block's first slot, and then the number of items.
  [[nodiscard]] const std::vector<std::uint32_t>& starts() const { return starts_; }

  /// Calls put(item, block, slot) for every item. Call it once.
  template <class Put>
  void distribute(Put put) {
    visit([put, block_of = block_of_](const Item item, std::uint32_t* cursors) {
      const std::size_t block = block_of(item);
      put(item, block, cursors[block]++);
    });
  }

 private:
  template <class Visit>
  void visit(const Visit& shared) {
    parallel_ranges(pieces_.size(), grain_, [&](std::size_t begin, std::size_t end) {
      const Visit own = shared;  // a copy stays in registers, whatever the loop stores
      std::uint32_t* const cursors = next_[begin / grain_].data();
      for (const auto piece : std::span(pieces_).subspan(begin, end - begin)) {
        for (const Item& item : piece) own(item, cursors);
      }
    });
  }

  const std::vector<std::span<const Item>>& pieces_;
  BlockOf block_of_;
  std::size_t grain_;
  std::vector<std::vector<std::uint32_t>> next_;  ///< per group of pieces and block
  std::vector<std::uint32_t> starts_;
};

}  // namespace planted
