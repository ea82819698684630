#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "planted/core/random.hpp"

namespace planted::kernels {

/// What a VectorRng (vector_rng-inl.hpp) remembers between loops, for any instruction set.
struct alignas(64) VectorRngState {
  static constexpr std::size_t lanes = 8;

  /// Each lane has its own split of `rng`, so lanes start at unrelated points of the period.
  explicit VectorRngState(const Rng& rng) {
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      Rng source = rng.split(lane);
      for (auto& word : words) word[lane] = source();
    }
  }

  std::array<std::array<std::uint64_t, lanes>, 4> words;
};

}  // namespace planted::kernels
