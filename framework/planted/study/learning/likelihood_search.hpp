#pragma once

#include <cmath>
#include <functional>
#include <vector>

#include "planted/plugin/parameters.hpp"

namespace planted {

/// Stretches a range over the whole line, so that equal steps mean about as much anywhere.
struct SearchAxis {
  Parameter::Range range;

  [[nodiscard]] bool bounded() const { return std::isfinite(range.high - range.low); }
  [[nodiscard]] double value(double t) const {
    if (bounded()) return range.low + ((range.high - range.low) / (1 + std::exp(-t)));
    if (std::isfinite(range.low)) return range.low + std::exp(t);
    return std::isfinite(range.high) ? range.high - std::exp(t) : std::sinh(t);
  }
  [[nodiscard]] double position(double value) const {
    if (bounded()) return std::log((value - range.low) / (range.high - value));
    if (std::isfinite(range.low)) return std::log(value - range.low);
    return std::isfinite(range.high) ? std::log(range.high - value) : std::asinh(value);
  }
  [[nodiscard]] double reach() const { return bounded() ? 30 : 200; }
};

/// The log likelihood at one value of a parameter.
struct LikelihoodPoint {
  double value = 0;
  double log_likelihood = forbidden;
  /// Inference found no signal here. The likelihood is often constant over all such values, and
  /// gives no hint of a maximum just beyond them.
  bool uninformative = false;
};

struct SearchOptions {
  double start = 0;         ///< of equally likely values, one near this is chosen
  double tolerance = 0.02;  ///< smaller differences of log likelihood are ties
  bool thorough = true;     ///< look at the whole range even when a maximum is already in sight
};

/// Maximises a likelihood over the inside of a range, at any scale. Returns every point that it
/// tried, the best first.
std::vector<LikelihoodPoint> maximize_likelihood(
    SearchAxis axis, const std::function<LikelihoodPoint(double)>& likelihood,
    const SearchOptions& options);

/// The middles of `count` equally probable parts of a parameter's posterior, ascending. Its prior
/// is uniform over a bounded range; otherwise x/(1 + x) is.
std::vector<double> posterior_quantiles(SearchAxis axis,
                                        const std::function<LikelihoodPoint(double)>& likelihood,
                                        double likeliest, int count);

}  // namespace planted
