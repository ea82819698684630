#include "planted/estimators/spectral/clustering.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "planted/core/parallel.hpp"

namespace planted::spectral {
namespace {

constexpr int max_iterations = 50;

/// Each column is a point.
using Points = Eigen::MatrixXf;
using PointRange = Eigen::Ref<const Points>;

/// The squared distance from each centre (a row) to each point of unit length (a column).
Eigen::ArrayXXf squared_distances(const Points& centers, const PointRange& points) {
  const Eigen::ArrayXf lengths = centers.colwise().squaredNorm().array() + 1;
  Eigen::ArrayXXf distances(centers.cols(), points.cols());
  // A range of a million products outweighs handing it to another thread.
  const std::size_t grain = std::max<std::size_t>(1024, 1'000'000 / centers.size());
  parallel_ranges(points.cols(), grain, [&](Eigen::Index begin, Eigen::Index end) {
    auto own = distances.middleCols(begin, end - begin);
    own.matrix().noalias() = -2 * centers.transpose() * points.middleCols(begin, end - begin);
    own = (own.colwise() + lengths).max(0);
  });
  return distances;
}

/// Greedy k-means++ (Arthur and Vassilvitskii 2007): each centre is the best of a few points that
/// are drawn by their squared distance.
Points spread_centers(const Points& points, int groups, Rng& rng, const Monitor& monitor) {
  Points centers(points.rows(), groups);
  Points candidates(points.rows(), 2 + static_cast<int>(std::log(groups)));
  std::vector<double> nearest(points.cols(), 4);  // as far apart as unit vectors can be
  Eigen::Map<Eigen::ArrayXd> distances(nearest.data(), points.cols());
  for (int c = 0; c < groups; ++c) {
    monitor.throw_if_stopped();
    if (distances.maxCoeff() < 1e-5) return centers.leftCols(c);
    for (auto candidate : candidates.colwise()) candidate = points.col(rng.choose(nearest));
    Eigen::ArrayXXd trials = squared_distances(candidates, points).transpose().cast<double>();
    for (auto trial : trials.colwise()) trial = trial.min(distances);
    Eigen::Index best = 0;
    trials.colwise().sum().minCoeff(&best);
    centers.col(c) = candidates.col(best);
    distances = trials.col(best);
  }
  return centers;
}

/// Lloyd's iteration. Returns the sum of squared distances.
double refine(const Points& points, Points& centers, const Monitor& monitor) {
  double previous = infinity;
  for (int iteration = 0; iteration < max_iterations; ++iteration) {
    monitor.throw_if_stopped();
    const Eigen::ArrayXXf distances = squared_distances(centers, points);
    std::vector<float> counts(centers.cols());
    double total = 0;
    for (Eigen::Index i = 0; i < points.cols(); ++i) {
      Eigen::Index c = 0;
      total += distances.col(i).minCoeff(&c);
      centers.col(c) += (points.col(i) - centers.col(c)) * (1 / ++counts[c]);
    }
    if (total >= previous * (1 - 1e-5)) return total;
    previous = total;
  }
  return previous;
}

/// The centres are fitted to a sample, which pins them down as well as a million points would.
Points fit_centers(const PointRange& points, int groups, Rng& rng, const Monitor& monitor) {
  const double share = std::max(10'000.0, 100.0 * groups) / static_cast<double>(points.cols());
  std::vector<Eigen::Index> chosen;
  for (Eigen::Index i = 0; i < points.cols(); ++i) {
    if (rng.chance(share)) chosen.push_back(i);
  }
  const Points sample = points(Eigen::seqN(0, points.rows()), chosen);
  const double work_per_pass = static_cast<double>(sample.size()) * groups;
  const auto runs = static_cast<std::size_t>(std::clamp(1e9 / work_per_pass, 1.0, 10.0));
  std::vector<Points> centers(runs);
  std::vector<double> costs(runs);
  parallel_for(runs, [&](std::size_t run) {
    Rng own = rng.split(run);
    centers[run] = spread_centers(sample, groups, own, monitor);
    costs[run] = refine(sample, centers[run], monitor);
  });
  return centers[std::ranges::min_element(costs) - costs.begin()];
}

}  // namespace

Labels cluster_directions(std::span<const std::vector<double>> vectors, int groups, Rng& rng,
                          const Monitor& monitor) {
  Labels labels(vectors.front().size());
  Points points(vectors.size(), labels.size());
  std::vector<Variable> placed;
  const double negligible = 1e-5 / std::sqrt(labels.size());
  for (Variable i = 0; i < labels.size(); ++i) {
    auto point = points.col(std::ssize(placed));
    for (int k = 0; k < point.size(); ++k) point[k] = static_cast<float>(vectors[k][i]);
    if (point.norm() > negligible) {
      point.normalize();
      placed.push_back(i);
    } else {
      labels[i] = static_cast<State>(rng.below(groups));
    }
  }
  const Points centers = fit_centers(points.leftCols(placed.size()), groups, rng, monitor);
  parallel_ranges(placed.size(), 4096, [&](std::size_t begin, std::size_t end) {
    monitor.throw_if_stopped();
    const Eigen::ArrayXXf distances =
        squared_distances(centers, points.middleCols(begin, end - begin));
    for (std::size_t p = begin; p < end; ++p) distances.col(p - begin).minCoeff(&labels[placed[p]]);
  });
  return labels;
}

}  // namespace planted::spectral
