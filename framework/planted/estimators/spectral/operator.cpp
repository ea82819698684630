#include "planted/estimators/spectral/operator.hpp"

namespace planted::spectral {

ScaledMatrix ScaledMatrix::of(const Matrix& matrix) {
  return {matrix, 1, {matrix->diagonal().begin(), matrix->diagonal().end()}};
}

ScaledMatrix ScaledMatrix::times(double factor) const {
  ScaledMatrix scaled{entries, scale * factor, diagonal};
  for (double& entry : scaled.diagonal) entry *= factor;
  return scaled;
}

void ScaledMatrix::copy_to(std::span<double> dense) const {
  for (Variable i = 0; i < size(); ++i) {
    double* row = &dense[i * size()];
    entries->for_each_in_row(i, [&](Variable j, double entry) { row[j] = scale * entry; });
    if (!diagonal.empty()) row[i] = diagonal[i];
  }
}

}  // namespace planted::spectral
