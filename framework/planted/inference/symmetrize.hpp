#pragma once

#include "planted/plugin/problem.hpp"
#include "planted/plugin/result.hpp"

namespace planted {

/// Whether relabelling one connected component alone changes nothing, so that no data relate the
/// labels of different components.
bool components_are_independent(const Problem& problem);

/// Puts the symmetry back into marginals that were found with it broken. For a declared symmetry
/// they stay aligned, but become uniform outside the largest component. For a plain graph they
/// are averaged over the graph's group, as the true ones are. It is safe to apply twice.
void symmetrize(const Problem& problem, Result& result);

}  // namespace planted
