// On a complete graph with weak couplings w_ij x_i x_j, a message differs little from its
// sender's belief. Expanding in that difference leaves one belief per variable, with log weights
//
//     x (Σ_j w_ij m_j − V_i m_i') + V_i x²/2,    V_i = Σ_j w_ij² var_j,
//
// where m are the means and m_i' is the mean that the others last saw: the Onsager correction.

#include <array>
#include <cmath>
#include <functional>

#include "planted/core/instruction_set.hpp"
#include "planted/core/parallel.hpp"
#include "planted/estimators/dot.hpp"
#include "planted/estimators/message_passing/node_terms.hpp"
#include "planted/estimators/message_passing/solver.hpp"
#include "planted/estimators/spectral/operator.hpp"
#include "planted/plugin/plugin.hpp"

namespace planted::message_passing {
namespace {

double sum(std::span<const double> x) { return std::accumulate(x.begin(), x.end(), 0.0); }

std::vector<double> row_squares(const SymmetricMatrix& matrix) {
  std::vector<double> squares(matrix.size());
  parallel_ranges(matrix.size(), 256, [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) {
      std::array<double, SymmetricMatrix::row_padding> sums{};
      const float* row = matrix.dense_row(i);
      for (std::size_t j = 0; j < matrix.stride(); j += sums.size()) {
        for (std::size_t k = 0; k < sums.size(); ++k) sums[k] += double{row[j + k]} * row[j + k];
      }
      squares[i] = sum(sums);
    }
  });
  return squares;
}

/// Whether the couplings of a binary graph are infinite, or so large that their squares would be.
bool noiseless_spins(const FactorGraph& graph) {
  return std::abs(graph.scale()) > 1e100 && graph.structure().binary;
}

class AmpSolver final : public Solver {
 public:
  explicit AmpSolver(const FactorGraph& graph)
      : graph_(graph),
        values_(graph.structure().product_values),
        beliefs_(graph),
        noise_(row_squares(*graph.couplings())),
        means_(graph.size()),
        variances_(graph.size()),
        pulls_(graph.size()),
        log_weights_(graph.size(), graph.max_states()) {
    double scale = graph.scale();
    if (noiseless_spins(graph)) {
      // Any coupling that saturates the beliefs will do, and there is no noise to correct for.
      if (values_.empty()) values_ = spin_values();
      scale = std::copysign(1e3 / std::sqrt(std::max(sum(noise_), 1e-300)), scale);
      std::ranges::fill(noise_, 0);
    }
    for (double& row : noise_) row *= scale * scale;
    total_noise_ = sum(noise_);
    couplings_ = spectral::dense_operator({graph.couplings(), scale});
  }

  void reset(const Marginals& beliefs) override {
    beliefs_.reset(beliefs);
    seen_means_.assign(graph_.size(), 0);
    started_ = false;
  }

  double sweep(double damping) override {
    const double kept = std::exchange(started_, true) ? damping : 0;
    const double variance = multiply();
    std::vector<double> fresh(values_.size());
    double squares = 0;
    for (Variable i = 0; i < graph_.size(); ++i) {
      const double reaction = noise_[i] * variance;
      const double field = pulls_[i] - (reaction * seen_means_[i]);
      const std::span<double> damped = log_weights_[i];
      beliefs_.local_field(i, fresh);
      for (std::size_t a = 0; a < values_.size(); ++a) {
        fresh[a] += values_[a] * (field + (reaction * values_[a] / 2));
        damped[a] = kept > 0 ? (kept * damped[a]) + ((1 - kept) * fresh[a]) : fresh[a];
      }
      seen_means_[i] = (kept * seen_means_[i]) + ((1 - kept) * means_[i]);
      // A saturated belief stands still while its damped log weights move, so the step is judged
      // by where it aims.
      softmax(fresh);
      for (std::size_t a = 0; a < values_.size(); ++a) {
        squares += std::pow((1 - damping) * (fresh[a] - beliefs_.marginals()[i][a]), 2);
      }
    }
    for (Variable i = 0; i < graph_.size(); ++i) {
      std::ranges::copy(log_weights_[i], fresh.begin());
      softmax(fresh);
      beliefs_.replace(i, fresh);
    }
    return squares;
  }

