#include "apps/report/figure.hpp"

#include <algorithm>
#include <cmath>

namespace planted::report {

Series histogram(std::span<const double> values, int bins, double low, double high) {
  if (!(high > low)) {
    low -= 0.5;
    high = low + 1;
  }
  bins = std::max(bins, 1);
  Series bars{.style = Series::Style::Bars, .bar_width = (high - low) / bins};
  for (int bin = 0; bin < bins; ++bin) bars.add(low + ((bin + 0.5) * bars.bar_width), 0);
  double total = 0;
  for (const double value : values) {
    if (std::isfinite(value)) ++total;
    if (value >= low && value <= high) {
      ++bars.y[std::min(static_cast<int>((value - low) / bars.bar_width), bins - 1)];
    }
  }
  for (double& height : bars.y) height /= std::max(total, 1.0) * bars.bar_width;
  return bars;
}

Series thinned(const Series& series, std::size_t max_points) {
  max_points = std::max<std::size_t>(max_points, 2);
  const auto thin = [&](const std::vector<double>& values) {
    if (values.size() <= max_points) return values;
    std::vector<double> kept(max_points);
    for (std::size_t k = 0; k < max_points; ++k) {
      kept[k] = values[k * (values.size() - 1) / (max_points - 1)];
    }
    return kept;
  };
  Series fewer = series;
  fewer.x = thin(series.x);
  fewer.y = thin(series.y);
  fewer.error = thin(series.error);
  return fewer;
}

}  // namespace planted::report
