#pragma once

// The two kinds of Lanczos run that the eigensolver is made of. Only eigensolver.cpp includes
// this, since Eigen and Spectra are slow to compile.

#include <Spectra/SymEigsSolver.h>

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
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

/// What Lanczos sees: a polynomial of the matrix, on the complement of the pairs already found.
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
    floats_.empty() ? filter(doubles_.data(), x, y) : filter(floats_.data(), x, y);
    project_out(found_, {y, rows()});
  }

 private:
  template <class Real>
  void filter(Real* work, const double* x, double* y) const {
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

/// The Ritz values, ascending, of a run from the unit vector x that keeps no basis. It ends early
/// if the Krylov space closes to within `closed`, relative to the operator's norm.
inline VectorXd ritz_values(const FilteredOperator& matrix, const std::vector<Pair>& found,
                            VectorXd x, std::size_t steps, double closed) {
  VectorXd previous = VectorXd::Zero(x.size());
  VectorXd next(x.size());
  std::vector<double> alphas;
  std::vector<double> betas;
  for (double beta = 0, norm = 0; alphas.size() < steps;) {
    matrix.perform_op(x.data(), next.data());
    alphas.push_back(x.dot(next));
    next -= (alphas.back() * x) + (beta * previous);
    project_out(found, {next.data(), next.size()});
    betas.push_back(beta = next.norm());
    norm = std::max({norm, std::abs(alphas.back()), beta});
    if (beta <= closed * norm) break;
    previous.swap(x);
    x = next * (1 / beta);
  }
  const auto size = static_cast<Eigen::Index>(alphas.size());
  Eigen::SelfAdjointEigenSolver<MatrixXd> tridiagonal;
  tridiagonal.computeFromTridiagonal(VectorXd::Map(alphas.data(), size),
                                     VectorXd::Map(betas.data(), size - 1), Eigen::EigenvaluesOnly);
  return tridiagonal.eigenvalues();
}

/// Spectra's solver tests for convergence only when its basis is full, and hands out only vectors
/// that pass. This one can stop sooner, and always hands out its best.
class Lanczos : public Spectra::SymEigsSolver<FilteredOperator> {
 public:
  using SymEigsSolver::SymEigsSolver;

  /// After `init`, extends the basis without restarts until the Ritz estimates meet the tolerance.
  /// A test costs size³, so the next one is placed by the rate at which the estimates fall.
  void extend(double tolerance) {
    Eigen::Index step = m_nev;
    double earlier_miss = 0;
    for (Eigen::Index size = 1; size < m_ncv;) {
      const Eigen::Index next = std::min(m_ncv, size + step);
      m_fac.factorize_from(size, next, m_nmatop);
      size = next;
      const auto small = projection();
      const VectorXd estimates = small.eigenvectors().row(size - 1).tail(m_nev) * m_fac.f_norm();
      const double worst =
          estimates.cwiseQuotient(small.eigenvalues().tail(m_nev)).cwiseAbs().maxCoeff();
      if (worst < tolerance) return;
      const double miss = std::log(worst / tolerance);
      const double remaining = miss < earlier_miss ? step * miss / (earlier_miss - miss) : size;
      step = 1 + static_cast<Eigen::Index>(std::min(0.7 * remaining, size / 3.0));
      earlier_miss = miss;
    }
  }

  [[nodiscard]] std::vector<VectorXd> ritz_vectors() const {
    const Eigen::Index size = m_fac.subspace_dim();
    const auto small = projection();
    std::vector<VectorXd> vectors;
    for (Eigen::Index k = 1; k <= m_nev; ++k) {
      vectors.emplace_back(m_fac.matrix_V().leftCols(size) * small.eigenvectors().col(size - k));
    }
    return vectors;
  }

 private:
  [[nodiscard]] Eigen::SelfAdjointEigenSolver<MatrixXd> projection() const {
    const Eigen::Index size = m_fac.subspace_dim();
    const MatrixXd tridiagonal = m_fac.matrix_H().topLeftCorner(size, size);
    Eigen::SelfAdjointEigenSolver<MatrixXd> solver;
    solver.computeFromTridiagonal(tridiagonal.diagonal(), tridiagonal.diagonal(-1));
    return solver;
  }
};

}  // namespace planted::spectral
