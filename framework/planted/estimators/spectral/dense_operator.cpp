// The product is bound by memory, so it reads each float32 of one triangle once and uses it twice.

#include <algorithm>
#include <array>
#include <cmath>

#include "planted/core/instruction_set.hpp"
#include "planted/core/parallel.hpp"
#include "planted/estimators/spectral/operator.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "planted/estimators/spectral/dense_operator.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace planted::spectral::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Doubles = hn::CappedTag<double, SymmetricMatrix::row_padding>;
using Vector = hn::Vec<Doubles>;

HWY_INLINE Vector load_entries(const float* entries) {
  return hn::PromoteTo(Doubles(), hn::Load(hn::Rebind<float, Doubles>(), entries));
}

/// Adds the terms of `Count` rows from `first` on. In the square block on the diagonal they act as
/// rows only; to the left of it, as columns too.
template <std::size_t Count>
HWY_INLINE void add_rows(const SymmetricMatrix& matrix, Variable first, const double* x,
                         double* y) {
  const Doubles d;
  const float* rows = matrix.dense_row(first);
  const std::size_t stride = matrix.stride();
  const std::size_t block = first - (first % SymmetricMatrix::row_padding);
  const std::size_t ahead = first + (2 * Count) <= matrix.size() ? Count * stride : 0;
  std::array<Vector, Count> sums;
  std::array<Vector, Count> factors;
  for (std::size_t r = 0; r < Count; ++r) {
    sums[r] = hn::Zero(d);
    factors[r] = hn::Set(d, x[first + r]);
  }
  for (std::size_t j = 0; j < block; j += hn::Lanes(d)) {
    const Vector x_j = hn::Load(d, x + j);
    Vector y_j = hn::Load(d, y + j);
    for (std::size_t r = 0; r < Count; ++r) {
      hwy::Prefetch(rows + (r * stride) + j + ahead);
      const Vector entries = load_entries(rows + (r * stride) + j);
      sums[r] = hn::MulAdd(entries, x_j, sums[r]);
      y_j = hn::MulAdd(entries, factors[r], y_j);
    }
    hn::Store(y_j, d, y + j);
  }
  for (std::size_t r = 0; r < Count; ++r) {
    for (std::size_t j = block; j < block + SymmetricMatrix::row_padding; j += hn::Lanes(d)) {
      sums[r] = hn::MulAdd(load_entries(rows + (r * stride) + j), hn::Load(d, x + j), sums[r]);
    }
    y[first + r] += hn::GetLane(hn::SumOfLanes(d, sums[r]));
  }
}

void add_band(const SymmetricMatrix& matrix, Variable begin, Variable end, const double* x,
              double* y) {
  constexpr Variable together = HWY_TARGET <= HWY_AVX3 ? 8 : 4;
  Variable i = begin;
  for (; i + together <= end; i += together) add_rows<together>(matrix, i, x, y);
  for (; i < end; ++i) add_rows<1>(matrix, i, x, y);
}

}  // namespace planted::spectral::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace planted::spectral {
namespace {

HWY_EXPORT(add_band);

/// Splits the triangle into bands of equal area, each with its own partial sums.
class DenseOperator final : public Operator {
 public:
  explicit DenseOperator(ScaledMatrix matrix)
      : matrix_(std::move(matrix)), x_(matrix_.entries->stride()) {
    const std::size_t n = matrix_.size();
    const std::size_t bands = std::clamp<std::size_t>(matrix_.entries->pairs() / 200'000, 1, 32);
    for (std::size_t band = 0; band <= bands; ++band) {
      const auto row = static_cast<std::size_t>(std::ceil(n * std::sqrt(1.0 * band / bands)));
      starts_.push_back(std::min(n, round_up(row, SymmetricMatrix::row_padding)));
    }
    for (std::size_t band = 0; band < bands; ++band) sums_.emplace_back(starts_[band + 1]);
  }

  void apply(const double* x, double* y, const Step& step) override { multiply(x, y, step); }
  void apply(const float* x, float* y, const Step& step) override { multiply(x, y, step); }

  [[nodiscard]] std::string name() const override { return "dense-lanczos/" + instruction_set(); }

 private:
  template <class Real>
  void multiply(const Real* x, Real* y, const Step& step) {
    const std::size_t n = matrix_.size();
    std::copy_n(x, n, x_.begin());
    // Going back and forth starts each product with the rows that are still in the cache.
    backwards_ = !backwards_;
    parallel_for(sums_.size(), [&](std::size_t k) {
      const std::size_t band = backwards_ ? sums_.size() - 1 - k : k;
      std::fill(sums_[band].begin(), sums_[band].end(), 0.0);
      HWY_DYNAMIC_DISPATCH(add_band)
      (*matrix_.entries, starts_[band], starts_[band + 1], x_.data(), sums_[band].data());
    });
    Buffer<double>& total = sums_.back();
    for (std::size_t band = 0; band + 1 < sums_.size(); ++band) {
      for (std::size_t i = 0; i < sums_[band].size(); ++i) total[i] += sums_[band][i];
    }
    for (std::size_t i = 0; i < n; ++i) {
      const double own = matrix_.diagonal.empty() ? 0 : matrix_.diagonal[i] * x[i];
      y[i] = (step.product * ((matrix_.scale * total[i]) + own)) + (step.shift * x[i]) +
             (step.kept == 0 ? 0 : step.kept * y[i]);
    }
  }

  ScaledMatrix matrix_;
  Buffer<double> x_;  ///< aligned, and padded like a row
  std::vector<Variable> starts_;
  std::vector<Buffer<double>> sums_;
  bool backwards_ = false;
};

}  // namespace

std::unique_ptr<Operator> dense_operator(const ScaledMatrix& matrix) {
  return std::make_unique<DenseOperator>(matrix);
}

}  // namespace planted::spectral
#endif
