#include "planted/estimators/spectral/eigensolver.hpp"

#include <Spectra/SymEigsSolver.h>

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>

#include "planted/core/random.hpp"
#include "planted/estimators/spectral/chebyshev.hpp"

namespace planted::spectral {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr std::size_t largest_direct = 48;
constexpr std::int64_t products_per_attempt = 20'000;

struct Pair {
  double value = 0;
  VectorXd vector;
  double residual = 0;
};

/// Counts the products of another operator, and lets the caller stop between them.
class WatchedOperator final : public Operator {
 public:
  WatchedOperator(const ScaledMatrix& matrix, const Monitor& monitor)
      : inner_(matrix.entries->is_dense() ? dense_operator(matrix) : sparse_operator(matrix)),
        monitor_(monitor) {}

  void apply(const double* x, double* y, const Step& step) override {
    monitor_.throw_if_stopped();
    inner_->apply(x, y, step);
    ++products_;
  }

  [[nodiscard]] std::span<const Variable> order() const override { return inner_->order(); }
  [[nodiscard]] std::string name() const override { return inner_->name(); }
  [[nodiscard]] std::int64_t products() const { return products_; }

 private:
  std::unique_ptr<Operator> inner_;
  const Monitor& monitor_;
  std::int64_t products_ = 0;
};

void project_out(const std::vector<Pair>& found, Eigen::Ref<VectorXd> x) {
  for (const Pair& pair : found) x -= pair.vector.dot(x) * pair.vector;
}

/// What Spectra sees: a polynomial of the matrix, on the complement of the pairs already found.
struct FilteredOperator {
  using Scalar = double;

  Operator& matrix;
  ChebyshevFilter filter;
  const std::vector<Pair>& found;
  mutable Buffer<double> input;
  mutable Buffer<double> output = Buffer<double>(input.size());

  [[nodiscard]] Index rows() const { return static_cast<Index>(input.size()); }

  void perform_op(const double* x, double* y) const {
    std::copy_n(x, rows(), input.begin());
    project_out(found, VectorXd::Map(input.data(), rows()));
    filter.apply(matrix, input.data(), output.data());
    project_out(found, VectorXd::Map(output.data(), rows()));
    std::copy(output.begin(), output.end(), y);
  }
};

/// Spectra hands out only the vectors that it takes to have converged. This hands out all.
class Lanczos : public Spectra::SymEigsSolver<FilteredOperator> {
 public:
  using SymEigsSolver::SymEigsSolver;

  [[nodiscard]] std::vector<VectorXd> ritz_vectors() const {
    const Eigen::SelfAdjointEigenSolver<MatrixXd> projected(m_fac.matrix_H());
    std::vector<VectorXd> vectors;
    for (Eigen::Index k = 1; k <= m_nev; ++k) {
      vectors.emplace_back(m_fac.matrix_V() * projected.eigenvectors().col(m_ncv - k));
    }
    return vectors;
  }
};

/// One Krylov space holds one vector per distinct eigenvalue. So the search goes in rounds, each
/// from a fresh start on the complement of what it has, until a probe finds nothing more.
class Search {
 public:
  Search(const ScaledMatrix& matrix, const EigenRequest& request)
      : matrix_(matrix),
        request_(request),
        n_(static_cast<Index>(matrix.size())),
        operator_(matrix, request.monitor),
        rng_(request.seed, Stream::Method) {}

  EigenSolution run() {
    const std::size_t most = std::max(request_.count, request_.max_count);
    if (matrix_.size() <= largest_direct || 4 * request_.count > matrix_.size()) {
      solve_directly(most);
      return solution(most, "direct");
    }
    find(probe(24 + (3 * request_.count)), request_.count);
    const std::size_t steps = std::clamp<std::size_t>(operator_.products() / 2, 40, 400);
    while (most > 1 && converged_ && 2 * found_.size() < matrix_.size()) {
      const std::vector<double> ritz = probe(steps);
      const std::size_t wanted = missing(ritz, most);
      if (wanted == 0) break;
      find(ritz, wanted);
    }
    return solution(most, operator_.name());
  }

