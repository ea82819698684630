// On a complete graph with weak couplings w_ij x_i x_j, a message differs little from its
// sender's belief. Expanding in that difference leaves one belief per variable, with log weights
//
//     x (Σ_j w_ij m_j − V_i m_i') + V_i x²/2,    V_i = Σ_j w_ij² var_j,
//
// where m are the means and m_i' is the mean that the others last saw: the Onsager correction.
//
// This holds only while the gain Σ_j w_ij² var_j² is below 1; beyond that, noise is amplified. A
// planted model meets the condition as n → ∞, but near its threshold a finite instance often has
// no fixed point that does. There each var_j in V_i is shrunk until the gain is below 1 again.

#include "planted/estimators/message_passing/amp_solver.hpp"

#include <Eigen/Core>
#include <cmath>

#include "planted/core/instruction_set.hpp"
#include "planted/core/parallel.hpp"
#include "planted/estimators/exact/softmax.hpp"
#include "planted/estimators/message_passing/node_terms.hpp"
#include "planted/estimators/spectral/operator.hpp"

namespace planted::message_passing {
namespace {

using PerVariable = Eigen::ArrayXd;
using PerState = Eigen::ArrayXXd;  ///< a row per variable, and a column per state
using MarginalRows = Eigen::Array<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

PerVariable row_squares(const SymmetricMatrix& matrix) {
  PerVariable squares(matrix.size());
  parallel_ranges(matrix.size(), 256, [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) {
      const Eigen::Map<const Eigen::VectorXf> row(matrix.dense_row(i), matrix.stride());
      squares[i] = row.squaredNorm();
      if (!(squares[i] > 1e-20 && squares[i] < 1e30)) squares[i] = row.cast<double>().squaredNorm();
    }
  });
  return squares;
}

class AmpSolver final : public Solver {
 public:
  AmpSolver(const FactorGraph& graph, bool planted)
      : graph_(graph),
        most_gain_(planted ? 1 - (0.5 / std::cbrt(graph.size() + 1.0)) : infinity),
        values_(graph.structure().product_values),
        fields_(graph.size(), graph.max_states()),
        shares_(row_squares(*graph.couplings())),
        pulls_(graph.size()),
        log_totals_(graph.size()) {
    double scale = graph.scale();
    // The total must be exact: near zero noise, log_z is a difference of huge terms.
    const double squares = 2 * graph.couplings()->sum_of_squares();
    if (noiseless_spins(graph)) {
      // Any coupling that saturates the beliefs will do, and there is no noise to correct for.
      if (values_.empty()) values_ = spin_values();
      scale = std::copysign(1e3 / std::sqrt(std::max(squares, 1e-300)), scale);
    }
    shares_ /= std::max(shares_.sum(), 1e-300);
    noise_ = shares_ * (noiseless_spins(graph) ? 0 : squares * scale * scale);
    couplings_ = spectral::dense_operator({graph.couplings(), scale});
    for (Variable i = 0; i < graph.size(); ++i) {
      for (int a = 0; a < graph.max_states(); ++a) fields_(i, a) = graph.field(i, a);
    }
  }

  void reset(const Marginals& beliefs) override {
    beliefs_ = columns_of(beliefs);
    seen_means_.setZero(graph_.size());
    sweeps_ = 0;
  }

  double sweep(double damping) override {
    multiply(beliefs_);
    aim();
    const double kept = sweeps_++ == 0 ? 0 : damping;
    seen_means_ = (kept * seen_means_) + ((1 - kept) * means_);
    if (kept > 0) {
      log_weights_ = (kept * log_weights_) + ((1 - kept) * aim_);
    } else {
      log_weights_ = aim_;
    }
    // A saturated belief stands still while its damped log weights move, so the step is judged by
    // where it aims.
    to_probabilities(aim_);
    const double squares = (aim_ - beliefs_).square().sum() * (1 - damping) * (1 - damping);
    beliefs_ = log_weights_;
    to_probabilities(beliefs_);
    return squares;
  }

  Result measure(bool edge_agreement) override {
    Result result{.marginals = Marginals(graph_.size(), graph_.max_states()),
                  .kernel = "dense/" + instruction_set()};
    Eigen::Map<MarginalRows>(result.marginals[0].data(), beliefs_.rows(), beliefs_.cols()) =
        beliefs_;
    multiply(beliefs_);
    if (edge_agreement) result.edge_agreement = agreements();
    if (noiseless_spins(graph_)) return result;
    const FreeEntropy found = free_entropy(result.marginals);
    result.log_z = found.log_z;
    result.energy = found.energy;
    // Data that come from the model make labels e^10 times less likely than none with a
    // probability below e^−10. Otherwise the shrinking has merely frozen a glass.
    if (shrinkage() > 0 && found.log_z < prior_log_z() - 10) {
      result.give_up(
          "the data are noisier than the parameters say, and the posterior is glassy; try the "
          "method tempering");
    }
    return result;
  }

 private:
  struct FreeEntropy {
    double log_z;
    double energy;
  };

  static PerState columns_of(const Marginals& marginals) {
    return Eigen::Map<const MarginalRows>(marginals[0].data(), marginals.size(),
                                          marginals.states());
  }

  void to_probabilities(PerState& log_weights) {
    exact::softmax_columns(log_weights.data(), values_.size(), graph_.size(), log_totals_.data());
  }

