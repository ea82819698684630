#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "planted/core/parallel.hpp"
#include "planted/estimators/spectral/operator.hpp"

namespace planted::spectral {
namespace {

constexpr std::size_t rows_per_task = 8192;

/// Rows by ascending degree, and otherwise in their own order.
std::vector<Variable> by_degree(const SymmetricMatrix& matrix) {
  std::vector<std::uint32_t> next(matrix.size() + 1);
  for (Variable i = 0; i < matrix.size(); ++i) ++next[matrix.degree(i) + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  std::vector<Variable> order(matrix.size());
  for (Variable i = 0; i < matrix.size(); ++i) order[next[matrix.degree(i)]++] = i;
  return order;
}

/// Sorting rows by degree makes the inner loop predictable, so that the processor overlaps the
/// cache misses of many rows. Entries of equal magnitude are stored as a bit beside the column.
class SparseOperator final : public Operator {
 public:
  explicit SparseOperator(const ScaledMatrix& matrix)
      : order_(by_degree(*matrix.entries)), scale_(matrix.scale), offsets_(order_.size() + 1) {
    const SymmetricMatrix::Rows& rows = matrix.entries->rows();
    const double magnitude = rows.values.empty() ? 0 : std::abs(rows.values.front());
    if (std::all_of(rows.values.begin(), rows.values.end(),
                    [&](double value) { return std::abs(value) == magnitude; })) {
      scale_ *= magnitude;
    } else {
      magnitudes_.resize(rows.values.size());
    }
    Buffer<Variable> position(order_.size());
    for (Variable p = 0; p < order_.size(); ++p) {
      position[order_[p]] = p;
      offsets_[p + 1] = offsets_[p] + matrix.entries->degree(order_[p]);
      if (!matrix.diagonal.empty()) diagonal_.push_back(matrix.diagonal[order_[p]]);
    }
    signed_columns_.resize(rows.columns.size());
    parallel_ranges(order_.size(), rows_per_task, [&](std::size_t begin, std::size_t end) {
      for (std::size_t i = begin; i < end; ++i) {
        std::size_t slot = offsets_[position[i]];
        for (std::size_t k = rows.offsets[i]; k < rows.offsets[i + 1]; ++k, ++slot) {
          signed_columns_[slot] = (2 * position[rows.columns[k]]) + (rows.values[k] < 0 ? 1 : 0);
          if (!magnitudes_.empty()) magnitudes_[slot] = std::abs(rows.values[k]);
        }
      }
    });
  }

  void apply(const double* x, double* y, const Step& step) override {
    parallel_ranges(order_.size(), rows_per_task, [&](std::size_t begin, std::size_t end) {
      if (magnitudes_.empty()) {
        apply_rows<false>(begin, end, x, y, step);
      } else {
        apply_rows<true>(begin, end, x, y, step);
      }
    });
  }

  [[nodiscard]] std::span<const Variable> order() const override { return order_; }
  [[nodiscard]] std::string name() const override { return "sparse-lanczos"; }

 private:
  template <bool Weighted>
  void apply_rows(std::size_t begin, std::size_t end, const double* x, double* __restrict y,
                  const Step step) const {
    for (std::size_t p = begin; p < end; ++p) {
      double sum = 0;
      for (std::size_t k = offsets_[p]; k < offsets_[p + 1]; ++k) {
        const std::uint64_t column = signed_columns_[k];
        const auto term =
            std::bit_cast<double>(std::bit_cast<std::uint64_t>(x[column / 2]) ^ (column << 63));
        sum += Weighted ? magnitudes_[k] * term : term;
      }
      step.finish((scale_ * sum) + (diagonal_.empty() ? 0 : diagonal_[p] * x[p]), x[p], y[p]);
    }
  }

  std::vector<Variable> order_;
  double scale_;
  Buffer<std::uint32_t> offsets_;
  Buffer<std::uint32_t> signed_columns_;  ///< twice the position, plus 1 for a negative entry
  Buffer<double> magnitudes_;             ///< empty if all are equal
  Buffer<double> diagonal_;
};

}  // namespace

std::unique_ptr<Operator> sparse_operator(const ScaledMatrix& matrix) {
  return std::make_unique<SparseOperator>(matrix);
}

}  // namespace planted::spectral