 private:
  VectorXd random_direction() {
    VectorXd x(n_);
    for (double& entry : x) entry = rng_.uniform() - 0.5;
    project_out(found_, x);
    x.normalize();
    return x;
  }

  /// The distinct Ritz values, descending, of a short Lanczos run that keeps no basis.
  std::vector<double> probe(std::size_t steps) {
    VectorXd x = random_direction();
    VectorXd y(n_);
    std::vector<double> alphas;
    std::vector<double> betas;
    for (double beta = 0; alphas.size() < steps; x.swap(y)) {
      operator_.apply(x.data(), y.data(), {.kept = -beta});
      alphas.push_back(x.dot(y));
      y -= alphas.back() * x;
      project_out(found_, y);
      betas.push_back(beta = y.norm());
      norm_ = std::max({norm_, std::abs(alphas.back()), beta});
      if (beta <= request_.tolerance * norm_ / 100) break;
      y *= 1 / beta;
    }
    const auto size = static_cast<Index>(alphas.size());
    Eigen::SelfAdjointEigenSolver<MatrixXd> tridiagonal;
    tridiagonal.computeFromTridiagonal(VectorXd::Map(alphas.data(), size),
                                       VectorXd::Map(betas.data(), size - 1),
                                       Eigen::EigenvaluesOnly);
    norm_ = std::max(norm_, tridiagonal.eigenvalues().cwiseAbs().maxCoeff());
    std::vector<double> ritz;
    for (const double value : tridiagonal.eigenvalues().reverse()) {
      if (ritz.empty() || ritz.back() - value > allowed_residual() / 100) ritz.push_back(value);
    }
    return ritz;
  }

  /// How many more pairs the Ritz values of the complement call for.
  [[nodiscard]] std::size_t missing(const std::vector<double>& ritz, std::size_t most) const {
    if (found_.size() < request_.count) return request_.count - found_.size();
    double bar = std::min(found_[request_.count - 1].value, request_.also_above);
    if (found_.size() >= most) bar = std::max(bar, found_[most - 1].value);
    const auto above = std::count_if(
        ritz.begin(), ritz.end(), [&](double value) { return value > bar + allowed_residual(); });
    return std::min({static_cast<std::size_t>(above), most, matrix_.size() / 4});
  }

  /// Adds up to `wanted` pairs. A failed check brings a tighter tolerance, and then no filter.
  void find(const std::vector<double>& ritz, std::size_t wanted) {
    wanted = std::min(wanted, ritz.size());
    std::vector<Pair> pairs{measured(random_direction())};
    double tolerance = request_.tolerance / 4;
    for (int attempt = 0; attempt < 3 && !accurate(pairs); ++attempt, tolerance /= 30) {
      if (ritz.size() == 1) break;  // every direction is as good as another
      VectorXd start = VectorXd::Zero(n_);
      for (const Pair& pair : pairs) start += pair.vector;
      const int degree = attempt < 2 ? useful_degree() : 1;
      pairs = lanczos(ChebyshevFilter::above(ritz, wanted, degree), wanted, start, tolerance);
    }
    converged_ = converged_ && accurate(pairs);
    for (Pair& pair : pairs) found_.push_back(std::move(pair));
    std::stable_sort(found_.begin(), found_.end(),
                     [](const Pair& a, const Pair& b) { return a.value > b.value; });
  }

  /// The degree at which products cost a few times as much as Spectra's own work.
  [[nodiscard]] int useful_degree() const {
    return static_cast<int>(100 * matrix_.size() / (matrix_.size() + 2 * matrix_.entries->pairs()));
  }

  std::vector<Pair> lanczos(const ChebyshevFilter& filter, std::size_t wanted,
                            const VectorXd& start, double tolerance) {
    const Index basis = std::min<Index>(n_, (2 * wanted) + (filter.degree > 3 ? 6 : 16));
    require_memory(8.0 * n_ * ((2 * basis) + found_.size() + 8), "the Lanczos basis");
    FilteredOperator filtered{operator_, filter, found_, Buffer<double>(n_)};
    Lanczos solver(filtered, static_cast<Index>(wanted), basis);
    solver.init(start.data());
    const Index restarts = 100 + (2 * products_per_attempt / (basis * filter.degree));
    solver.compute(Spectra::SortRule::LargestAlge, restarts, std::max(tolerance, 1e-15));
    std::vector<Pair> pairs;
    for (VectorXd& vector : solver.ritz_vectors()) pairs.push_back(measured(std::move(vector)));
    return pairs;
  }

