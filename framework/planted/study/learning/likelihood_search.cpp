#include "planted/study/learning/likelihood_search.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

namespace planted {
namespace {

class Search {
 public:
  Search(SearchAxis axis, const std::function<LikelihoodPoint(double)>& likelihood,
         const SearchOptions& options)
      : axis_(axis), likelihood_(likelihood), options_(options) {
    const double start = axis_.position(options.start);
    start_ = std::isfinite(start) ? start : 0;
  }

  std::vector<LikelihoodPoint> run() {
    scan();
    follow_to_the_end();
    search_plateau_edges();
    refine();
    std::vector<LikelihoodPoint> tried{best_->second};
    for (const auto& [t, point] : points_) {
      if (t != best_->first) tried.push_back(point);
    }
    return tried;
  }

 private:
  using Points = std::map<double, LikelihoodPoint>;

  static double height(Points::const_iterator point) { return point->second.log_likelihood; }

  Points::iterator visit(double t, double margin) {
    const auto [point, fresh] = points_.try_emplace(t);
    if (fresh) point->second = likelihood_(axis_.value(t));
    if (points_.size() == 1 || height(point) > height(best_) + margin) best_ = point;
    return point;
  }

  [[nodiscard]] bool bracketed() const {
    return best_ != points_.begin() && std::next(best_) != points_.end();
  }

  /// Outwards from a point that already mistakes noise for signal, the likelihood only falls.
  [[nodiscard]] bool lies_beyond_a_drop(double t) const {
    return std::any_of(points_.begin(), points_.end(), [&](const auto& visited) {
      const auto& [position, point] = visited;
      return position * (t - position) > 0 && (position - best_->first) * (t - position) > 0 &&
             !point.uninformative && point.log_likelihood < height(best_) - clear_gain;
    });
  }

  /// A coarse grid, from the start outwards. Glassy values have maxima of their own, so no maximum
  /// counts before it has been compared with the middle of the range.
  void scan() {
    std::vector<double> grid{-3.5, -2, -1, 0, 1, 2, 3.5};
    if (std::abs(start_) > grid.back()) grid.push_back(start_);
    std::ranges::sort(grid, {}, [&](double t) { return std::pair(std::abs(t - start_), t); });
    for (const double t : grid) {
      if (!options_.thorough && lies_beyond_a_drop(t)) continue;
      visit(t, options_.tolerance);
      const bool found = bracketed() && !best_->second.uninformative && points_.contains(0);
      if (found && !options_.thorough) return;
    }
  }

  /// While the best point is the last one, doubles the step. Noiseless data end this close to the
  /// end of the range, where nothing more is gained, and the couplings stay finite.
  void follow_to_the_end() {
    for (double step = 2; !bracketed(); step *= 2) {
      const double outwards = best_ == points_.begin() ? -step : step;
      const double t = std::clamp(best_->first + outwards, -axis_.reach(), axis_.reach());
      if (points_.contains(t)) return;
      visit(t, options_.tolerance);
    }
  }

  /// Whether a point found nothing, or nothing that sets it apart from a plateau of this height.
  [[nodiscard]] bool is_flat(const LikelihoodPoint& point, double plateau) const {
    const double gain = point.log_likelihood - plateau;
    return point.uninformative || (gain > -slight_loss && gain <= options_.tolerance);
  }

  /// A weak signal raises the likelihood only in a narrow window, between the values at which
  /// nothing is found and those at which noise is mistaken for signal.
  void search_plateau_edges() {
    const auto quiet = std::ranges::find_if(
        points_, [](const auto& visited) { return visited.second.uninformative; });
    if (quiet == points_.end()) return;
    std::vector<std::pair<double, double>> edges;  // flat, then rough
    for (auto right = std::next(points_.begin()); right != points_.end(); ++right) {
      const auto left = std::prev(right);
      const bool left_is_flat = is_flat(left->second, height(quiet));
      if (left_is_flat == is_flat(right->second, height(quiet))) continue;
      edges.emplace_back(left->first, right->first);
      if (!left_is_flat) std::swap(edges.back().first, edges.back().second);
    }
    std::ranges::sort(edges, {}, [&](const auto& edge) { return std::abs(edge.second - start_); });
    for (auto [flat, rough] : edges) {
      const double plateau = points_[flat].log_likelihood;
      // A bump of noise at one edge must not hide a signal at the other.
      while (height(best_) < plateau + clear_gain && std::abs(flat - rough) > 0.01) {
        const auto middle = visit((flat + rough) / 2, options_.tolerance);
        if (!middle->second.uninformative && height(middle) > plateau + options_.tolerance) break;
        (is_flat(middle->second, plateau) ? flat : rough) = middle->first;
      }
    }
  }