  /// Fills means_, variances_ and pulls_.
  void multiply(const PerState& beliefs) {
    means_.setZero(graph_.size());
    variances_.setZero(graph_.size());
    for (int a = 0; a < beliefs.cols(); ++a) means_ += values_[a] * beliefs.col(a);
    for (int a = 0; a < beliefs.cols(); ++a) {
      variances_ += beliefs.col(a) * (values_[a] - means_).square();
    }
    couplings_->apply(means_.data(), pulls_.data(), {});
  }

  /// Fills aim_ with the log weights that an undamped step would give.
  void aim() {
    const auto damper = 1 + (shrinkage() * noise_ * variances_.square());
    const double variance = (shares_ * variances_ / damper).sum();
    aim_ = fields_;
    for (int a = 0; a < aim_.cols(); ++a) {
      const double x = values_[a];
      aim_.col(a) += x * (pulls_ + (variance * noise_ * ((x / 2) - seen_means_)));
    }
    if (!graph_.all_pairs()) return;
    const Eigen::Map<const PerVariable> u(graph_.all_pairs()->weights.data(), graph_.size());
    for (int b = 0; b < aim_.cols(); ++b) {
      const auto others = (u * beliefs_.col(b)).sum() - (u * beliefs_.col(b));
      for (int a = 0; a < aim_.cols(); ++a) {
        if (const double entry = graph_.all_pairs()->table(a, b); entry != 0) {
          aim_.col(a) += entry * u * others;
        }
      }
    }
  }

  /// With each var_j over 1 + shrinkage × noise_j × var_j², the least that brings the gain down to
  /// most_gain_. One over the gain is concave and nearly linear in it, which suits Newton's method.
  [[nodiscard]] double shrinkage() const {
    // A sparse signal first shows as a few large variances, and shrinking those would stunt it.
    constexpr std::int64_t plain_sweeps = 150;
    if (!graph_.structure().binary && sweeps_ < plain_sweeps) return 0;
    const PerVariable own = noise_ * variances_.square();
    double shrinkage = 0;
    for (int step = 0; step < 20; ++step) {
      const PerVariable shrunk = own / (1 + (shrinkage * own));
      const double gain = (shares_ * shrunk).sum();
      const double excess = (gain / most_gain_) - 1;
      if (!(excess > 1e-9)) break;
      shrinkage += excess * gain / (shares_ * shrunk.square()).sum();
    }
    return shrinkage;
  }

  /// After `multiply` with the same marginals.
  [[nodiscard]] FreeEntropy free_entropy(const Marginals& marginals) const {
    double entropy = 0;
    for (const double p : marginals.values()) entropy -= p > 0 ? p * std::log(p) : 0;
    const double mean_field =
        graph_.constant() + mean_node_terms(graph_, marginals) + ((means_ * pulls_).sum() / 2);
    // A pair's fluctuations add z²/2 to log_z, for z = w √(var var). As ln cosh z, that term is
    // the same where it is small, and stays below the coupling itself where it is not.
    const double pairs = fluctuating_pairs();
    const double z = (shares_ * variances_).sum() * std::sqrt(noise_.sum() / (2 * pairs));
    return {.log_z = entropy + mean_field + (pairs * (z + std::log1p(std::expm1(-2 * z) / 2))),
            .energy = -mean_field - (pairs * z * std::tanh(z))};
  }

  double prior_log_z() {
    const Marginals prior = prior_beliefs(graph_);
    multiply(columns_of(prior));
    return free_entropy(prior).log_z;
  }

  /// The effective number of pairs among which the fluctuations are shared.
  [[nodiscard]] double fluctuating_pairs() const {
    const double total = (shares_ * variances_).sum();
    if (!(total > 1e-200)) return 1;
    const double variables = 1 / (shares_ * variances_ / total).square().sum();
    return std::max(1.0, variables * (variables - 1) / 2);
  }

  /// To first order in each coupling.
  [[nodiscard]] std::vector<double> agreements() const {
    require_memory(8.0 * graph_.edge_count(), "the agreement of every pair");
    std::vector<double> values;
    values.reserve(graph_.edge_count());
    graph_.for_each_edge([&](const Edge& edge) {
      double equal = 0;
      for (int a = 0; a < beliefs_.cols(); ++a) {
        const double product = (values_[a] - means_[edge.from]) * (values_[a] - means_[edge.to]);
        equal += beliefs_(edge.from, a) * beliefs_(edge.to, a) * (1 + (edge.weight * product));
      }
      values.push_back(std::clamp(equal, 0.0, 1.0));
    });
    return values;
  }

  const FactorGraph& graph_;
  double most_gain_;  ///< below 1 by about the gain's spread between instances
  std::vector<double> values_;
  PerState fields_;
  std::unique_ptr<spectral::Operator> couplings_;
  PerVariable shares_;  ///< of the total noise
  PerVariable noise_;   ///< Σ_j w_ij²

  PerState beliefs_;
  PerState log_weights_;    ///< of beliefs_
  PerVariable seen_means_;  ///< m', damped like the log weights that it went into
  std::int64_t sweeps_ = 0;

  PerState aim_;
  PerVariable means_;
  PerVariable variances_;
  PerVariable pulls_;  ///< Σ_j w_ij m_j
  PerVariable log_totals_;
};

}  // namespace

bool noiseless_spins(const FactorGraph& graph) {
  return std::abs(graph.scale()) > 1e100 && graph.structure().binary;
}

std::unique_ptr<Solver> amp_solver(const Problem& problem) {
  return std::make_unique<AmpSolver>(problem.graph, problem.origin != Origin::Plain);
}

}  // namespace planted::message_passing
