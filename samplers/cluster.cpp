// Swendsen–Wang: close satisfied bonds at random, then give each cluster a new state as a whole.

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "planted/inference/chain_runner.hpp"
#include "planted/plugin/plugin.hpp"
#include "samplers/clusters/bonds.hpp"

namespace planted {
namespace {

using clusters::Bond;
using clusters::BondGraph;

/// A cluster moves by adding one shift to all of its states, modulo their number, which keeps
/// equal ends equal and opposite spins opposite.
class ClusterChain final : public Sampler {
 public:
  ClusterChain(const BondGraph& graph, Rng rng)
      : graph_(graph),
        rng_(rng),
        state_(graph.size),
        parent_(graph.size),
        shift_(graph.size),
        log_weights_(graph.fields.size()) {}

  void set_state(int /*chain*/, std::span<const State> state) override {
    std::ranges::copy(state, state_.begin());
  }

  void advance(std::uint64_t updates) override {
    for (std::uint64_t done = 0; done < updates; done += graph_.size) {
      grow_clusters();
      if (graph_.fields.empty()) {
        for (State& shift : shift_) shift = rng_.below(graph_.states);
      } else {
        draw_shifts_in_field();
      }
      for (std::size_t i = 0; i < graph_.size; ++i) {
        state_[i] = shifted(state_[i], shift_[parent_[i]]);
      }
    }
  }

  StateBlock states() override { return StateBlock::of(state_); }

  void energies(std::span<double> out) override {
    double total = graph_.ground;
    bool broken = false;
    for (std::size_t k = 0; k < graph_.bonds.size(); ++k) {
      const bool unsatisfied = !graph_.bonds[k].satisfied(state_.data());
      total += graph_.costs[k] * int{unsatisfied};
      broken |= graph_.bonds[k].hard & unsatisfied;
    }
    if (!graph_.fields.empty()) {
      for (std::size_t i = 0; i < graph_.size; ++i) {
        total -= graph_.fields[(i * graph_.states) + state_[i]];
      }
    }
    out[0] = broken ? infinity : total;
  }

 private:
  [[nodiscard]] State shifted(int state, int shift) const {
    const int sum = state + shift;
    return sum < graph_.states ? sum : sum - graph_.states;
  }

  /// Leaves each variable's parent at the first variable of its cluster.
  void grow_clusters() {
    std::iota(parent_.begin(), parent_.end(), 0);
    // Collecting closed bonds first keeps an unpredictable branch out of the loop over all bonds.
    std::array<const Bond*, 512> closed;
    Rng rng = rng_;
    for (std::span<const Bond> rest = graph_.bonds; !rest.empty();) {
      const auto piece = rest.first(std::min(rest.size(), closed.size()));
      std::size_t count = 0;
      for (const Bond& bond : piece) {
        closed[count] = &bond;
        count += int{bond.satisfied(state_.data())} & int{(rng() >> 32) >= bond.open_below};
      }
      for (std::size_t k = 0; k < count; ++k) unite(closed[k]->from, closed[k]->to);
      rest = rest.subspan(piece.size());
    }
    rng_ = rng;
    for (Variable& parent : parent_) parent = parent_[parent];
  }

  /// Rem's union with splicing. A parent never comes after its child.
  void unite(Variable a, Variable b) {
    while (parent_[a] != parent_[b]) {
      if (parent_[a] < parent_[b]) std::swap(a, b);
      const Variable next = std::exchange(parent_[a], parent_[b]);
      if (next == a) return;
      a = next;
    }
  }

  /// Each cluster's shift is drawn by the weight that the fields give it. No shift is always allowed.
  void draw_shifts_in_field() {
    const std::size_t states = graph_.states;
    std::ranges::fill(log_weights_, 0);
    for (std::size_t i = 0; i < graph_.size; ++i) {
      for (int shift = 0; shift < graph_.states; ++shift) {
        log_weights_[(parent_[i] * states) + shift] +=
            graph_.fields[(i * states) + shifted(state_[i], shift)];
      }
    }
    for (std::size_t root = 0; root < graph_.size; ++root) {
      if (parent_[root] != root) continue;
      const std::span<double> weights(&log_weights_[root * states], states);
      const double largest = *std::ranges::max_element(weights);
      for (double& weight : weights) weight = std::exp(weight - largest);
      shift_[root] = rng_.choose(weights);
    }
  }

  const BondGraph& graph_;
  Rng rng_;
  Labels state_;
  std::vector<Variable> parent_;
  Labels shift_;                     ///< by a cluster's first variable
  std::vector<double> log_weights_;  ///< the same, times the shifts
};

class SwendsenWang final : public Kernel {
 public:
  explicit SwendsenWang(const FactorGraph& graph)
      : graph_(clusters::bond_graph(graph)), complete_(graph.structure().complete) {}

  [[nodiscard]] std::string name() const override { return "swendsen-wang"; }

  /// Unlike a local update, it costs the same for any number of states.
  [[nodiscard]] double update_cost() const override { return (complete_ ? 240.0 : 80.0) / graph_.states; }

  [[nodiscard]] std::unique_ptr<Sampler> start(int /*chains*/, Rng rng) const override {
    return std::make_unique<ClusterChain>(graph_, rng);
  }

 private:
  BondGraph graph_;
  bool complete_;
};

}  // namespace
}  // namespace planted

PLANTED_PLUGIN(registry) {
  using namespace planted;
  registry.add(Method{
      .name = "cluster",
      .summary = "Swendsen-Wang cluster moves, for Ising and ferromagnetic Potts couplings",
      .kind = Method::Kind::Sampler,
      .refusal = [](const Problem& problem,
                    const Options& /*options*/) { return clusters::refuse_bonds(problem.graph); },
      .run = sample_with([](const Problem& problem, const Options& /*options*/) {
        return std::make_unique<SwendsenWang>(problem.graph);
      })});
}
