#include "planted/inference/diagnostics.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <boost/math/special_functions/erf.hpp>
#include <boost/sort/pdqsort/pdqsort.hpp>
#include <cmath>
#include <numbers>
#include <numeric>

#include "planted/core/statistics.hpp"

namespace planted {
namespace {

constexpr std::size_t fewest_draws = 4;

// Chains of equal length, end to end.
struct PooledDraws {
  std::size_t length = 0;
  std::vector<double> values;

  [[nodiscard]] std::size_t chains() const { return values.size() / length; }

  template <class Map>
  [[nodiscard]] PooledDraws mapped(Map map) const {
    PooledDraws image = *this;
    for (double& value : image.values) value = map(value);
    return image;
  }
};

PooledDraws whole_chains(const Draws& draws) {
  PooledDraws pool{.length = draws.empty() ? 0 : draws[0].size()};
  pool.values.reserve(draws.size() * pool.length);
  for (const auto& chain : draws) pool.values.insert(pool.values.end(), chain.begin(), chain.end());
  return pool;
}

// Halves that differ show a drift which whole chains would hide.
PooledDraws half_chains(const Draws& draws) {
  PooledDraws pool{.length = draws[0].size() / 2};
  const auto half = static_cast<std::ptrdiff_t>(pool.length);
  pool.values.reserve(2 * draws.size() * pool.length);
  for (const auto& chain : draws) {
    pool.values.insert(pool.values.end(), chain.begin(), chain.begin() + half);
    pool.values.insert(pool.values.end(), chain.end() - half, chain.end());
  }
  return pool;
}

// The variances within and between chains, and what follows from them.
class VarianceComponents {
 public:
  explicit VarianceComponents(PooledDraws pool)
      : centered_(std::move(pool)), length_(centered_.length) {
    Moments means;
    for (std::size_t chain = 0; chain < centered_.chains(); ++chain) {
      const std::span values(&centered_.values[chain * centered_.length], centered_.length);
      // The values are shifted first, so that a constant chain comes out as exact zeros.
      const double first = values[0];
      for (double& value : values) value -= first;
      const double mean = std::reduce(values.begin(), values.end()) / length_;
      for (double& value : values) value -= mean;
      means.add(first + mean);
    }
    const double variance = autocovariance(0);
    within_ = variance * length_ / (length_ - 1);
    total_ = variance + means.variance();
  }

  [[nodiscard]] double autocovariance(std::size_t lag) const {
    double sum = 0;
    for (std::size_t chain = 0; chain < centered_.chains(); ++chain) {
      const auto values =
          Eigen::VectorXd::Map(&centered_.values[chain * centered_.length], centered_.length);
      sum += values.tail(centered_.length - lag).dot(values.head(centered_.length - lag));
    }
    return sum / static_cast<double>(centered_.values.size());
  }

  [[nodiscard]] std::optional<double> r_hat() const {
    if (total_ == 0) return std::nullopt;
    return within_ == 0 ? infinity : std::sqrt(total_ / within_);
  }

  // Geyer's initial monotone sequence: pairs of autocorrelations are summed while they stay
  // positive, each capped by the one before.
  [[nodiscard]] std::optional<double> ess() const {
    if (within_ == 0) return std::nullopt;
    const auto correlation = [&](std::size_t lag) {
      return 1 - ((within_ - autocovariance(lag)) / total_);
    };
    double even = 1;
    double pair = even + correlation(1);
    double cap = infinity;
    double sum = 0;
    for (std::size_t lag = 2; lag + 2 < centered_.length && pair > 0; lag += 2) {
      cap = std::min(cap, pair);
      sum += cap;
      even = correlation(lag);
      pair = even + correlation(lag + 1);
    }
    const auto draws = static_cast<double>(centered_.values.size());
    const double time = (2 * sum) - 1 + (even > 0 || pair >= 0 ? even : 0);
    return draws / std::max(time, 1 / std::log10(draws));
  }

 private:
  PooledDraws centered_;
  double length_;
  double within_;
  double total_;
};

struct Ranked {
  double value;
  std::size_t index;  ///< in its pool

