#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>

namespace planted::kernels {

/// The fewest lanes of a StateBlock that hold this many chains: 1, or a power of two from 8.
constexpr std::size_t lanes_for(std::size_t chains) {
  return chains == 1 ? 1 : std::max<std::size_t>(8, std::bit_ceil(chains));
}

}  // namespace planted::kernels
