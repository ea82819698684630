#pragma once

#include <cstddef>

namespace planted {

/// What merging met.
struct MergeCounts {
  std::size_t repeats = 0;    ///< entries that were added to another
  std::size_t both_ways = 0;  ///< pairs that were averaged
  std::size_t unequal = 0;    ///< of those
  std::size_t opposed = 0;    ///< of those, by their signs
  std::size_t zeros = 0;      ///< pairs that were dropped

  MergeCounts& operator+=(const MergeCounts& other);
};

}  // namespace planted