  void solve_directly(std::size_t most) {
    require_memory(16.0 * n_ * n_, "a direct solve for so many eigenvectors");
    MatrixXd dense = MatrixXd::Zero(n_, n_);
    matrix_.copy_to({dense.data(), static_cast<std::size_t>(dense.size())});
    const Eigen::SelfAdjointEigenSolver<MatrixXd> solver(dense);
    for (Index k = n_ - 1; k >= 0 && found_.size() < most; --k) {
      VectorXd vector = solver.eigenvectors().col(k);
      const auto order = operator_.order();
      for (std::size_t p = 0; p < order.size(); ++p) vector[p] = solver.eigenvectors()(order[p], k);
      found_.push_back(measured(std::move(vector)));
    }
    norm_ = solver.eigenvalues().cwiseAbs().maxCoeff();
    converged_ = accurate(found_);
  }

  Pair measured(VectorXd vector) {
    vector.normalize();
    VectorXd image(n_);
    operator_.apply(vector.data(), image.data(), {});
    const double value = vector.dot(image);
    const double residual = (image - value * vector).norm();
    return {value, std::move(vector), residual};
  }

  [[nodiscard]] double allowed_residual() const { return request_.tolerance * norm_; }

  [[nodiscard]] bool accurate(const std::vector<Pair>& pairs) const {
    return std::all_of(pairs.begin(), pairs.end(),
                       [&](const Pair& pair) { return pair.residual <= allowed_residual(); });
  }

  [[nodiscard]] EigenSolution solution(std::size_t most, std::string kernel) const {
    EigenSolution result{{}, converged_, operator_.products(), std::move(kernel)};
    const auto order = operator_.order();
    for (std::size_t k = 0; k < std::min(most, found_.size()); ++k) {
      const Pair& pair = found_[k];
      if (k >= request_.count && pair.value <= request_.also_above) break;
      const double sign = pair.vector.maxCoeff() >= -pair.vector.minCoeff() ? 1 : -1;
      std::vector<double>& vector = result.pairs.vectors.emplace_back(n_);
      for (Index p = 0; p < n_; ++p) vector[order.empty() ? p : order[p]] = sign * pair.vector[p];
      result.pairs.values.push_back(pair.value);
      result.pairs.residual = std::max(result.pairs.residual, pair.residual);
    }
    return result;
  }

  const ScaledMatrix& matrix_;
  const EigenRequest& request_;
  Index n_;
  WatchedOperator operator_;
  Rng rng_;
  std::vector<Pair> found_;  ///< descending
  double norm_ = 0;          ///< a lower bound on ‖A‖, and close to it
  bool converged_ = true;
};

/// A power of two near the largest entry, dividing by which keeps squares within range. Those of
/// float32 entries always are.
double unit_of(const ScaledMatrix& matrix) {
  double largest = 0;
  for (const double entry : matrix.entries->rows().values) {
    largest = std::max(largest, std::abs(matrix.scale * entry));
  }
  for (const double entry : matrix.diagonal) largest = std::max(largest, std::abs(entry));
  return std::isnormal(largest) ? std::ldexp(1.0, std::ilogb(largest)) : 1;
}

}  // namespace

EigenSolution largest_eigenpairs(const ScaledMatrix& matrix, const EigenRequest& request) {
  const double unit = unit_of(matrix);
  EigenRequest in_units = request;
  in_units.also_above /= unit;
  EigenSolution solution = Search(matrix.times(1 / unit), in_units).run();
  for (double& value : solution.pairs.values) value *= unit;
  solution.pairs.residual *= unit;
  return solution;
}

}  // namespace planted::spectral
