#include "planted/estimators/spectral/eigensolver.hpp"

#include <Spectra/SymEigsSolver.h>

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "planted/core/random.hpp"
#include "planted/estimators/spectral/filtered_operator.hpp"
#include "planted/estimators/spectral/subspace.hpp"

namespace planted::spectral {
namespace {

using Eigen::Index;

constexpr std::size_t largest_direct = 48;
/// Lanczos needs fewer products than subspace iteration, but orthogonalises one vector at a time.
/// On block models of mean degree 10 to 60 the two are level at 50 vectors.
constexpr std::size_t fewest_in_block = 64;
constexpr std::int64_t products_per_attempt = 20'000;
/// Spectra hands out only the Ritz pairs that meet its tolerance. All meet this one.
constexpr double any_residual = 1e20;

/// Mixed takes the products in float32, and the sums over a whole vector in double.
enum class Precision : std::uint8_t { Single, Mixed, Double };

/// One run of Spectra.
struct Iteration {
  Index count = 1;
  Index basis = 2;
  Spectra::SortRule end = Spectra::SortRule::LargestAlge;
  Index restarts = 1;
  double tolerance = any_residual;
  bool vectors = true;
};

struct RitzPairs {
  VectorXd values;  ///< descending
  MatrixXd vectors;
};

/// Counts the products of another operator, and lets the caller stop between them.
class CountingOperator final : public Operator {
 public:
  CountingOperator(const ScaledMatrix& matrix, const Monitor& monitor)
      : inner_(matrix.entries->is_dense() ? dense_operator(matrix) : sparse_operator(matrix)),
        monitor_(monitor) {}

  void apply(const double* x, double* y, const Step& step) override { next().apply(x, y, step); }
  void apply(const float* x, float* y, const Step& step) override { next().apply(x, y, step); }

  [[nodiscard]] std::span<const Variable> order() const override { return inner_->order(); }
  [[nodiscard]] std::string name() const override { return inner_->name(); }
  [[nodiscard]] std::int64_t products() const { return products_; }

 private:
  Operator& next() {
    monitor_.throw_if_stopped();
    // How many it will take is not known, so the bar only shows that they go on.
    if (++products_ % 16 == 0)
      monitor_.report("finding eigenvectors", products_ / (products_ + 500.0));
    return *inner_;
  }

  std::unique_ptr<Operator> inner_;
  const Monitor& monitor_;
  std::int64_t products_ = 0;
};

/// One Krylov space holds one vector per distinct eigenvalue. So the search goes in rounds, each
/// from a fresh start on the complement of what it has, until a probe finds nothing more.
class DeflatedLanczos {
 public:
  DeflatedLanczos(const ScaledMatrix& matrix, const EigenRequest& request)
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
    try {
      find_all(most);
    } catch (const Interrupted& stop) {
      if (!stop.out_of_time || found_.size() + latest_.size() == 0) throw;
      keep_latest();
      EigenSolution partial = solution(most, operator_.name());
      partial.converged = false;
      partial.out_of_time = true;
      return partial;
    }
    return solution(most, operator_.name());
  }

 private:
  void find_all(std::size_t most) {
    if (request_.count >= fewest_in_block && !matrix_.entries->is_dense()) find_as_block();
    // A block from a random start misses no copy.
    if (found_.size() == request_.count && most == request_.count) return;
    if (const std::size_t left = request_.count - found_.size(); left > 0) find(survey(left), left);
    // A copy that was missed shows in fewer products than it took to resolve the original.
    const std::size_t products = std::clamp<std::size_t>(operator_.products() / 2, 40, 1000);
    const std::int64_t budget = 2000 + (4 * operator_.products());
    const bool may_be_more =
        request_.count > 1 || (most > 1 && found_[0].value > request_.also_above);
    while (may_be_more && converged_ && 2 * found_.size() < matrix_.size()) {
      std::vector<double> ritz = survey(1);
      std::size_t wanted = missing(ritz, most);
      if (wanted == 0 && ritz.size() > 1) {
        const auto filter = ChebyshevFilter::above(ritz, 1, useful_degree());
        wanted = missing(probe(filter, ceil_div(products, filter.degree) + 1), most);
      }
      if (wanted == 0) break;
      complete_ = operator_.products() < budget || missing(ritz, request_.count) > 0;
      if (!complete_ && most > request_.count) break;
      find(wanted == 1 ? ritz : survey(wanted), wanted);
    }
  }

