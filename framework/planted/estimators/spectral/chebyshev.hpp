#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>

#include "planted/estimators/spectral/operator.hpp"

namespace planted::spectral {

/// The factor by which a step of Lanczos should achieve more, when it orthogonalises against the
/// basis for so many pairs.
inline double basis_factor(std::size_t pairs) { return std::max(1.0, pairs / 24.0); }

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

  /// The eigenvalue that becomes `filtered`, or the top of the damped interval if that is higher.
  [[nodiscard]] double preimage(double filtered) const;

  /// y ← p(A) x, overwriting x.
  template <class Product, class Entries>
  void apply(Product& matrix, Entries* x, Entries* y) const {
    matrix.apply(x, y, {.product = 1 / radius, .shift = -center / radius});
    for (int k = 1; k < degree; ++k) {
      std::swap(x, y);
      matrix.apply(x, y, {.product = 2 / radius, .shift = -2 * center / radius, .kept = -1});
    }
  }
};

}  // namespace planted::spectral
