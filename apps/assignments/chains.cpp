#include "apps/assignments/chains.hpp"

#include <algorithm>
#include <cmath>

#include "apps/assignments/verdicts.hpp"
#include "planted/graph/energy.hpp"

namespace planted::assignments {

Series trace_series(const ChainTrace& chain, const std::vector<double>& values,
                    double updates_per_unit, std::string label, int color) {
  Series line{.style = Style::Trace, .label = std::move(label), .y = values, .color = color};
  for (const std::uint64_t updates : chain.updates) {
    line.x.push_back(static_cast<double>(updates) / updates_per_unit);
  }
  return report::thinned(line, 601);
}

std::vector<double> unsigned_overlaps(const ChainTrace& chain) {
  std::vector<double> overlaps = chain.overlap;
  for (double& overlap : overlaps) overlap = std::abs(overlap);
  return overlaps;
}

Series mean_series(const std::vector<double>& sweeps, const StartCurves::Curves& curves,
                   double unit, Style style, std::string label, int color) {
  Curve curve{.x = sweeps, .y = pointwise_moments(curves)};
  for (double& time : curve.x) time *= unit;
  return curve.series(style, std::move(label), color);
}

std::size_t first_kept(const Inference& run, const ChainTrace& chain) {
  const auto n = static_cast<double>(run.posed.problem.graph.size());
  const auto burn_in =
      static_cast<std::uint64_t>(std::llround(run.result.chains.value().burn_in * n));
  return std::upper_bound(chain.updates.begin(), chain.updates.end() - 1, burn_in) -
         chain.updates.begin();
}

double local_field(const SymmetricMatrix& y, std::span<const State> state, Variable i) {
  double field = 0;
  y.for_each_in_row(i, [&](Variable j, double entry) { field += entry * spin(state[j]); });
  return field;
}

Text check_energy_change(Sheet& sheet, const Instance& instance, const FactorGraph& graph,
                         const Labels& state, double coupling) {
  double worst = 0;
  for (Variable i = 0; i < graph.size(); ++i) {
    const double formula =
        2 * coupling * spin(state[i]) * local_field(*instance.observation.matrix, state, i);
    worst = std::max(worst, std::abs(flip_energy_change(graph, state, i) - formula));
  }
  const std::vector<std::size_t> sites = spread(graph.size(), 16);
  const double before = energy(graph, state);
  double worst_whole = 0;
  for (const std::size_t i : sites) {
    sheet.monitor().throw_if_stopped();
    Labels flipped = state;
    flipped[i] ^= 1;
    worst_whole = std::max(worst_whole, std::abs(flip_energy_change(graph, state, i) -
                                                 (energy(graph, flipped) - before)));
  }
  sheet.record(
      {"energy_change_error", "", instance.parameters, std::max(worst, worst_whole), {}, 0});
  return prose(
      "Checked on the start of the run below: over all {} spins the call differs from the formula "
      "by at most {}, and over {} of them from the difference of two whole energies by at most {}.",
      graph.size(), magnitude(worst), sites.size(), magnitude(worst_whole));
}

Text describe(const Thermalization& time, double unit) {
  if (!time.sweeps) return "not reached";
  return with_error(unit * *time.sweeps, unit * time.error.value_or(0));
}

}  // namespace planted::assignments
