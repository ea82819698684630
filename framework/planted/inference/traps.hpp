#pragma once

// Chains that agree prove nothing about a variable that none of them can move.

#include <span>

#include "planted/inference/verdict.hpp"

namespace planted {

/// A complaint if a watched variable never moved, and only tight bonds held it: changing it, with
/// whatever they drag along, gives a state of similar weight. Otherwise empty.
std::string complaint_about_traps(const Problem& problem, Batches batches,
                                  std::span<const Variable> sites, const ChainSummary& summary);

}  // namespace planted
