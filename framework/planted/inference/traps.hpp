#pragma once

// Chains that agree prove nothing about states that none of them can reach. Each check gives a
// complaint if it finds such states with a fair weight, and otherwise an empty string.

#include "planted/inference/tight_blocks.hpp"
#include "planted/inference/verdict.hpp"

namespace planted {

/// Tries exchanging two labels everywhere.
std::string complaint_about_images(const Problem& problem, Batches batches);

/// Sums each block exactly, given what surrounds it in several chains, and looks for a likely state
/// that `marginals`, the chains' average, hardly has.
std::string complaint_about_blocks(const SharedRun& run, Batches batches,
                                   std::span<const TightBlock> blocks, const Marginals& marginals);

}  // namespace planted
