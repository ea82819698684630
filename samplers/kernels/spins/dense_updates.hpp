#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "planted/graph/matrix.hpp"
#include "samplers/kernels/spins/noise.hpp"

namespace planted::kernels {

/// A sweep decides on this many consecutive sites before it updates the other sites' pulls.
inline constexpr std::size_t dense_block = 64;

/// What chains share in a block. A flip costs gain × spin × (scale × pull + field).
struct DenseBlock {
  const float* couplings;  ///< a row of dense_block for each site: J within the block
  const float* fields;
  std::uint64_t free;  ///< the sites that may flip
  float scale;
  float tie;
};

/// One chain's part of a block.
struct BlockChain {
  const float* pulls;  ///< Σ_j J_ij s_j, as it was before the block
  const float* spins;  ///< ±1
  float gain;
  std::uint64_t flips;  ///< the result
};

/// Rows of the matrix to add to one chain's pulls, each times its site's spin.
struct RowSum {
  float* pulls;
  const float* spins;
  std::uint64_t rows;  ///< a bit for each, counted from the first row of the call
};

struct DenseUpdates {
  /// Goes through the sites of a block in turn, and finds those that flip in each chain.
  void (*decide)(const DenseBlock&, std::span<BlockChain>, Noise&);

  /// Adds factor × each sum, in one pass over the matrix for all of them.
  void (*add_rows)(const SymmetricMatrix&, Variable first_row, float factor,
                   std::span<const RowSum>);

  /// In double precision, over a multiple of dense_block entries.
  double (*dot)(const float*, const float*, std::size_t);
};

/// Nothing on a processor without vectors.
std::optional<DenseUpdates> dense_updates();

}  // namespace planted::kernels
