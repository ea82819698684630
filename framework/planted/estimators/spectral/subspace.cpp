#include "planted/estimators/spectral/subspace.hpp"

#include <Eigen/Eigenvalues>
#include <cmath>

#include "planted/core/parallel.hpp"

namespace planted::spectral {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;

/// By then Lanczos would have been as fast.
constexpr int most_rounds = 20;
constexpr double most_degree = 200;
/// The Gram matrix of vectors that were amplified by e^12 keeps five digits.
constexpr double most_growth = 12;

/// A row of a panel fills a cache line, so one read serves an entry's products with all its
/// vectors.
constexpr int panel_width = 8;
using Panel = Eigen::Map<Eigen::Matrix<double, Eigen::Dynamic, panel_width, Eigen::RowMajor>,
                         Eigen::Aligned64>;

struct PanelOperator {
  void apply(const Panel* x, Panel* y, const Step& step) const {
    constexpr std::size_t ahead = 32;
    const SymmetricMatrix::Rows& rows = matrix.entries->rows();
    for (Variable i = 0; i < matrix.size(); ++i) {
      Eigen::RowVector<double, panel_width> sum = decltype(sum)::Zero();
      for (std::size_t k = rows.offsets[i]; k < rows.offsets[i + 1]; ++k) {
        __builtin_prefetch(&(*x)(rows.columns[std::min(k + ahead, rows.columns.size() - 1)], 0));
        sum += rows.values[k] * x->row(rows.columns[k]);
      }
      const double own = matrix.diagonal.empty() ? 0 : matrix.diagonal[i];
      y->row(i) = (step.product * matrix.scale * sum) + (step.kept * y->row(i)) +
                  (((step.product * own) + step.shift) * x->row(i));
    }
  }

  const ScaledMatrix& matrix;
};

/// The lower triangle of aᵀ b.
MatrixXd lower_product(const MatrixXd& a, const MatrixXd& b, const Monitor& monitor) {
  MatrixXd product = MatrixXd::Zero(a.cols(), a.cols());
  parallel_ranges(a.cols(), 48, [&](Index begin, Index end) {
    monitor.throw_if_stopped();
    product.block(begin, begin, a.cols() - begin, end - begin).noalias() =
        a.rightCols(a.cols() - begin).transpose() * b.middleCols(begin, end - begin);
  });
  return product;
}

}  // namespace

Subspace::Subspace(const ScaledMatrix& sparse, std::size_t count, Ends ends, Rng& rng)
    : matrix_(sparse), count_(static_cast<Index>(count)), ends_(ends) {
  // The spare vectors keep the damped part of the spectrum away from the last wanted value.
  const std::size_t width = round_up(count + (count / 8) + 8, panel_width);
  require_memory(24.0 * sparse.size() * width, "so many eigenvectors");
  basis_.resize(sparse.size(), width);
  images_.resizeLike(basis_);
  for (double& entry : basis_.reshaped()) entry = rng.uniform() - 0.5;
}

bool Subspace::improve(double error, double tolerance, const Monitor& monitor) {
  const double low = ends_.low - (0.05 * (ends_.high - ends_.low));
  // The lowest Ritz values may come from below the damped interval.
  const double cut = rounds_ == 0 ? (low + ends_.high) / 2 : values_[basis_.cols() - 4];
  ChebyshevFilter filter{.center = (cut + low) / 2, .radius = (cut - low) / 2};
  const auto growth = [&](double x) { return std::acosh((x - filter.center) / filter.radius); };
  // A Ritz vector holds only about `error` of the eigenvectors above it.
  double degree = std::min(most_degree, (most_growth - std::log(error)) / growth(ends_.high));
  if (rounds_ > 0) {
    const double needed = std::log(4 * error / tolerance) / growth(values_[count_ - 1]);
    if (rounds_ > 2 && !(needed <= degree * (most_rounds - rounds_))) return false;
    degree = std::min(degree, needed + 1);
  }
  if (!(degree >= 1)) return false;
  filter.degree = static_cast<int>(degree) | 1;
  ++rounds_;

  products_ += (filter.degree + 1) * basis_.cols();
  parallel_ranges(basis_.cols(), panel_width, [&](Index first, Index /*end*/) {
    monitor.throw_if_stopped();
    const PanelOperator product{matrix_};
    Buffer<double> both(2 * matrix_.size() * panel_width);
    Panel x(both.data(), basis_.rows(), panel_width);
    Panel y(both.data() + x.size(), basis_.rows(), panel_width);
    x = basis_.middleCols<panel_width>(first);
    filter.apply(product, &x, &y);
    product.apply(&y, &x, {});
    const auto unit = y.colwise().norm().cwiseInverse().eval();
    basis_.middleCols<panel_width>(first) = y * unit.asDiagonal();
    images_.middleCols<panel_width>(first) = x * unit.asDiagonal();
  });
  return rotate_to_ritz_vectors(monitor);
}

bool Subspace::rotate_to_ritz_vectors(const Monitor& monitor) {
  const Eigen::LLT<MatrixXd> gram(lower_product(basis_, basis_, monitor));
  if (gram.info() != Eigen::Success) return false;
  MatrixXd projected = lower_product(basis_, images_, monitor).selfadjointView<Eigen::Lower>();
  gram.matrixL().solveInPlace(projected);
  gram.matrixU().solveInPlace<Eigen::OnTheRight>(projected);
  const Eigen::SelfAdjointEigenSolver<MatrixXd> solver(projected);
  if (solver.info() != Eigen::Success) return false;
  values_ = solver.eigenvalues().reverse();
  ends_ = {std::min(ends_.low, values_.minCoeff()), std::max(ends_.high, values_[0])};
  const MatrixXd rotation = gram.matrixU().solve(solver.eigenvectors().rowwise().reverse());
  parallel_ranges(basis_.rows(), 1024, [&](Index begin, Index end) {
    monitor.throw_if_stopped();
    basis_.middleRows(begin, end - begin) *= rotation;
  });
  return true;
}

}  // namespace planted::spectral
