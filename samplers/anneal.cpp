// Simulated annealing (Kirkpatrick, Gelatt and Vecchi 1983) looks for the most probable state.

#include <algorithm>

#include "planted/graph/chain_state.hpp"
#include "planted/graph/energy.hpp"
#include "planted/graph/spin_form.hpp"
#include "planted/plugin/plugin.hpp"
#include "samplers/thermal/cooling.hpp"
#include "samplers/thermal/cooling_schedule.hpp"
#include "samplers/thermal/penalties.hpp"

namespace planted {
namespace {

/// Nearly half of a complete graph's edges are frustrated, which is too many to list.
constexpr std::size_t largest_listed_complete_graph = 100;

/// Moves single variables to better states until none has one.
void descend(const FactorGraph& graph, Labels& state, const Monitor& monitor) {
  constexpr int most_passes = 20;
  constexpr double rounding = 1e-12;
  ChainState chain(graph);
  chain.assign(state);
  std::vector<LogWeight> weights(graph.max_states());
  bool moved = true;
  for (int pass = 0; moved && pass < most_passes; ++pass) {
    moved = false;
    for (Variable i = 0; i < graph.size(); ++i) {
      if (i % 1024 == 0) monitor.throw_if_stopped();
      chain.log_weights(i, weights);
      State best = state[i];
      for (int next = 0; next < graph.states(i); ++next) {
        const double gain = weights[next].log_ratio(weights[best]);
        if (graph.field(i, next) != forbidden && gain > rounding * std::abs(weights[best].finite)) {
          best = next;
        }
      }
      if (best == state[i]) continue;
      chain.set(i, best, weights);
      state[i] = best;
      moved = true;
    }
  }
}

/// Reports the edges of a signed network whose ends go against their sign.
void report_frustration(const FactorGraph& graph, Result& result) {
  const auto form = spin_form(graph);
  if (!form || graph.all_pairs() || !graph.factors().empty()) return;
  const bool listed = !graph.structure().dense || graph.size() <= largest_listed_complete_graph;
  std::int64_t count = 0;
  std::vector<std::pair<Variable, Variable>> edges;
  for (Variable i = 0; i < graph.size(); ++i) {
    form->couplings->for_each_in_row(i, [&](Variable j, double coupling) {
      const int product = spin(result.estimate[i]) * spin(result.estimate[j]);
      if (j < i || form->scale * coupling * product >= 0) return;
      ++count;
      if (listed) edges.emplace_back(i, j);
    });
  }
  result.details.push_back({"frustrated", count});
  if (listed) result.details.push_back({"frustrated_edges", std::move(edges)});
}

/// The outcome of annealing with one choice of penalties for the hard constraints.
struct Annealing {
  FactorGraph softened;
  thermal::Cooled cooled;
  LogWeight weight;

  Annealing(const FactorGraph& graph, FactorGraph with_penalties, const Run& options)
      : softened(std::move(with_penalties)), cooled(thermal::cool(graph, softened, options)) {
    polish(graph, options);
  }

  void polish(const FactorGraph& graph, const Run& options) {
    try {
      descend(graph, cooled.best.state, options.monitor);
    } catch (const Interrupted& stop) {
      if (!options.wants_partial(stop)) throw;
      cooled.stop = stop;
    }
    weight = log_weight(graph, cooled.best.state);
  }

  /// The deadline then ends the work as planned, so it does not count as running out of time.
  void use_remaining_time(const FactorGraph& graph, Run options) {
    const Labels earlier = cooled.best.state;
    const LogWeight earlier_weight = weight;
    thermal::cool_until_deadline(graph, softened, options, cooled);
    options.monitor.deadline.reset();
    polish(graph, options);
    if (weight.log_ratio(earlier_weight) >= 0) return;
    cooled.best.state = earlier;
    weight = earlier_weight;
  }
};

Annealing anneal_once(const FactorGraph& graph, const Run& options) {
  if (!graph.structure().hard_couplings) return {graph, graph, options};
  // A mild penalty lets chains cut through constraints, but may be worth paying.
  const double largest_change = thermal::energy_scales(graph).largest_change;
  const double mild = largest_change > 0 ? 2 * largest_change : 1;
  Annealing first(graph, thermal::soften(graph, mild), options);
  if (first.weight.violations == 0 || first.cooled.stop || largest_change == 0) return first;

  Annealing second(graph, thermal::soften_faithfully(graph).graph, options);
  first.cooled.updates = second.cooled.updates = first.cooled.updates + second.cooled.updates;
  first.cooled.stop = second.cooled.stop;
  return first.weight.violations < second.weight.violations ? first : second;
}

Result anneal(const Problem& problem, const Run& options) {
  const FactorGraph& graph = problem.graph;
  Annealing annealing = anneal_once(graph, options);
  thermal::Cooled& cooled = annealing.cooled;
  if (options.time && options.monitor.deadline && !cooled.stop)
    annealing.use_remaining_time(graph, options);

  Result result{.estimate = std::move(cooled.best.state),
                .details = {{"restarts", cooled.restarts},
                            {"schedule_sweeps", static_cast<std::int64_t>(cooled.sweeps)}},
                .updates = cooled.updates,
                .kernel = std::move(cooled.kernel)};
  if (annealing.weight.violations > 0) {
    result.give_up(
        fmt::format("the best state found breaks {} of the hard constraints; try more sweeps",
                    annealing.weight.violations));
    if (options.sweeps || options.steps) result.termination = Termination::FixedLength;
  } else if (!graph.structure().infinite_couplings) {
    result.best_energy = annealing.weight.energy();
  }
  if (cooled.stop) result.end_early(*cooled.stop, "the best state so far");
  report_frustration(annealing.softened, result);
  return result;
}

}  // namespace
}  // namespace planted

PLANTED_PLUGIN(registry) {
  using namespace planted;
  registry.add(Method{.name = "anneal",
                      .summary = "Simulated annealing, for the most probable state",
                      .kind = Method::Kind::Optimizer,
                      .run = anneal,
                      .terms = all_terms(),
                      .ignores = {"burn-in", "burn-in-steps"}});
}
