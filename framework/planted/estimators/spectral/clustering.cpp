#include "planted/estimators/spectral/clustering.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "planted/core/parallel.hpp"

namespace planted::spectral {
namespace {

constexpr int runs = 10;
constexpr int max_iterations = 50;

class Points {
 public:
  explicit Points(std::size_t dimensions) : dimensions_(dimensions) {}

  [[nodiscard]] std::size_t size() const { return values_.size() / dimensions_; }
  [[nodiscard]] std::size_t dimensions() const { return dimensions_; }
  std::span<const double> operator[](std::size_t i) const {
    return {&values_[i * dimensions_], dimensions_};
  }
  std::span<double> operator[](std::size_t i) { return {&values_[i * dimensions_], dimensions_}; }
  void add(std::span<const double> point) {
    values_.insert(values_.end(), point.begin(), point.end());
  }

 private:
  std::size_t dimensions_;
  std::vector<double> values_;
};

double squared_distance(std::span<const double> a, std::span<const double> b) {
  double sum = 0;
  for (std::size_t k = 0; k < a.size(); ++k) sum += (a[k] - b[k]) * (a[k] - b[k]);
  return sum;
}

struct Nearest {
  State center = 0;
  double distance = infinity;  ///< squared
};

Nearest nearest(const Points& centers, std::span<const double> point) {
  Nearest best;
  for (std::size_t c = 0; c < centers.size(); ++c) {
    const double distance = squared_distance(centers[c], point);
    if (distance < best.distance) best = {static_cast<State>(c), distance};
  }
  return best;
}

/// Greedy k-means++: each centre is the best of a few points drawn by their squared distance.
Points spread_centers(const Points& points, int groups, Rng& rng) {
  Points centers(points.dimensions());
  std::vector<double> distances(points.size(), 4);  // as far apart as unit vectors can be
  std::vector<double> trial(points.size());
  std::vector<double> best(points.size());
  const int candidates = 2 + static_cast<int>(std::log(groups));
  for (double total = infinity; std::cmp_less(centers.size(), groups) && total > 0;) {
    std::size_t chosen = 0;
    total = infinity;
    for (int k = 0; k < candidates; ++k) {
      const std::size_t candidate = rng.choose(distances);
      for (std::size_t i = 0; i < points.size(); ++i) {
        trial[i] = std::min(distances[i], squared_distance(points[i], points[candidate]));
      }
      const double sum = std::accumulate(trial.begin(), trial.end(), 0.0);
      if (sum >= total) continue;
      total = sum;
      chosen = candidate;
      best.swap(trial);
    }
    centers.add(points[chosen]);
    distances.swap(best);
  }
  return centers;
}

/// Lloyd's iteration. Returns the sum of squared distances.
double refine(const Points& points, Points& centers, const Monitor& monitor) {
  double previous = infinity;
  for (int iteration = 0; iteration < max_iterations; ++iteration) {
    monitor.throw_if_stopped();
    Points means = centers;
    std::vector<double> counts(centers.size());
    double total = 0;
    for (std::size_t i = 0; i < points.size(); ++i) {
      const auto [center, distance] = nearest(centers, points[i]);
      total += distance;
      const double share = 1 / ++counts[center];
      const std::span<double> mean = means[center];
      for (std::size_t k = 0; k < mean.size(); ++k) mean[k] += share * (points[i][k] - mean[k]);
    }
    centers = std::move(means);
    if (total >= previous * (1 - 1e-5)) return total;
    previous = total;
  }
  return previous;
}

/// The centres are fitted to a sample, which pins them down as well as a million points would.
Points fit_centers(const Points& points, int groups, Rng& rng, const Monitor& monitor) {
  const double share = std::max(10'000.0, 100.0 * groups) / static_cast<double>(points.size());
  Points sample(points.dimensions());
  for (std::size_t i = 0; i < points.size(); ++i) {
    if (rng.chance(share)) sample.add(points[i]);
  }
  std::vector<Points> centers(runs, Points(points.dimensions()));
  std::vector<double> costs(runs);
  parallel_for(runs, [&](std::size_t run) {
    Rng own = rng.split(run);
    centers[run] = spread_centers(sample, groups, own);
    costs[run] = refine(sample, centers[run], monitor);
  });
  return centers[std::min_element(costs.begin(), costs.end()) - costs.begin()];
}

}  // namespace

Labels cluster_directions(std::span<const std::vector<double>> vectors, int groups, Rng& rng,
                          const Monitor& monitor) {
  Labels labels(vectors.front().size());
  Points points(vectors.size());
  std::vector<Variable> placed;
  std::vector<double> point(vectors.size());
  const double negligible = 1e-5 / std::sqrt(labels.size());
  for (Variable i = 0; i < labels.size(); ++i) {
    for (std::size_t k = 0; k < point.size(); ++k) point[k] = vectors[k][i];
    const double length =
        std::sqrt(std::inner_product(point.begin(), point.end(), point.begin(), 0.0));
    if (length > negligible) {
      for (double& coordinate : point) coordinate /= length;
      points.add(point);
      placed.push_back(i);
    } else {
      labels[i] = static_cast<State>(rng.below(groups));
    }
  }
  const Points centers = fit_centers(points, groups, rng, monitor);
  parallel_ranges(placed.size(), 4096, [&](std::size_t begin, std::size_t end) {
    monitor.throw_if_stopped();
    for (std::size_t p = begin; p < end; ++p)
      labels[placed[p]] = nearest(centers, points[p]).center;
  });
  return labels;
}

}  // namespace planted::spectral
