#include "planted/theory/belief_law.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace planted::theory {
namespace {

class BeliefGrid {
 public:
  static constexpr int top = BeliefLaw::levels;
  static constexpr double step = 0.1;

  struct Interpolation {
    int lower = 0;
    double upper_share = 0;
  };

  static const BeliefGrid& get() {
    static const BeliefGrid grid;
    return grid;
  }

  [[nodiscard]] Interpolation split(double mean) const {
    const auto lower = static_cast<int>(std::min(std::atanh(mean) / step, top - 1.0));
    const double share =
        (entropies[lower] - entropy_of(mean)) / (entropies[lower] - entropies[lower + 1]);
    return {lower, std::clamp(share, 0.0, 1.0)};
  }

  std::array<double, top + 1> means{};
  std::array<double, top + 1> entropies{};
  std::vector<Interpolation> products;  ///< of the levels i and j ≤ i, at i (i + 1)/2 + j

 private:
  BeliefGrid() {
    for (int i = 0; i <= top; ++i) {
      means[i] = i < top ? std::tanh(i * step) : 1;
      entropies[i] = entropy_of(means[i]);
    }
    for (int i = 0; i <= top; ++i) {
      for (int j = 0; j <= i; ++j)
        products.push_back(i < top   ? split(means[i] * means[j])
                           : j < top ? Interpolation{j, 0}
                                     : Interpolation{top - 1, 1});
    }
  }

  static double entropy_of(double mean) {
    const double wrong = (1 - mean) / 2;
    return wrong > 0 ? -(wrong * std::log2(wrong)) - ((1 - wrong) * std::log2(1 - wrong)) : 0;
  }
};

}  // namespace

BeliefLaw BeliefLaw::point_mass(double mean) {
  BeliefLaw law;
  const auto [lower, upper_share] = BeliefGrid::get().split(std::abs(mean));
  law.mass_[lower] = 1 - upper_share;
  law.mass_[lower + 1] = upper_share;
  return law;
}

// Two fields agree in sign with the probability (1 + tanh a tanh b)/2.
BeliefLaw BeliefLaw::plus(const BeliefLaw& other) const {
  const auto& means = BeliefGrid::get().means;
  std::array<double, 2 * levels> sums{};
  std::array<double, 2 * levels> differences{};
  for (int i = 0; i < levels; ++i) {
    if (mass_[i] == 0) continue;
    for (int j = 0; j < levels; ++j) {
      const double half = mass_[i] * other.mass_[j] / 2;
      sums[i + j] += half * (1 + (means[i] * means[j]));
      differences[levels + j - i] += half * (1 - (means[i] * means[j]));
    }
  }
  BeliefLaw law;
  for (int k = 0; k < 2 * levels; ++k) {
    law.mass_[std::min(k, levels)] += sums[k];
    law.mass_[std::abs(k - levels)] += differences[k];
  }
  law.mass_[levels] += std::lerp(mass_[levels], 1, other.mass_[levels]);
  law.normalize();
  return law;
}

BeliefLaw BeliefLaw::times(const BeliefLaw& other) const {
  const BeliefGrid::Interpolation* product = BeliefGrid::get().products.data();
  BeliefLaw law;
  // Apart from `law`, or a compiler joins the two stores into one that the next load must wait for.
  BeliefLaw upper;
  for (int i = 0; i <= levels; product += ++i) {
    if (mass_[i] == 0 && other.mass_[i] == 0) continue;
    for (int j = 0; j <= i; ++j) {
      const double both = (mass_[i] * other.mass_[j]) + (j < i ? mass_[j] * other.mass_[i] : 0);
      law.mass_[product[j].lower] += both * (1 - product[j].upper_share);
      upper.mass_[product[j].lower + 1] += both * product[j].upper_share;
    }
  }
  for (int k = 0; k <= levels; ++k) law.mass_[k] += upper.mass_[k];
  law.normalize();
  return law;
}

BeliefLaw BeliefLaw::repeated(Operation operation, int count) const {
  if (count == 1) return *this;
  const BeliefLaw half = repeated(operation, count / 2);
  const BeliefLaw even = (half.*operation)(half);
  return count % 2 == 0 ? even : (even.*operation)(*this);
}

BeliefLaw BeliefLaw::sum_of(int count) const { return repeated(&BeliefLaw::plus, count); }

BeliefLaw BeliefLaw::product_of(int count) const { return repeated(&BeliefLaw::times, count); }

// The exponential series gives the law for a mean count of at most a half, which is then doubled.
BeliefLaw BeliefLaw::poisson_sum(double mean_count) const {
  const BeliefLaw nothing = point_mass(0);
  // Fields of zero add nothing. Leaving them out keeps the precision at a high degree.
  BeliefLaw sent = *this;
  sent.mass_[0] = 0;
  double rate = mean_count * std::reduce(sent.mass_.begin(), sent.mass_.end());
  if (rate == 0) return nothing;
  sent.normalize();
  int doublings = 0;
  for (; rate > 0.5; rate /= 2) ++doublings;
  BeliefLaw law = nothing;
  double weight = 1;
  for (int count = 7; count > 0; --count) {
    weight = 1 + (weight * rate / count);
    law = law.plus(sent).mixed(nothing, 1 / weight);
  }
  for (; doublings > 0; --doublings) law = law.plus(law);
  return law;
}

BeliefLaw BeliefLaw::mixed(const BeliefLaw& other, double share) const {
  BeliefLaw law;
  for (int k = 0; k <= levels; ++k) law.mass_[k] = std::lerp(mass_[k], other.mass_[k], share);
  return law;
}

double BeliefLaw::entropy() const {
  return std::inner_product(mass_.begin(), mass_.end(), BeliefGrid::get().entropies.begin(), 0.0);
}

double BeliefLaw::moment(int power) const {
  double sum = 0;
  for (int k = 0; k <= levels; ++k) sum += mass_[k] * std::pow(BeliefGrid::get().means[k], power);
  return sum;
}

// Each product would multiply the rounding error of the total. Tiny masses would turn subnormal,
// which is slow.
void BeliefLaw::normalize() {
  const double total = std::reduce(mass_.begin(), mass_.end());
  for (double& mass : mass_) mass = mass < 1e-100 * total ? 0 : mass / total;
}

}  // namespace planted::theory
