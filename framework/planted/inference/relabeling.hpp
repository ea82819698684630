#pragma once

#include <span>
#include <vector>

#include "planted/graph/types.hpp"

namespace planted {

/// State a becomes relabeling[a].
using Relabeling = std::vector<State>;

/// Finds the member of the group that maximises Σ_a gain[a × states + relabeling[a]], and returns
/// that sum. It costs O(states³) at most.
double best_relabeling(Symmetry symmetry, int states, std::span<const double> gain,
                       Relabeling& relabeling);

}  // namespace planted
