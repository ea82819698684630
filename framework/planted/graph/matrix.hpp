#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "planted/core/memory.hpp"
#include "planted/graph/types.hpp"

namespace planted {

class SymmetricMatrix;

/// An observation and the graphs built from it share one matrix.
using Matrix = std::shared_ptr<const SymmetricMatrix>;

/// An immutable symmetric matrix: dense in float32, or sparse (CSR, both triangles) in double.
/// The diagonal is held apart, so that a row is exactly a variable's couplings.
class SymmetricMatrix {
 public:
  struct Entry {
    Variable row;
    Variable column;
    double value;
  };

  /// Both triangles, columns ascending within a row, without the diagonal and without zeros.
  struct Rows {
    Buffer<std::uint32_t> offsets;  ///< size() + 1 of them
    Buffer<Variable> columns;
    Buffer<double> values;
  };

  /// Dense rows are padded with zeros to a multiple of this many entries, and aligned to it.
  static constexpr std::size_t row_padding = 16;
  static constexpr std::size_t max_pairs = 1'000'000'000;

  /// Each entry sets (row, column) and (column, row). Repeats add up, and zeros are dropped.
  static Matrix sparse(std::size_t n, std::span<const Entry> entries);

  /// Adopts rows that are already in order. `diagonal` is empty or has one entry per row.
  static Matrix sparse(Rows rows, std::vector<double> diagonal = {});

  /// fill(i, row) writes the entries (i, i) … (i, n − 1). It is called from several threads.
  static Matrix dense(std::size_t n, const std::function<void(Variable, std::span<float>)>& fill);

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool is_dense() const { return stride_ != 0; }

  /// The number of stored pairs i < j, which is all of them in a dense matrix.
  [[nodiscard]] std::size_t pairs() const {
    return is_dense() ? size_ * (size_ - 1) / 2 : rows_.columns.size() / 2;
  }

  [[nodiscard]] std::size_t degree(Variable i) const {
    return is_dense() ? size_ - 1 : rows_.offsets[i + 1] - rows_.offsets[i];
  }

  /// Empty when the whole diagonal is zero.
  [[nodiscard]] std::span<const double> diagonal() const { return diagonal_; }

  /// Σ_(i<j) of the squared entries.
  [[nodiscard]] double sum_of_squares() const { return sum_of_squares_; }

  /// Any entry, the diagonal included.
  [[nodiscard]] double operator()(Variable i, Variable j) const;

  /// Sparse matrices only.
  [[nodiscard]] const Rows& rows() const { return rows_; }

  /// Dense matrices only: stride() entries, with zero at position i. Rows are contiguous.
  [[nodiscard]] const float* dense_row(Variable i) const { return &dense_[i * stride_]; }
  [[nodiscard]] std::size_t stride() const { return stride_; }

  /// Calls visit(j, value) for the stored entries of row i off the diagonal, j ascending.
  template <class Visit>
  void for_each_in_row(Variable i, Visit visit) const {
    if (is_dense()) {
      const float* row = dense_row(i);
      for (Variable j = 0; j < size_; ++j) {
        if (j != i) visit(j, static_cast<double>(row[j]));
      }
    } else {
      for (std::size_t k = rows_.offsets[i]; k < rows_.offsets[i + 1]; ++k) {
        visit(rows_.columns[k], rows_.values[k]);
      }
    }
  }

 private:
  SymmetricMatrix() = default;

  static Matrix share(SymmetricMatrix matrix, std::vector<double> diagonal);

  std::size_t size_ = 0;
  std::size_t stride_ = 0;
  Buffer<float> dense_;
  Rows rows_;
  std::vector<double> diagonal_;
  double sum_of_squares_ = 0;
};

/// Sparse, without diagonal, ±1 where `matrix` is not zero. Shares `matrix` if it is that already.
Matrix signs(const Matrix& matrix);

/// The same, with +1 wherever `matrix` is not zero.
Matrix pattern(const Matrix& matrix);

/// The rows and columns `kept`, which must ascend.
Matrix submatrix(const SymmetricMatrix& matrix, std::span<const Variable> kept);

}  // namespace planted