  /// Adds the leading pairs that subspace iteration gets right in a reasonable time.
  void find_as_block() {
    const std::vector<double> ends = survey(10);
    if (ends.size() == 1) return;
    Subspace block(matrix_, request_.count, {ends.back(), ends.front()}, rng_);
    const auto first_inaccurate = [&] {
      return std::ranges::find_if_not(
          latest_, [&](const Eigenpair& pair) { return pair.residual <= allowed_residual(); });
    };
    for (double error = 1; error > request_.tolerance;) {
      if (!block.improve(error, request_.tolerance, request_.monitor)) break;
      latest_.resize(request_.count);
      for (std::size_t k = 0; k < latest_.size(); ++k)
        latest_[k] = measured(in_operator_order(block.vector(k)));
      error = std::ranges::max(latest_, {}, &Eigenpair::residual).residual / norm_;
    }
    block_products_ = block.products();
    latest_.erase(first_inaccurate(), latest_.end());
    keep_latest();
  }

  VectorXd random_direction() {
    VectorXd x(n_);
    for (double& entry : x) entry = rng_.uniform() - 0.5;
    project_out<double>(found_, {x.data(), n_});
    x.normalize();
    return x;
  }

  /// Float32 halves the cache misses of a sparse product, and of Spectra's own work.
  [[nodiscard]] bool may_be_rough() const {
    return useful_degree() > 1 && request_.tolerance >= 1e-6;
  }

  /// Spectra's Ritz pairs that meet the tolerance; none unless all `count` do.
  template <class Real, class Product>
  RitzPairs iterate_in(const ChebyshevFilter& filter, const VectorXd& start, const Iteration& how) {
    FilteredOperator<Real, Product> matrix(operator_, matrix_.size(), filter, found_);
    Spectra::SymEigsSolver solver(matrix, how.count, how.basis);
    solver.init(start.cast<Real>().eval().data());
    solver.compute(how.end, how.restarts, how.tolerance);
    if (solver.info() != Spectra::CompInfo::Successful) return {};
    return {solver.eigenvalues().template cast<double>(),
            solver.eigenvectors(how.vectors ? how.count : 0).template cast<double>()};
  }

  RitzPairs iterate(const ChebyshevFilter& filter, const VectorXd& start, const Iteration& how,
                    Precision precision) {
    if (!may_be_rough() || precision == Precision::Double)
      return iterate_in<double, double>(filter, start, how);
    return precision == Precision::Single ? iterate_in<float, float>(filter, start, how)
                                          : iterate_in<double, float>(filter, start, how);
  }

  /// Distinct lower bounds on the top eigenvalues of the complement, descending.
  std::vector<double> probe(const ChebyshevFilter& filter, std::size_t steps) {
    const Index basis =
        std::min<Index>({static_cast<Index>(steps), most_vectors(), n_ - std::ssize(found_)});
    const Iteration once{
        .count = basis - 1, .basis = basis, .end = Spectra::SortRule::BothEnds, .vectors = false};
    const VectorXd values = iterate(filter, random_direction(), once, Precision::Single).values;
    std::vector<double> ritz;
    for (const double value : values) ritz.push_back(filter.preimage(value));
    norm_ = std::max({norm_, std::abs(ritz.front()), std::abs(ritz.back())});
    const auto same = [&](double a, double b) {
      return a - b <= allowed_residual() * (may_be_rough() ? 1 : 0.01);
    };
    ritz.erase(std::unique(ritz.begin(), ritz.end(), same), ritz.end());
    return ritz;
  }

