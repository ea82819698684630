#pragma once

#include <numeric>
#include <span>

namespace planted {

inline double dot(std::span<const double> x, std::span<const double> y) {
  return std::inner_product(x.begin(), x.end(), y.begin(), 0.0);
}

}  // namespace planted
