#pragma once

#include "planted/estimators/selection/ladder.hpp"
#include "planted/estimators/selection/split.hpp"

namespace planted::selection {

/// Sums the narrow part into fields, climbs the ladder on each piece, and then gives the narrow
/// part its marginals. Nothing if those fields would be beyond the range of a double.
std::optional<Answer> solve_in_parts(const Problem& problem, const Split& parts, const Run& run);

}  // namespace planted::selection
