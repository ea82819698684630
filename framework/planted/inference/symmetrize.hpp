#pragma once

#include <vector>

#include "planted/plugin/problem.hpp"
#include "planted/plugin/result.hpp"

namespace planted {

/// For each connected component, whether it can be relabelled alone, so that no data relate its
/// labels to the rest. If the whole has a symmetry, the largest is the one that they are told
/// against. Empty if the graph has no such component.
std::vector<bool> undetermined_components(const Problem& problem);

/// Puts the symmetry back into marginals that were found with it broken: each component's are
/// averaged over what its own fields and evidence leave of it, as the true ones are. Only the
/// largest component of an aligned problem stays as it is. It is safe to apply twice.
void symmetrize(const Problem& problem, Result& result);

}  // namespace planted
