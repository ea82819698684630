#pragma once

#include <Eigen/Core>

#include "planted/core/monitor.hpp"
#include "planted/core/random.hpp"
#include "planted/estimators/spectral/chebyshev.hpp"

namespace planted::spectral {

/// Chebyshev-filtered subspace iteration (Zhou, Saad, Tiago and Chelikowsky 2006) for the top
/// `count` eigenvectors. It orthogonalises a few times in all, by matrix products.
class Subspace {
 public:
  /// Ritz values that are close to the two ends of the spectrum.
  struct Ends {
    double low = 0;
    double high = 0;
  };

  Subspace(const ScaledMatrix& sparse, std::size_t count, Ends ends, Rng& rng);

  /// One round from this relative error towards the tolerance. Returns false if that is out of
  /// reach, as where the last eigenvalue has many copies.
  bool improve(double error, double tolerance, const Monitor& monitor);

  /// The Ritz vector of the k-th largest value.
  [[nodiscard]] auto vector(std::size_t k) const { return basis_.col(k); }
  [[nodiscard]] std::int64_t products() const { return products_; }

 private:
  bool rotate_to_ritz_vectors(const Monitor& monitor);

  const ScaledMatrix& matrix_;
  Eigen::Index count_;
  Ends ends_;
  Eigen::MatrixXd basis_;
  Eigen::MatrixXd images_;
  Eigen::VectorXd values_;  ///< descending
  std::int64_t products_ = 0;
  int rounds_ = 0;
};

}  // namespace planted::spectral
