#pragma once

// What a sweep measured, by point, method and instance.

#include <map>
#include <string>
#include <vector>

#include "apps/report/figure.hpp"
#include "planted/core/statistics.hpp"
#include "planted/plugin/parameters.hpp"

namespace planted::assignments {

/// One run's numbers by name. "overlap" and "converged" are always there; "mse" and "energy" may
/// be.
using Readings = std::map<std::string, double>;

struct Point {
  Parameters parameters;
  std::vector<std::vector<Readings>> runs;  ///< by method, then instance

  /// Over the instances that have this reading.
  [[nodiscard]] std::vector<double> values(const std::string& name, std::size_t method = 0) const;
  [[nodiscard]] Moments moments(const std::string& name, std::size_t method = 0) const;

  /// The first method's overlap less the second's, instance by instance.
  [[nodiscard]] Moments lead(std::size_t first, std::size_t second) const;
};

/// One reading against one parameter, which ascends.
struct Curve {
  std::vector<double> x;
  std::vector<Moments> y;

  /// Means and standard errors, times `factor`.
  [[nodiscard]] report::Series series(report::Series::Style style, std::string label, int color,
                                      double factor = 1) const;
};

/// The points of a sweep at one size, in ascending order of the parameter that varies.
struct Scan {
  double n = 0;
  std::vector<double> x;
  std::vector<Point> points;

  [[nodiscard]] Curve curve(const std::string& name, std::size_t method = 0) const;
};

/// One scan per size, the smallest first.
std::vector<Scan> by_size(const std::vector<Point>& points, const std::string& varied);

Moments moments_of(const std::vector<double>& values);

/// At most `wanted` evenly spread indices below `count`, the first and last among them.
std::vector<std::size_t> spread(std::size_t count, std::size_t wanted);

}  // namespace planted::assignments
