#pragma once

// The ends and ticks of a figure's scales. They are worked out here because gnuplot refuses
// data that are empty or constant, and leaves a short logarithmic axis without ticks.

#include <span>
#include <vector>

#include "apps/report/figure.hpp"

namespace planted::report {

/// The figure's scales, each with both ends, low < high.
struct Layout {
  Scale x;
  Scale y;
  Scale color;
};

/// Throws std::logic_error if the figure's arrays do not match in length.
Layout lay_out(const Figure& figure);

/// A round distance between the ticks of a linear axis, at which their labels do not collide.
double tick_step(const Scale& scale, int pixels);

/// The borders of the cells around these centres: one more than there are centres.
std::vector<double> cell_edges(std::span<const double> centres, bool log);

}  // namespace planted::report
