// As n → ∞, each variable of a rank-one model sees its own value through a scalar Gaussian
// channel of strength m/delta, where m = E[x x̂] must reproduce itself.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "planted/core/error.hpp"
#include "planted/theory/channels.hpp"

namespace planted::theory {
namespace {

double normal_cdf(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }

/// The channel y = x + z/√strength, with x from the prior and z standard normal.
class ScalarChannel {
 public:
  explicit ScalarChannel(const RankOnePrior& prior) {
    const auto& weights = prior.probabilities;
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    if (weights.size() != prior.values.size() || !(total > 0) || !(prior.delta >= 0) ||
        std::ranges::min(weights) < 0) {
      throw InputError("a rank-one theory needs one probability per value, and delta >= 0");
    }
    for (std::size_t k = 0; k < weights.size(); ++k) {
      if (weights[k] == 0) continue;
      const double probability = weights[k] / total;
      atoms_.push_back({prior.values[k], probability, std::log(probability)});
      mean_ += probability * prior.values[k];
      power_ += probability * prior.values[k] * prior.values[k];
    }
  }

  [[nodiscard]] double power() const { return power_; }
  [[nodiscard]] bool centered() const { return mean_ * mean_ <= 1e-20 * power_; }

  struct Averages {
    double squared_mean = 0;  ///< E[x̂²], which equals E[x x̂]
    double log_z = 0;
  };

  /// The trapezoid rule, which converges exponentially for a smooth function under a Gaussian.
  [[nodiscard]] Averages average(double strength) const {
    constexpr double step = 0.125;
    constexpr int reach = 64;
    Averages sums;
    for (int node = -reach; node <= reach; ++node) {
      const double z = node * step;
      const double density = step * std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi);
      for (const Atom& truth : atoms_) {
        const Averages seen =
            observe(strength, (strength * truth.value) + (std::sqrt(strength) * z));
        sums.squared_mean += density * truth.probability * seen.squared_mean;
        sums.log_z += density * truth.probability * seen.log_z;
      }
    }
    return sums;
  }

  /// E[x x̂]/E[x²] for the most probable value x̂, which each value is on one interval of y.
  [[nodiscard]] double overlap(double strength) const {
    if (strength == 0) return 0;
    if (strength == infinity) return 1;
    double sum = 0;
    for (const Atom& guess : atoms_) {
      double low = -infinity;
      double high = infinity;
      for (const Atom& rival : atoms_) {
        const double gap = guess.value - rival.value;
        if (gap == 0) continue;
        const double tie = ((guess.value + rival.value) / 2) +
                           ((rival.log_probability - guess.log_probability) / (strength * gap));
        if (gap > 0) low = std::max(low, tie);
        if (gap < 0) high = std::min(high, tie);
      }
      if (low >= high) continue;
      for (const Atom& truth : atoms_) {
        const auto below = [&](double y) {
          return normal_cdf((y - truth.value) * std::sqrt(strength));
        };
        sum += truth.probability * truth.value * guess.value * (below(high) - below(low));
      }
    }
    return sum / power_;
  }

 private:
  struct Atom {
    double value;
    double probability;
    double log_probability;
  };

  [[nodiscard]] Averages observe(double strength, double field) const {
    const auto log_weight = [&](const Atom& atom) {
      return atom.log_probability + (atom.value * (field - (strength * atom.value / 2)));
    };
    double top = forbidden;
    for (const Atom& atom : atoms_) top = std::max(top, log_weight(atom));
    double total = 0;
    double moment = 0;
    for (const Atom& atom : atoms_) {
      const double weight = std::exp(log_weight(atom) - top);
      total += weight;
      moment += weight * atom.value;
    }
    return {(moment / total) * (moment / total), top + std::log(total)};
  }

  std::vector<Atom> atoms_;
  double mean_ = 0;
  double power_ = 0;
};

/// The fixed point that the iteration reaches from `m`. The map is increasing, so the iteration
/// never passes one; a least step keeps it from crawling near a transition.
double fixed_point(const ScalarChannel& channel, double delta, double m, double negligible) {
  constexpr double least_step = 1.03;
  const auto next = [&](double at) { return channel.average(at / delta).squared_mean; };
  double image = next(m);
  const bool rising = image > m;
  while (true) {
    const double ahead = rising ? std::max(image, m * least_step) : std::min(image, m / least_step);
    if (ahead < negligible) return 0;
    image = next(ahead);
    if ((image > ahead) != rising) {
      const auto same_side = [&](double at) { return (next(at) > at) == rising; };
      return std::min(channel.power(), boundary(same_side, m, ahead, 1e-10));
    }
    m = ahead;
  }
}

/// The top eigenvector is a scalar channel too.
double pca_strength(double power, double delta) {
  return std::max(0.0, (power * power) - delta) / (power * delta);
}

}  // namespace

double signal_to_noise(const RankOnePrior& prior) {
  const ScalarChannel channel(prior);
  if (channel.power() == 0) return 0;
  // The row sums reveal something of a prior with a mean at any noise.
  return channel.centered() ? channel.power() * channel.power() / prior.delta : infinity;
}

Prediction predict(const RankOnePrior& prior) {
  const ScalarChannel channel(prior);
  const double power = channel.power();
  const double delta = prior.delta;
  if (power == 0) return {0, 0, 0, 0, 0, Phase::Impossible};
  if (delta < 1e-100 * power * power) return {1, 1, 1, 0, 1, Phase::Easy};

  const double negligible = 1e-7 * power;
  const double planted = fixed_point(channel, delta, power, negligible);
  const double found = signal_to_noise(prior) > critical_ratio
                           ? fixed_point(channel, delta, negligible, negligible)
                           : 0;
  const auto free_entropy = [&](double m) {
    return channel.average(m / delta).log_z - (m * m / (4 * delta));
  };
  const bool two_branches = planted - found > 1e-5 * power;
  const bool hard = two_branches && free_entropy(planted) > free_entropy(found);
  const double optimal = hard ? planted : found;

  Phase phase = Phase::Easy;
  if (found == 0) phase = two_branches ? Phase::Metastable : Phase::Impossible;
  return {.overlap = channel.overlap(found / delta),
          .planted_overlap = channel.overlap(planted / delta),
          .pca_overlap = channel.overlap(pca_strength(power, delta)),
          .mmse = power - optimal,
          .optimal_overlap = channel.overlap(optimal / delta),
          .phase = hard ? Phase::Hard : phase};
}

}  // namespace planted::theory
