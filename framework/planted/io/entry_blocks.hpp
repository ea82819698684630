#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "planted/io/repeats.hpp"

namespace planted {

/// An entry with its ends in order, which remembers the direction in which it was given.
struct PairEntry {
  Variable low;
  std::uint32_t high_and_direction;
  double value;

  [[nodiscard]] Variable high() const { return high_and_direction >> 1; }
  [[nodiscard]] bool reversed() const { return (high_and_direction & 1) != 0; }
};

/// Sorts entries into a matrix's rows in linear time. Entries are dealt into blocks of nodes, so
/// that all further work on a block stays in cache, and blocks go to different threads.
class EntryBlocks {
 public:
  /// Throws InputError for an index of n or more, or a value that is not finite.
  EntryBlocks(std::size_t n, EntryPieces pieces);

  /// Gives `merge` each block's entries, sorted by low and then high end, with equal pairs in the
  /// order given. It writes those to keep, none on the diagonal, to `kept`, which may be the same
  /// memory, and returns their number.
  void reduce(const std::function<std::size_t(std::span<const PairEntry>, PairEntry* kept)>& merge);

  /// The kept entries and their mirror images.
  [[nodiscard]] SymmetricMatrix::Rows mirrored_rows() const;

 private:
  [[nodiscard]] std::size_t block_count() const { return ((n_ - 1) >> block_bits_) + 1; }

  std::size_t n_;
  int block_bits_ = 0;  ///< a block has 2^block_bits_ nodes
  /// Not a Buffer, which would spend a pass on zeroing it.
  std::unique_ptr<PairEntry, void (*)(void*)> memory_{nullptr, free_buffer};
  std::vector<std::span<PairEntry>> blocks_;  ///< by low end
};

}  // namespace planted