  /// Parabolas through the best point and its neighbours, until little can be gained between them.
  void refine() {
    constexpr double resolution = 1e-3;
    for (int step = 0; step < 30 && bracketed(); ++step) {
      const double t = best_->first;
      const double left = t - std::prev(best_)->first;
      const double right = std::next(best_)->first - t;
      const double rise = std::max(0.0, height(best_) - height(std::prev(best_))) / left;
      const double fall = std::max(0.0, height(best_) - height(std::next(best_))) / right;
      const double wider = right > left ? right : -left;
      if (std::max(rise * right, fall * left) < options_.tolerance) return;
      if (std::abs(wider) < 3 * resolution) return;

      double move = ((rise * right) - (fall * left)) / (2 * (rise + fall));
      const double gain = move * move * (rise + fall) / (left + right);
      if (gain < options_.tolerance && std::max(rise * left, fall * right) < clear_gain) return;
      // A far neighbour misleads the parabola, and a tiny move would leave it where it is.
      const double least = std::max(resolution, std::abs(wider) / 16);
      if (!std::isfinite(move)) move = 0.38 * wider;
      if (std::abs(move) < least) move = std::copysign(least, wider);
      visit(t + move, 0);
    }
  }

  static constexpr double clear_gain = 10;
  static constexpr double slight_loss = 0.3;

  SearchAxis axis_;
  const std::function<LikelihoodPoint(double)>& likelihood_;
  SearchOptions options_;
  double start_ = 0;
  Points points_;
  Points::iterator best_;
};

}  // namespace

std::vector<LikelihoodPoint> maximize_likelihood(
    SearchAxis axis, const std::function<LikelihoodPoint(double)>& likelihood,
    const SearchOptions& options) {
  return Search(axis, likelihood, options).run();
}

std::vector<double> posterior_quantiles(SearchAxis axis,
                                        const std::function<LikelihoodPoint(double)>& likelihood,
                                        double likeliest, int count) {
  // The prior is uniform in u, the logistic function of the position on the axis.
  const auto value_at = [&](double u) { return axis.value(std::log(u / (1 - u))); };
  std::map<double, double> heights;
  const auto visit = [&](double u) { heights[u] = likelihood(value_at(u)).log_likelihood; };
  visit(std::clamp(1 / (1 + std::exp(-axis.position(likeliest))), 1e-4, 1 - 1e-4));
  // Data that peak sharply beyond the ends of the grid are free of noise, and leave no doubt.
  if (likelihood(likeliest).log_likelihood > heights.begin()->second + 10) return {};
  constexpr int grid = 16;
  for (int k = 0; k <= grid; ++k) visit(std::clamp(1.0 * k / grid, 1e-4, 1 - 1e-4));

  // Trapezoids, of which the heaviest is halved until none holds two quantiles.
  constexpr std::size_t most_points = 64;
  for (;;) {
    const double top = std::ranges::max(heights | std::views::values);
    if (top == forbidden) return {};
    std::vector<double> ends{heights.begin()->first};
    std::vector<double> below{0};
    std::size_t heaviest = 1;
    for (auto right = std::next(heights.begin()); right != heights.end(); ++right) {
      const double mean =
          (std::exp(right->second - top) + std::exp(std::prev(right)->second - top)) / 2;
      below.push_back(below.back() + (mean * (right->first - ends.back())));
      ends.push_back(right->first);
      const std::size_t k = ends.size() - 1;
      if (below[k] - below[k - 1] > below[heaviest] - below[heaviest - 1]) heaviest = k;
    }
    if (heights.size() < most_points &&
        (below[heaviest] - below[heaviest - 1]) * count > below.back() &&
        ends[heaviest] - ends[heaviest - 1] > 1e-9) {
      visit((ends[heaviest - 1] + ends[heaviest]) / 2);
      continue;
    }
    std::vector<double> values;
    for (int quantile = 0; quantile < count; ++quantile) {
      const double mass = (quantile + 0.5) / count * below.back();
      const std::size_t k = std::ranges::lower_bound(below, mass) - below.begin();
      values.push_back(value_at(
          std::lerp(ends[k - 1], ends[k], (mass - below[k - 1]) / (below[k] - below[k - 1]))));
    }
    return values;
  }
}

}  // namespace planted
