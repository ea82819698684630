#pragma once

#include <cstddef>
#include <span>

#include "planted/estimators/spectral/operator.hpp"

namespace planted::spectral {

/// A Chebyshev polynomial of odd degree. It stays within ±1 from center − radius to center +
/// radius, grows above that interval, and is negative below it. So it has the same top
/// eigenvectors as the matrix, and Lanczos orthogonalises only once per `degree` products.
struct ChebyshevFilter {
  double center = 0;
  double radius = 1;
  int degree = 1;

  /// Maps the spectrum to about [1, 2]. Spectra needs that shift on matrices of low rank.
  /// `ritz` are two or more distinct Ritz values, descending.
  static ChebyshevFilter linear(std::span<const double> ritz);

  /// Damps what lies below the top `wanted` eigenvalues, with at most this degree.
  static ChebyshevFilter above(std::span<const double> ritz, std::size_t wanted, int max_degree);

  /// y ← p(A) x, overwriting x.
  void apply(Operator& matrix, double* x, double* y) const;
};

}  // namespace planted::spectral