  /// A probe that is long enough to place a filter, or else only to gauge the spectrum's width.
  std::vector<double> survey(std::size_t wanted) {
    const Eigenpair any = measured(random_direction());
    if (any.residual <= allowed_residual() / 100) return {any.value};
    // Spectra needs a shift on a matrix of low rank.
    return probe({.center = any.value, .radius = any.residual},
                 useful_degree() > 1 ? 11 + (3 * wanted) : 3 + wanted);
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

  /// Adds up to `wanted` pairs.
  void find(const std::vector<double>& ritz, std::size_t wanted) {
    wanted = std::min(wanted, ritz.size());
    const auto improve = [&](int attempt, double tolerance) {
      // Spectra loses the orthogonality of its first step if the start is nearly an eigenvector.
      VectorXd start = std::min(1.0, 1e-12 / request_.tolerance) * random_direction();
      for (const Eigenpair& pair : latest_) start += pair.vector;
      std::vector<Eigenpair> pairs = lanczos(ritz, wanted, start, attempt, tolerance);
      if (!pairs.empty()) latest_ = std::move(pairs);
    };
    if (ritz.size() == 1) latest_ = {measured(random_direction())};  // any direction will do
    // Rough vectors come first if time may run out, and last if no others are found.
    constexpr std::array rough{any_residual, 1e-2, 1e-4};
    for (std::size_t k = 0; request_.monitor.deadline && k < rough.size() && !accurate(latest_);
         ++k)
      improve(0, rough[k]);
    for (int attempt = 0; attempt < 4 && !accurate(latest_); ++attempt)
      improve(attempt, request_.tolerance);
    for (std::size_t k = rough.size(); latest_.empty() && k-- > 0;) improve(0, rough[k]);
    converged_ = converged_ && accurate(latest_);
    keep_latest();
  }

  void keep_latest() {
    for (Eigenpair& pair : std::exchange(latest_, {})) found_.push_back(std::move(pair));
    std::sort(found_.begin(), found_.end(),
              [](const Eigenpair& a, const Eigenpair& b) { return a.value > b.value; });
  }

  /// The degree at which products cost a few times as much as Spectra's own work.
  [[nodiscard]] int useful_degree() const {
    return static_cast<int>(100 * basis_factor(request_.count) * matrix_.size() /
                            (matrix_.size() + 2 * matrix_.entries->pairs()));
  }

  /// The number of Lanczos vectors that fit in 800 MB.
  [[nodiscard]] Index most_vectors() const { return std::max<Index>(20, 100'000'000 / n_); }

  /// Returns no pairs if they do not converge. Most problems end in attempt 0. On millions of rows
  /// its float32 sums fall just short, which a few steps in attempt 1 mend. Then come double
  /// precision with a tighter tolerance, and last no filter.
  std::vector<Eigenpair> lanczos(const std::vector<double>& ritz, std::size_t wanted,
                                 const VectorXd& start, int attempt, double tolerance) {
    const auto filter = ChebyshevFilter::above(ritz, wanted, attempt < 3 ? useful_degree() : 1);
    // Convergence shows only at a restart, so a basis of long steps is kept short.
    const bool quick = filter.degree > 1 && attempt < 2;
    const std::size_t spare = quick ? 8 >> attempt : 20;
    const Index basis = std::min<Index>(n_ - found_.size(), (2 * wanted) + spare);
    require_memory(8.0 * n_ * (basis + found_.size() + 8), "the Lanczos basis");
    const double width = std::max(ritz.front() - ritz.back(), norm_);

    // A polynomial widens the gaps, and so overstates the residual that the matrix itself leaves.
    const double margin = attempt > 1 ? 100 : (quick && attempt == 0 ? 1 : 2.5);
    const Iteration how{
        .count = static_cast<Index>(wanted),
        .basis = basis,
        .restarts = static_cast<Index>(2 * products_per_attempt / (spare * filter.degree)),
        .tolerance = tolerance * norm_ / width / margin};
    const MatrixXd vectors =
        iterate(filter, start, how, quick ? static_cast<Precision>(attempt) : Precision::Double)
            .vectors;
    std::vector<Eigenpair> pairs;
    for (const auto& vector : vectors.colwise()) pairs.push_back(measured(vector));
    return pairs;
  }

  void solve_directly(std::size_t most) {
    require_memory(16.0 * n_ * n_, "a direct solve for so many eigenvectors");
    request_.monitor.throw_unless_time_for(1e-9 * n_ * n_ * n_);  // 1 s for 1000 rows
    MatrixXd dense = MatrixXd::Zero(n_, n_);
    matrix_.copy_to({dense.data(), static_cast<std::size_t>(dense.size())});
    const Eigen::SelfAdjointEigenSolver<MatrixXd> solver(dense);
    for (Index k = n_ - 1; k >= 0 && found_.size() < most; --k)
      found_.push_back(measured(in_operator_order(solver.eigenvectors().col(k))));
    norm_ = solver.eigenvalues().cwiseAbs().maxCoeff();
    converged_ = accurate(found_);
  }

  [[nodiscard]] VectorXd in_operator_order(const Eigen::Ref<const VectorXd>& vector) const {
    return operator_.order().empty() ? VectorXd(vector) : VectorXd(vector(operator_.order()));
  }

  Eigenpair measured(VectorXd vector) {
    vector.normalize();
    VectorXd image(n_);
    operator_.apply(vector.data(), image.data(), {});
    const double value = vector.dot(image);
    const double residual = (image - value * vector).norm();
    norm_ = std::max(norm_, std::abs(value));
    return {value, std::move(vector), residual};
  }

  [[nodiscard]] double allowed_residual() const { return request_.tolerance * norm_; }

  [[nodiscard]] bool accurate(const std::vector<Eigenpair>& pairs) const {
    return !pairs.empty() && std::all_of(pairs.begin(), pairs.end(), [&](const Eigenpair& pair) {
      return pair.residual <= allowed_residual();
    });
  }

  [[nodiscard]] EigenSolution solution(std::size_t most, std::string kernel) const {
    EigenSolution result{
        {}, converged_, complete_, operator_.products() + block_products_, std::move(kernel)};
    const auto order = operator_.order();
    for (std::size_t k = 0; k < std::min(most, found_.size()); ++k) {
      const Eigenpair& pair = found_[k];
      if (k >= request_.count && pair.value <= request_.also_above) break;
      const double sign = pair.vector.maxCoeff() >= -pair.vector.minCoeff() ? 1 : -1;
      std::vector<double>& vector = result.pairs.vectors.emplace_back(n_);
      for (Index p = 0; p < n_; ++p) vector[order.empty() ? p : order[p]] = sign * pair.vector[p];
      result.pairs.values.push_back(pair.value);
      result.pairs.residual = std::max(result.pairs.residual, pair.residual);
    }
    result.complete &=
        result.pairs.values.size() < most || result.pairs.values.back() <= request_.also_above;
    return result;
  }

  const ScaledMatrix& matrix_;
  const EigenRequest& request_;
  Index n_;
  CountingOperator operator_;
  Rng rng_;
  std::vector<Eigenpair> found_;   ///< descending
  std::vector<Eigenpair> latest_;  ///< the best so far of those that are being sought
  double norm_ = 0;                ///< a lower bound on ‖A‖, and close to it
  std::int64_t block_products_ = 0;
  bool converged_ = true;
  bool complete_ = true;
};

}  // namespace

EigenSolution largest_eigenpairs(const ScaledMatrix& matrix, const EigenRequest& request) {
  const double unit = matrix.unit();
  EigenRequest in_units = request;
  in_units.also_above /= unit;
  EigenSolution solution = DeflatedLanczos(matrix.times(1 / unit), in_units).run();
  for (double& value : solution.pairs.values) value *= unit;
  solution.pairs.residual *= unit;
  return solution;
}

}  // namespace planted::spectral
