#pragma once

#include "planted/estimators/exact/plan.hpp"

namespace planted::exact {

/// Carries out a plan that was made for this problem and these options. Throws InputError if no
/// state is possible.
Result solve(const Problem& problem, const Options& options, const Plan& plan);

}  // namespace planted::exact