  bool operator<(const Ranked& other) const { return value < other.value; }
};

std::vector<Ranked> ascending(const PooledDraws& pool) {
  std::vector<Ranked> order(pool.values.size());
  for (std::size_t k = 0; k < order.size(); ++k) order[k] = {pool.values[k], k};
  boost::sort::pdqsort_branchless(order.begin(), order.end());
  return order;
}

// The distances from the median, ascending: two sorted runs, which only need to be merged.
std::vector<Ranked> folded(std::vector<Ranked> order) {
  const auto middle = order.begin() + static_cast<std::ptrdiff_t>(order.size() / 2);
  const double median = std::midpoint(middle[-1].value, middle[0].value);  // the size is even
  for (Ranked& ranked : order) ranked.value = std::abs(ranked.value - median);
  std::vector<Ranked> merged(order.size());
  std::merge(std::make_reverse_iterator(middle), order.rend(), middle, order.end(), merged.begin());
  return merged;
}

// Each value becomes the normal quantile of its rank; ties share their mean rank.
PooledDraws rank_normalized(std::span<const Ranked> order, std::size_t length) {
  PooledDraws pool{length, std::vector<double>(order.size())};
  const auto count = static_cast<double>(order.size());
  using InDouble = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  for (std::size_t begin = 0, end = 0; begin < order.size(); begin = end) {
    while (end < order.size() && order[end].value == order[begin].value) ++end;
    const double share = ((static_cast<double>(begin + end + 1) / 2) - 0.375) / (count + 0.25);
    const double z = -std::numbers::sqrt2 * boost::math::erfc_inv(2 * share, InDouble());
    for (std::size_t k = begin; k < end; ++k) pool.values[order[k].index] = z;
  }
  return pool;
}

void set_ess(Diagnostic& diagnostic, std::optional<double> ess, const PooledDraws& halves) {
  diagnostic.ess = ess;
  if (ess) diagnostic.autocorrelation_time = static_cast<double>(halves.values.size()) / *ess;
}

}  // namespace

double quantile(std::vector<double> values, double share) {
  const double place = share * static_cast<double>(values.size() - 1);
  const auto below = values.begin() + static_cast<std::ptrdiff_t>(place);
  std::ranges::nth_element(values, below);
  const double above = *std::min_element(below + 1, values.end());
  return *below + ((place - std::floor(place)) * (above - *below));
}

Diagnostic diagnose_bounded(const Draws& draws) {
  const PooledDraws all = whole_chains(draws);
  const auto count = static_cast<double>(all.values.size());
  Diagnostic diagnostic{.mean = std::reduce(all.values.begin(), all.values.end()) / count};
  if (all.length < fewest_draws) return diagnostic;
  const PooledDraws halves = half_chains(draws);
  const VarianceComponents spread(halves);
  diagnostic.r_hat = spread.r_hat();
  set_ess(diagnostic, spread.ess(), halves);
  if (diagnostic.ess) {
    double squares = 0;
    for (const double x : all.values) squares += (x - diagnostic.mean) * (x - diagnostic.mean);
    diagnostic.error = std::sqrt(squares / (count - 1) / *diagnostic.ess);
  }
  return diagnostic;
}

Diagnostic diagnose(const Draws& draws) {
  Diagnostic diagnostic = diagnose_bounded(draws);
  if (!diagnostic.ess) return diagnostic;
  const PooledDraws halves = half_chains(draws);
  const std::vector<Ranked> order = ascending(halves);
  const VarianceComponents bulk(rank_normalized(order, halves.length));
  set_ess(diagnostic, bulk.ess(), halves);

  // Distances from the median show chains that agree in location but not in scale.
  const VarianceComponents scale(rank_normalized(folded(order), halves.length));
  diagnostic.r_hat = std::max(bulk.r_hat(), scale.r_hat());

  for (const double share : {0.05, 0.95}) {
    const double edge = quantile(whole_chains(draws).values, share);
    const auto ess =
        VarianceComponents(halves.mapped([&](double x) { return x <= edge ? 1 : 0; })).ess();
    if (ess) diagnostic.ess_tail = std::min(*ess, diagnostic.ess_tail.value_or(infinity));
  }
  return diagnostic;
}

std::vector<double> autocorrelation(const Draws& draws, std::size_t max_lag) {
  if (draws.empty() || draws[0].size() < 2) return {};
  const VarianceComponents spread(whole_chains(draws));
  const double variance = spread.autocovariance(0);
  std::vector<double> curve(variance > 0 ? std::min(max_lag + 1, draws[0].size()) : 0);
  for (std::size_t lag = 0; lag < curve.size(); ++lag) {
    curve[lag] = spread.autocovariance(lag) / variance;
  }
  return curve;
}

}  // namespace planted
