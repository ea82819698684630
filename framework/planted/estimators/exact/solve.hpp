#pragma once

#include "planted/estimators/exact/plan.hpp"

namespace planted::exact {

/// Carries out a plan that was made for this problem and this run. Throws InputError if no
/// state is possible.
Result solve(const Problem& problem, const Run& run, const Plan& plan);

}  // namespace planted::exact
