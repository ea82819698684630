#include "planted/study/learning/stochastic_em.hpp"

#include <algorithm>

#include "planted/estimators/selection/confirmation.hpp"
#include "planted/graph/energy.hpp"
#include "planted/inference/run_method.hpp"

namespace planted {
namespace {

// On a square lattice at ρ = 0.2, a round closes a quarter of the distance to the maximum, so
// twenty settle it. The other twenty are averaged.
constexpr int rounds = 40;
constexpr std::uint64_t sweeps_per_round = 50;

/// Chains that go on from where they were, under any parameters.
class PersistentChains final : public Observer {
 public:
  PersistentChains(const Marginals& marginals, const Run& run)
      : run_(run.helper()),
        states_(selection::draws_from(marginals, default_chains, Rng(run.seed, Stream::Method))) {
    run_.sweeps = run_.burn_in = sweeps_per_round / 2;
    run_.observers = {this};
  }

  /// Without an energy if there are no valid states.
  Result advance(const Problem& problem) {
    run_.starts = states_;
    ++run_.seed;
    const auto job = find_method(Capability::LocalMoves, problem, run_);
    Result result = job ? (*job)(problem) : Result();
    if (result.cut_short()) throw Interrupted(true);
    return result;
  }

  /// Of the data and the chains' states together. On a large graph one state is enough.
  [[nodiscard]] double log_likelihood(const Problem& problem) const {
    const std::size_t count =
        std::clamp<std::size_t>(200'000 / (problem.graph.edge_count() + 1), 1, states_.size());
    double sum = 0;
    for (const Labels& state : std::span(states_).first(count)) sum -= energy(problem.graph, state);
    return (sum / count) + problem.log_normalizer;
  }

  void begin(int /*chains*/, std::uint64_t /*records*/) override {}
  void observe(const Snapshot& snapshot) override {
    if (snapshot.updates < sweeps_per_round * states_[0].size()) return;
    for (std::size_t chain = 0; chain < snapshot.energies.size(); ++chain) {
      snapshot.states.read(chain, states_[snapshot.first_chain + chain]);
    }
  }

 private:
  Run run_;
  std::vector<Labels> states_;
};

}  // namespace

void correct_by_chains(const Posing& pose, std::span<const Unknown> unknowns, const Result& point,
                       const Run& run, Parameters& parameters) {
  PersistentChains chains(point.marginals, run);
  const Problem first = pose(parameters);
  chains.advance(first);
  const Result found = chains.advance(first);
  if (!found.energy || !point.energy || selection::energies_agree(found, point)) return;

  std::vector<double> means(unknowns.size());
  for (int round = 0; round < rounds; ++round) {
    run.monitor.report("learning parameters from chains", 1.0 * round / rounds);
    for (std::size_t k = 0; k < unknowns.size(); ++k) {
      const Unknown& unknown = unknowns[k];
      const double t = unknown.axis.position(parameters.real(unknown.name));
      const auto height = [&](double step) {
        parameters.set(unknown.name, unknown.axis.value(t + step));
        return chains.log_likelihood(pose(parameters));
      };
      // One step of Newton's method, within a factor e.
      constexpr double h = 0.05;
      const double left = height(-h);
      const double right = height(h);
      const double bend = (2 * height(0)) - left - right;
      const double step = bend > 0 && std::isfinite(bend)
                              ? std::clamp(h * (right - left) / (2 * bend), -1.0, 1.0)
                              : 0;
      parameters.set(unknown.name, unknown.axis.value(t + step));
      if (2 * round >= rounds) means[k] += 2 * (t + step) / rounds;
    }
    chains.advance(pose(parameters));
  }
  for (std::size_t k = 0; k < unknowns.size(); ++k)
    parameters.set(unknowns[k].name, unknowns[k].axis.value(means[k]));
}

}  // namespace planted
