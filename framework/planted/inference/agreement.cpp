#include "planted/inference/agreement.hpp"

#include <algorithm>
#include <boost/math/distributions/chi_squared.hpp>
#include <cmath>

namespace planted {

double allowed_scatter(int estimates, std::size_t quantities, double false_alarm) {
  const boost::math::chi_squared scatter(estimates - 1);
  return boost::math::quantile(
      boost::math::complement(scatter, false_alarm / std::max<double>(1, quantities)));
}

double allowed_errors_among(std::size_t quantities) {
  return std::sqrt(allowed_scatter(2, quantities, five_errors));
}

double binomial_error(double one, double other, double resolution) {
  // The extra count keeps a rare event, seen by one run only, from looking significant.
  const double spread = std::max(one * (1 - one), other * (1 - other));
  return std::sqrt((spread + resolution) * resolution);
}

}  // namespace planted
