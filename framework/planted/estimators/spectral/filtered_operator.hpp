#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <vector>

#include "planted/estimators/spectral/chebyshev.hpp"

namespace planted::spectral {

using Eigen::MatrixXd;
using Eigen::VectorXd;

struct Pair {
  double value = 0;
  VectorXd vector;
  double residual = 0;
};

inline void project_out(const std::vector<Pair>& found, Eigen::Map<VectorXd> x) {
  for (const Pair& pair : found) x -= pair.vector.dot(x) * pair.vector;
}

/// What Spectra sees: a polynomial of the matrix, on the complement of the pairs already found.
class FilteredOperator {
 public:
  using Scalar = double;

  /// A `rough` one works in float32, which halves the cache misses of a sparse product.
  FilteredOperator(Operator& matrix, std::size_t size, ChebyshevFilter filter,
                   const std::vector<Pair>& found, bool rough)
      : matrix_(matrix),
        filter_(filter),
        found_(found),
        size_(size),
        doubles_(rough ? 0 : 2 * size),
        floats_(rough ? 2 * size : 0) {}

  [[nodiscard]] Eigen::Index rows() const { return static_cast<Eigen::Index>(size_); }

  /// The pairs found are eigenvectors, so projecting afterwards is as good as projecting before.
  void perform_op(const double* x, double* y) const {
    floats_.empty() ? filter_in(doubles_.data(), x, y) : filter_in(floats_.data(), x, y);
    project_out(found_, {y, rows()});
  }

 private:
  template <class Real>
  void filter_in(Real* work, const double* x, double* y) const {
    std::copy_n(x, size_, work);
    filter_.apply(matrix_, work, work + size_);
    std::copy_n(work + size_, size_, y);
  }

  Operator& matrix_;
  ChebyshevFilter filter_;
  const std::vector<Pair>& found_;
  std::size_t size_;
  mutable Buffer<double> doubles_;
  mutable Buffer<float> floats_;
};

}  // namespace planted::spectral
