#pragma once

#include <functional>

#include "planted/core/monitor.hpp"
#include "planted/plugin/problem.hpp"
#include "planted/plugin/result.hpp"

namespace planted {

/// Gives labels to a problem, or none if it cannot.
using Labeler = std::function<Labels(const Problem&)>;

/// Where a symmetry leaves several labels equally probable, the couplings still relate them to each
/// other. Makes the estimate respect that, in the undetermined components and wherever marginals
/// tie: by a local search or, for a large frustrated component of a planted model, by `solve`.
void settle_tied_labels(const Problem& problem, const Labeler& solve, Result& result,
                        std::optional<Monitor::Clock::time_point> deadline = {});

}  // namespace planted
