#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "planted/io/repeats.hpp"

namespace planted {

inline Variable low_end(const Entry& entry) { return std::min(entry.row, entry.column); }
inline Variable high_end(const Entry& entry) { return std::max(entry.row, entry.column); }

/// Sorts entries into a matrix's rows in linear time. Entries are dealt into blocks of nodes, so
/// that all further work on a block stays in cache, and blocks go to different threads.
class EntryBlocks {
 public:
  /// Throws InputError for an index of n or more, or a value that is not finite.
  EntryBlocks(std::size_t n, EntryPieces pieces);

  /// Shows `merge` each block, sorted by low and then high end, with equal pairs in the order
  /// given. It returns how many entries to keep at the block's front, each with row < column.
  void reduce(const std::function<std::size_t(std::span<Entry>)>& merge);

  /// The kept entries and their mirror images.
  [[nodiscard]] SymmetricMatrix::Rows mirrored_rows() const;

 private:
  struct Dealt {
    /// Not a Buffer, which would spend a pass on zeroing it.
    std::unique_ptr<Entry, void (*)(void*)> memory{nullptr, free_buffer};
    std::vector<std::span<Entry>> blocks;
  };

  template <class Node>
  Dealt deal(std::span<const std::span<Entry>> pieces, Node node) const;

  std::size_t n_;
  int block_bits_ = 0;  ///< a block has 2^block_bits_ nodes
  Dealt by_low_end_;
};

}  // namespace planted
