#include <algorithm>
#include <cmath>

#include "planted/graph/energy.hpp"
#include "samplers/kernels/site_sequence.hpp"

namespace planted::kernels {
namespace {

// Fewer broken constraints always beat more, at any beta.
double tempered_log_ratio(const LogWeight& next, const LogWeight& current, double beta) {
  const double ratio = next.log_ratio(current);
  return std::isinf(ratio) ? ratio : beta * ratio;
}

class GenericSampler final : public Sampler {
 public:
  GenericSampler(const FactorGraph& graph, const LocalDynamics& dynamics, Rng rng)
      : graph_(graph),
        dynamics_(dynamics),
        rng_(rng),
        sites_(dynamics.order, graph.size(), rng.split(0)),
        local_(graph.max_states()),
        chances_(graph.max_states()) {}

  void set_state(int /*chain*/, std::span<const State> given) override {
    state_.assign(given.begin(), given.end());
    if (graph_.all_pairs()) {
      const std::vector<double> totals = state_totals(graph_, state_);
      pull_.assign(totals.size(), 0);
      for (std::size_t a = 0; a < totals.size(); ++a) add_to_pull(a, totals[a]);
    }
    weight_ = log_weight(graph_, state_);
  }

  void set_beta(int /*chain*/, double beta) override { beta_ = beta; }

  void advance(std::uint64_t updates) override {
    for (std::uint64_t k = 0; k < updates; ++k) update();
    // The running sum keeps the rounding of the largest value that it has had.
    if (largest_ > 1e6 * (1 + std::abs(weight_.finite))) {
      weight_ = log_weight(graph_, state_);
      largest_ = 0;
    }
  }

  StateBlock states() override { return StateBlock::of(state_); }
  void energies(std::span<double> out) override { out[0] = weight_.energy(); }
  [[nodiscard]] std::optional<std::uint64_t> accepted() const override { return accepted_; }

 private:
  void add_to_pull(int state, double weight) {
    const Table& table = graph_.all_pairs()->table;
    for (std::size_t a = 0; a < pull_.size(); ++a) pull_[a] += weight * table(state, a);
  }

  void update() {
    const Variable i = sites_.next();
    local_log_weights(graph_, state_, {}, i, local_);
    if (const auto& term = graph_.all_pairs()) {
      const double own = term->weights[i];
      for (std::size_t a = 0; a < pull_.size(); ++a) {
        local_[a].finite += own * (pull_[a] - (own * term->table(state_[i], a)));
      }
    }
    // A state that its own field forbids is never entered, even to mend other constraints.
    for (int a = 0; graph_.structure().hard_fields && a < graph_.states(i); ++a) {
      if (graph_.field(i, a) == forbidden) local_[a].violations = max_variables + 1;
    }
    const State old = state_[i];
    const State next = dynamics_.rule == Rule::HeatBath ? heat_bath(i) : metropolis(i);
    if (next == old) return;
    state_[i] = next;
    ++accepted_;
    largest_ = std::max(largest_, std::abs(weight_.finite));
    weight_.finite += local_[next].finite - local_[old].finite;
    weight_.violations += local_[next].violations - local_[old].violations;
    if (graph_.all_pairs()) {
      add_to_pull(old, -graph_.all_pairs()->weights[i]);
      add_to_pull(next, graph_.all_pairs()->weights[i]);
    }
  }

  State metropolis(Variable i) {
    const int states = graph_.states(i);
    if (states == 1) return 0;
    const auto proposed = static_cast<State>((state_[i] + 1 + rng_.below(states - 1)) % states);
    const double log_ratio = tempered_log_ratio(local_[proposed], local_[state_[i]], beta_);
    // Couplings such as 0.1 + 0.2 − 0.3 tie only up to rounding.
    const bool tie = dynamics_.order == Order::Sweep && std::abs(log_ratio) < 1e-12;
    return rng_.chance(tie ? 0.5 : std::exp(std::min(log_ratio, 0.0))) ? proposed : state_[i];
  }

  State heat_bath(Variable i) {
    const std::size_t states = graph_.states(i);
    std::size_t best = 0;
    for (std::size_t a = 1; a < states; ++a)
      best = local_[a].log_ratio(local_[best]) > 0 ? a : best;
    for (std::size_t a = 0; a < states; ++a) {
      chances_[a] = a == best ? 1 : std::exp(tempered_log_ratio(local_[a], local_[best], beta_));
    }
    return static_cast<State>(rng_.choose(std::span(chances_).first(states)));
  }

  const FactorGraph& graph_;
  LocalDynamics dynamics_;
  Rng rng_;
  SiteSequence sites_;
  Labels state_;
  LogWeight weight_;
  double largest_ = 0;
  double beta_ = 1;
  std::uint64_t accepted_ = 0;
  /// Σ_j u_j U(x_j, a) of the all-pairs term for each state a, which keeps an update linear in q.
  std::vector<double> pull_;
  std::vector<LogWeight> local_;
  std::vector<double> chances_;
};

class GenericKernel final : public Kernel {
 public:
  GenericKernel(FactorGraph graph, const LocalDynamics& dynamics)
      : graph_(std::move(graph)), dynamics_(dynamics) {}

  [[nodiscard]] std::string name() const override { return "generic"; }
  [[nodiscard]] bool single_steps() const override { return dynamics_.site_by_site(); }
  [[nodiscard]] double update_cost() const override {
    return graph_.structure().complete ? 150 : 30;
  }
  [[nodiscard]] std::unique_ptr<Sampler> start(int /*chains*/, Rng rng) const override {
    return std::make_unique<GenericSampler>(graph_, dynamics_, rng);
  }

 private:
  FactorGraph graph_;
  LocalDynamics dynamics_;
};

}  // namespace

std::unique_ptr<Kernel> generic_kernel(const FactorGraph& graph, const LocalDynamics& dynamics) {
  return std::make_unique<GenericKernel>(graph, dynamics);
}

}  // namespace planted::kernels
