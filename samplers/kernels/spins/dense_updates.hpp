#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "planted/graph/matrix.hpp"

namespace planted::kernels {

/// A sweep decides on this many consecutive sites before it updates the other sites' pulls.
inline constexpr std::size_t dense_block = 64;

/// One chain's view of a block. Each array is aligned and has dense_block entries.
struct BlockDecision {
  const float* couplings;  ///< a row of dense_block for each site: J within the block
  const float* fields;
  const float* pulls;  ///< Σ_j J_ij s_j, as it was before the block
  const float* spins;  ///< ±1
  const float* thresholds;
  std::uint64_t free;  ///< the sites that may flip
  float scale;         ///< a flip costs gain × spin × (scale × pull + field)
  float gain;
  float tie;
};

/// Rows of the matrix to add to one chain's pulls, each times its site's spin.
struct RowSum {
  float* pulls;
  const float* spins;
  std::uint64_t rows;  ///< a bit for each, counted from the first row of the call
};

struct DenseUpdates {
  /// Updates the sites of a block in turn, and returns those that flip.
  std::uint64_t (*decide)(const BlockDecision&);

  /// Adds factor × each sum, in one pass over the matrix for all of them.
  void (*add_rows)(const SymmetricMatrix&, Variable first_row, float factor,
                   std::span<const RowSum>);

  /// In double precision, over a multiple of dense_block entries.
  double (*dot)(const float*, const float*, std::size_t);
};

/// Nothing on a processor without vectors.
std::optional<DenseUpdates> dense_updates();

}  // namespace planted::kernels