  Result measure(bool edge_agreement) override {
    Result result{.marginals = beliefs_.marginals(), .kernel = "dense/" + instruction_set()};
    const double variance = multiply();
    if (edge_agreement) result.edge_agreement = agreements();
    if (noiseless_spins(graph_)) return result;

    double entropy = 0;
    for (const double p : result.marginals.values()) entropy -= p > 0 ? p * std::log(p) : 0;
    const double mean_field = graph_.constant() + beliefs_.mean_fields() +
                              beliefs_.mean_all_pairs() + (dot(means_, pulls_) / 2);
    // A pair's fluctuations add z²/2 to log_z, for z = w √(var var). As ln cosh z, that term is
    // the same where it is small, and stays below the coupling itself where it is not.
    const double pairs = fluctuating_pairs();
    const double z = variance * std::sqrt(total_noise_ / (2 * pairs));
    result.log_z = entropy + mean_field + (pairs * (z + std::log1p(std::expm1(-2 * z) / 2)));
    result.energy = -mean_field - (pairs * z * std::tanh(z));
    return result;
  }

 private:
  /// Fills means_, variances_ and pulls_. Returns the mean variance, weighted by noise_.
  double multiply() {
    for (Variable i = 0; i < graph_.size(); ++i) {
      const std::span<const double> belief = beliefs_.marginals()[i];
      means_[i] = dot(belief, values_);
      variances_[i] = 0;
      for (std::size_t a = 0; a < values_.size(); ++a) {
        variances_[i] += belief[a] * (values_[a] - means_[i]) * (values_[a] - means_[i]);
      }
    }
    couplings_->apply(means_.data(), pulls_.data(), {});
    return total_noise_ > 0 ? dot(noise_, variances_) / total_noise_ : 0;
  }

  /// The effective number of pairs among which the fluctuations are shared.
  [[nodiscard]] double fluctuating_pairs() const {
    std::vector<double> shares(noise_.size());
    std::ranges::transform(noise_, variances_, shares.begin(), std::multiplies());
    if (!(normalize(shares) > 1e-200)) return 1;
    const double variables = 1 / dot(shares, shares);
    return std::max(1.0, variables * (variables - 1) / 2);
  }

  /// To first order in each coupling.
  [[nodiscard]] std::vector<double> agreements() const {
    require_memory(8.0 * graph_.edge_count(), "the agreement of every pair");
    const Marginals& marginals = beliefs_.marginals();
    std::vector<double> values;
    values.reserve(graph_.edge_count());
    graph_.for_each_edge([&](const Edge& edge) {
      double equal = 0;
      for (std::size_t a = 0; a < values_.size(); ++a) {
        const double product = (values_[a] - means_[edge.from]) * (values_[a] - means_[edge.to]);
        equal += marginals[edge.from][a] * marginals[edge.to][a] * (1 + (edge.weight * product));
      }
      values.push_back(std::clamp(equal, 0.0, 1.0));
    });
    return values;
  }

  const FactorGraph& graph_;
  std::vector<double> values_;
  Beliefs beliefs_;
  std::unique_ptr<spectral::Operator> couplings_;
  std::vector<double> noise_;  ///< Σ_j w_ij²
  double total_noise_ = 0;

  std::vector<double> means_;
  std::vector<double> variances_;
  std::vector<double> pulls_;       ///< Σ_j w_ij m_j
  std::vector<double> seen_means_;  ///< m', damped like the log weights that it went into
  Marginals log_weights_;
  bool started_ = false;
};

Refusal refusal(const Problem& problem, const Options& /*options*/) {
  const Structure& structure = problem.graph.structure();
  if (!structure.complete) return "needs a dense matrix of couplings; use bp";
  if (noiseless_spins(problem.graph)) return std::nullopt;
  if (structure.hard_couplings) return "needs finite couplings; use exact or bp";
  if (structure.product_values.empty()) {
    return "needs couplings that are products of the states' values; use bp";
  }
  return std::nullopt;
}

Result run(const Problem& problem, const Options& options) {
  const FactorGraph& graph = problem.graph;
  AmpSolver solver(graph);
  // All variables move at once, so they overshoot without damping; an all-pairs field, the more so.
  return solve(solver, problem, options,
               {.updates_per_sweep = graph.size(), .damping = graph.all_pairs() ? 0.5 : 0.3});
}

}  // namespace
}  // namespace planted::message_passing

PLANTED_PLUGIN(registry) {
  using namespace planted;
  registry.add(Method{
      .name = "amp",
      .summary = "approximate message passing: belief propagation's limit on large dense matrices",
      .options = message_passing::iteration_options(),
      .refusal = message_passing::refusal,
      .run = message_passing::run});
}
