#include "apps/assignments/scan.hpp"

#include <algorithm>

namespace planted::assignments {

std::vector<double> Point::values(const std::string& name, std::size_t method) const {
  std::vector<double> found;
  for (const Readings& readings : runs[method]) {
    if (readings.contains(name)) found.push_back(readings.at(name));
  }
  return found;
}

Moments Point::moments(const std::string& name, std::size_t method) const {
  return moments_of(values(name, method));
}

Moments Point::lead(std::size_t first, std::size_t second) const {
  Moments differences;
  for (std::size_t k = 0; k < runs[first].size(); ++k) {
    differences.add(runs[first][k].at("overlap") - runs[second][k].at("overlap"));
  }
  return differences;
}

report::Series Curve::series(report::Series::Style style, std::string label, int color,
                             double factor) const {
  report::Series series{.style = style, .label = std::move(label), .color = color};
  for (std::size_t k = 0; k < x.size(); ++k) {
    series.add(x[k], factor * y[k].mean(), factor * y[k].standard_error());
  }
  return series;
}

Curve Scan::curve(const std::string& name, std::size_t method) const {
  Curve curve{.x = x};
  for (const Point& point : points) curve.y.push_back(point.moments(name, method));
  return curve;
}

std::vector<Scan> by_size(const std::vector<Point>& points, const std::string& varied) {
  std::map<std::pair<double, double>, const Point*> ordered;
  for (const Point& point : points) {
    ordered[{point.parameters.real("n"), point.parameters.real(varied)}] = &point;
  }
  std::vector<Scan> scans;
  for (const auto& [place, point] : ordered) {
    if (scans.empty() || scans.back().n != place.first) scans.push_back({.n = place.first});
    scans.back().x.push_back(place.second);
    scans.back().points.push_back(*point);
  }
  return scans;
}

Moments moments_of(const std::vector<double>& values) {
  Moments moments;
  for (const double value : values) moments.add(value);
  return moments;
}

std::vector<std::size_t> spread(std::size_t count, std::size_t wanted) {
  std::vector<std::size_t> indices(std::min(count, wanted));
  for (std::size_t k = 1; k < indices.size(); ++k) {
    indices[k] = k * (count - 1) / (indices.size() - 1);
  }
  return indices;
}

}  // namespace planted::assignments
