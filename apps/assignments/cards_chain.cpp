// Cards game, exercise 2.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "apps/assignments/cards_protocol.hpp"
#include "apps/assignments/chains.hpp"
#include "apps/assignments/questions.hpp"
#include "apps/assignments/verdicts.hpp"

namespace planted::assignments {
namespace {

constexpr std::size_t trace_points = 1001;

/// Exact at any N, because the truth is itself a sample of the posterior.
double equilibrium_energy(double n, double delta) { return -(n - 1) / (2 * delta); }

/// One row per card, those that are truly −1 first.
Figure configurations_figure(const ChainTrace& chain, const Labels& truth, double delta) {
  std::vector<Variable> cards(truth.size());
  std::iota(cards.begin(), cards.end(), 0);
  std::stable_sort(cards.begin(), cards.end(),
                   [&](Variable a, Variable b) { return truth[a] < truth[b]; });
  const std::size_t record_stride = ceil_div(chain.updates.size(), 210);
  const std::size_t card_stride = ceil_div(cards.size(), 200);

  report::HeatMap map{.scale = {.low = -1, .high = 1},
                      .palette = report::HeatMap::Palette::Diverging};
  for (std::size_t row = 0; row < cards.size(); row += card_stride) {
    map.y.push_back(static_cast<double>(row + 1));
    for (std::size_t record = 0; record + 1 < chain.updates.size(); record += record_stride) {
      if (row == 0) map.x.push_back(static_cast<double>(chain.updates[record]));
      map.values.push_back(spin(chain.states[(record * truth.size()) + cards[row]]));
    }
  }
  return {.name = fmt::format("cards-2-1-configurations-{}", delta),
          .title = fmt::format("Δ = {:g}", delta),
          .x = {"step t"},
          .y = {"card, sorted by its true value"},
          .heat_map = std::move(map)};
}

void read_equilibrium(const Instance& /*instance*/, const Inference& run, Readings& readings) {
  const ChainTrace& chain = run.trace.front();
  Moments overlap;
  for (std::size_t k = first_kept(run, chain); k < chain.updates.size(); ++k) {
    overlap.add(std::abs(chain.overlap[k]));
  }
  readings["state_overlap"] = overlap.mean();
}

void explain_chain(Sheet& sheet, const Instance& instance, const Inference& run) {
  report::Page& page = sheet.page();
  page.paragraph(
      prose("The diagonal of $Y$ is now zero, and the posterior is a Boltzmann "
            "distribution. A step picks a spin $i$ at random and flips it with probability "
            "$\\min(1, e^{-δH})$, where $δH$ needs only row $i$:"));
  page.equations({R"(H(s) = -\frac{1}{Δ\sqrt{N}} ∑_{i<j} Y_{ij} s_i s_j)",
                  R"(δH = \frac{2 s_i}{Δ\sqrt{N}} ∑_k Y_{ik} s_k)"});
  page.code({"const planted::Problem problem = planted::posterior(registry, instance);",
             "const double delta_H = planted::flip_energy_change(problem.graph, state, i);"},
            prose("The exercise's `energy_difference`, in C++"));
  const std::vector<State>& states = run.trace.front().states;
  const double n = instance.parameters.real("n");
  page.paragraph(check_energy_change(sheet, instance, run.posed.problem.graph,
                                     {states.begin(), states.begin() + std::lround(n)},
                                     1 / (instance.parameters.real("delta") * std::sqrt(n))));
}

void show_chains(Sheet& sheet, const CardsProtocol& protocol, const std::vector<double>& deltas) {
  Figure overlaps{.name = "cards-2-1-overlap", .x = {"step t"}, .y = {"overlap with s*", -1, 1}};
  Figure energies{.name = "cards-2-1-energy", .x = {"step t"}, .y = {"energy H"}};
  std::vector<Figure> configurations;
  for (const double delta : deltas) {
    const Instance instance = sheet.draw(protocol.game(delta));
    const Inference run = sheet.run(protocol.game(delta), metropolis, protocol.settings(),
                                    TraceRequest{.states = true, .max_points = trace_points});
    const int color = static_cast<int>(configurations.size());
    if (color == 0) explain_chain(sheet, instance, run);
    const ChainTrace& chain = run.trace.front();
    const std::string label = fmt::format("Δ = {:g}", delta);
    overlaps.series.push_back(trace_series(chain, chain.overlap, 1, label, color));
    energies.series.push_back(trace_series(chain, chain.energy, 1, label, color));
    energies.horizontals.push_back({equilibrium_energy(protocol.n, delta), ""});
    configurations.push_back(configurations_figure(chain, instance.truth, delta));
  }
  sheet.page().figures(
      {overlaps, energies},
      prose("One chain from a random start at $N = {}$, for {} steps, which are {} sweeps. The "
            "overlap may settle at either sign. Dotted: the equilibrium energy averaged over "
            "instances, $-(N - 1)/2Δ$, from which a single instance differs.",
            protocol.n, protocol.steps, fixed(protocol.steps / protocol.n, 0)));
  sheet.page().figures(configurations,
                       prose("The configurations of the same chains: blue is $-1$ and orange $+1$. "
                             "The true cards would show as two solid blocks."));
}

Figure mean_race_figure(const StartCurves& curves, const Thermalization& time, double n) {
  Figure figure{
      .name = "cards-2-3-mean-overlap",
      .x = {"step t"},
      .y = {"mean |overlap| with s*", 0, 1},
      .series = {mean_series(curves.sweeps, curves.random, n, Style::Band, "random start", 0),
                 mean_series(curves.sweeps, curves.planted, n, Style::Band, "planted start", 1)},
      .legend = Figure::Legend::BottomRight};
  if (time.sweeps) figure.verticals = {{n * *time.sweeps, "thermalized"}};
  return figure;
}

void show_one_race(Sheet& sheet, const CardsProtocol& protocol, const Experiment& experiment) {
  const Instance instance = sheet.draw(protocol.game(protocol.delta));
  const Trace trace = sheet.race(instance, experiment, instance.seed.value()).trace;
  Figure overlaps{.name = "cards-2-3-overlap", .x = {"step t"}, .y = {"overlap with s*", -1, 1}};
  Figure energies{.name = "cards-2-3-energy", .x = {"step t"}, .y = {"energy H"}};
  for (const int chain : {0, 1}) {
    const std::string label = chain == 0 ? "random start" : "planted start";
    overlaps.series.push_back(trace_series(trace[chain], trace[chain].overlap, 1, label, chain));
    energies.series.push_back(trace_series(trace[chain], trace[chain].energy, 1, label, chain));
  }
  sheet.page().figures({overlaps, energies},
                       prose("Two independent chains on one instance, at $N = {}$ and $Δ = {}$. "
                             "Overlaps of opposite sign and equal size count as having met.",
                             protocol.n, protocol.delta));
}

}  // namespace

void cards_chain(Sheet& sheet) {
  report::Page& page = sheet.page();
  const CardsProtocol protocol = read_protocol(sheet);
  const std::vector<double> deltas{protocol.delta, sheet.real("high-delta")};
  page.note("Question",
            prose("Sample the posterior with Metropolis. How do the overlap, the energy "
                  "and the configuration evolve, and what changes with more noise?"));
  show_chains(sheet, protocol, deltas);

  Table table{.header = {prose("$Δ$"), prose("$|\\text{overlap}|$ of a state"), prose("limit, $m$"),
                         prose("energy $H$"), "equilibrium"}};
  std::vector<Text> overlaps;
  std::vector<Text> energies;
  for (const double delta : deltas) {
    const Point point =
        sheet.scan(protocol.experiment(delta, {.max_points = 201}), read_equilibrium).front();
    const double limit = 1 - limiting_mmse(sheet, point.parameters);
    const double expected = equilibrium_energy(protocol.n, delta);
    const Moments energy = point.moments("energy");
    const Text overlap = sheet.record("state_overlap", metropolis, point.parameters,
                                      point.moments("state_overlap"), limit);
    table.rows.push_back({Text(delta), overlap, fixed(limit, 3),
                          sheet.record("energy", metropolis, point.parameters, energy, expected),
                          fixed(expected, 1)});
    overlaps.push_back(prose("*{} at $Δ = {}$*", overlap, delta));
    energies.push_back(
        prose("{} its equilibrium value at $Δ = {}$", compared(energy, expected), delta));
  }
  page.paragraph(
      prose("In the limit, a sample of the posterior has overlap $±m$ with the truth, where "
            "$m$ solves the equation below with a standard Gaussian $z$. For $Δ ≥ 1$ its only "
            "solution is $m = 0$."));
  page.equations({R"(m = 𝔼 \tanh\left(\frac{m}{Δ} + z \sqrt{\frac{m}{Δ}}\right))"});
  page.table(table, prose("Time averages after the first {} steps, over {} instances.",
                          protocol.burn_in, protocol.repeats));
  sheet.conclude(
      prose("The chain's states reach an overlap of {}, where a random state has {}.",
            report::listed(overlaps), fixed(chance_overlap(protocol.n), 3)),
      prose("The mean energy {}. That value has the same form at every $Δ$, so a settled energy "
            "does not show that the cards were found.",
            report::listed(energies)));
}

void cards_thermalization(Sheet& sheet) {
  report::Page& page = sheet.page();
  const CardsProtocol protocol = read_protocol(sheet);
  page.note("Question",
            prose("Run one chain from a random state and one from the truth $s^*$. When do "
                  "they meet, and what does that say about $T_\\text{therm}$?"));
  page.paragraph(prose(
      "Given $Y$, the truth is distributed exactly like a sample of the posterior, so the planted "
      "chain starts at the equilibrium energy and only has to forget where it began. Its overlap "
      "comes down from 1 while the random chain's comes up. One pair is too noisy to time, so "
      "$T_\\text{therm}$ is taken where the two means over instances come within {} of each other.",
      meeting_gap));
  Experiment experiment = protocol.experiment(protocol.delta, {.max_points = 501});
  experiment.settings = protocol.settings(2);
  show_one_race(sheet, protocol, experiment);

  const auto [parameters, curves] = sheet.races(experiment).front();
  const Thermalization time = thermalization(curves);
  sheet.record({"thermalization_sweeps", metropolis, parameters, time.sweeps, time.error});
  page.figure(
      mean_race_figure(curves, time, protocol.n),
      prose("The mean over {} instances, with one standard error shaded.", protocol.repeats));
  if (!time.sweeps) {
    sheet.conclude(prose("The two starts *have not clearly met* within {} steps.", protocol.steps),
                   prose("The run is too short to measure $T_\\text{therm}$; raise `steps`."));
    return;
  }
  const int margin =
      direction(protocol.burn_in - (protocol.n * *time.sweeps), protocol.n * time.error.value());
  sheet.conclude(
      prose("The two starts meet after *{} steps*, or {} sweeps.", describe(time, protocol.n),
            describe(time)),
      prose("Dropping the first {} steps is therefore {} for an average instance. Steps are not "
            "sweeps: with more cards, the same number of steps visits each of them less often.",
            protocol.burn_in,
            by_direction(margin, "too little", "only just about enough", "enough")));
}

}  // namespace planted::assignments
