#pragma once

#include "planted/graph/factor_graph.hpp"

namespace planted {

/// The same distribution, with each penalty forbidden that is so large that sums with it would
/// lose the other terms to rounding. It is the same as long as some state pays none of them.
FactorGraph with_huge_penalties_forbidden(const FactorGraph& graph);

}  // namespace planted
