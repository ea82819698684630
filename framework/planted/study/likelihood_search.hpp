#pragma once

#include <functional>
#include <vector>

#include "planted/plugin/parameters.hpp"

namespace planted {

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
    Parameter::Range range, const std::function<LikelihoodPoint(double)>& likelihood,
    const SearchOptions& options);

}  // namespace planted
