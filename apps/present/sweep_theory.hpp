#pragma once

// The large-n predictions that are drawn over a sweep's figures.

#include "apps/present/sweep_grid.hpp"
#include "apps/report/figure.hpp"

namespace planted::present {

/// Along the first drawn axis: the predicted curves, and the thresholds as vertical lines.
void add_theory_curves(const SweepGrid& grid, const Parameters& slice, report::Figure& overlap,
                       report::Figure& mse);

/// In the plane of the two drawn axes: the line beyond which a random start finds no signal.
std::vector<report::Series> threshold_lines(const SweepGrid& grid, const Parameters& slice);

}  // namespace planted::present
