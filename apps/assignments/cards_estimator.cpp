// Cards game, exercise 2: the posterior mean, as the exercise averages it and aligned.

#include <algorithm>
#include <array>
#include <cmath>

#include "apps/assignments/cards_protocol.hpp"
#include "apps/assignments/questions.hpp"
#include "apps/assignments/verdicts.hpp"
#include "planted/inference/diagnostics.hpp"

namespace planted::assignments {
namespace {

/// Longer runs are thinned to this many states; the exercise's own keeps every one.
constexpr TraceRequest every_state{.states = true, .max_points = 20001};
constexpr int pooled_chains = 8;
constexpr std::array<double, 3> longer_by{4, 16, 64};

/// The exercise's estimator: the plain mean of the states after burn-in.
std::vector<double> plain_mean(const Inference& run) {
  const std::size_t n = run.posed.problem.graph.size();
  std::vector<double> means(n);
  double count = 0;
  for (const ChainTrace& chain : run.trace) {
    for (std::size_t record = first_kept(run, chain); record < chain.updates.size(); ++record) {
      ++count;
      for (std::size_t i = 0; i < n; ++i) means[i] += spin(chain.states[(record * n) + i]);
    }
  }
  for (double& mean : means) mean /= count;
  return means;
}

void read_errors(const Instance& instance, const Inference& run, Readings& readings) {
  readings["plain"] = mean_squared_error(run.posed.problem, plain_mean(run), instance.truth);
  readings["excess"] = readings["plain"] - readings["mse"];
}

/// For display only: the sign of the two that is nearer the truth.
std::vector<double> facing(std::vector<double> means, const Labels& truth) {
  double agreement = 0;
  for (std::size_t i = 0; i < means.size(); ++i) agreement += means[i] * spin(truth[i]);
  for (double& mean : means) mean *= agreement < 0 ? -1 : 1;
  return means;
}

void show_entries(Sheet& sheet, const CardsProtocol& protocol) {
  constexpr std::size_t shown = 20;
  constexpr std::size_t per_row = 10;
  const Instance instance = sheet.draw(protocol.game(protocol.delta));
  const Inference run =
      sheet.run(protocol.game(protocol.delta), metropolis, protocol.settings(), every_state);
  const Problem& problem = run.posed.problem;
  const std::vector<double> plain = facing(plain_mean(run), instance.truth);
  const std::vector<double> aligned =
      facing(posterior_means(problem, run.result.marginals), instance.truth);

  Table table;
  for (std::size_t i = 0; i < std::min(shown, plain.size()); ++i) {
    if (i % per_row == 0) {
      table.rows.insert(table.rows.end(), {{prose("*card*")}, {"truth"}, {"literal"}, {"aligned"}});
    }
    const std::array cells{prose("*{}*", i + 1), fixed(spin(instance.truth[i]), 0),
                           fixed(plain[i], 2), fixed(aligned[i], 2)};
    for (std::size_t k = 0; k < cells.size(); ++k) {
      table.rows[table.rows.size() - cells.size() + k].push_back(cells[k]);
    }
  }
  const double plain_error = mean_squared_error(problem, plain, instance.truth);
  sheet.record({"example_mse_literal", metropolis, instance.parameters, plain_error});
  sheet.record({"example_mse_aligned", metropolis, instance.parameters, run.scores.mse});
  sheet.page().table(
      table, prose("The first entries of both estimators on the chain of question 2.1, with "
                   "$T_\\text{therm} = {}$, shown with the overall sign that is nearer the truth. "
                   "Over all {} cards their MSE is *{}* (literal) and *{}* (aligned).{}",
                   protocol.burn_in, protocol.n, fixed(plain_error, 3), fixed(run.scores.mse, 3),
                   std::abs(plain_error - run.scores.mse.value()) < 1e-9
                       ? " They are equal because this chain stayed on one side."
                       : ""));
}

/// One way to run the chains, on the same instances as the others.
struct Variant {
  double steps = 0;
  int chains = 1;
  Point point;
};

Variant run_longer(Sheet& sheet, const CardsProtocol& protocol, double factor, int chains) {
  const Experiment experiment =
      protocol.in_sweeps(protocol.delta, factor, chains, {.states = true, .max_points = 2001});
  return {factor * protocol.steps, chains, sheet.scan(experiment, read_errors).front()};
}

Table error_table(Sheet& sheet, const std::vector<Variant>& variants, double limit) {
  Table table{
      .header = {"chains", "steps", "MSE, literal", "quartiles", "MSE, aligned", "quartiles"}};
  for (const Variant& variant : variants) {
    Parameters at = variant.point.parameters;
    at.set("chains", std::int64_t{variant.chains});
    at.set("steps", std::int64_t{std::llround(variant.steps)});
    std::vector<Text> row{Text(variant.chains), fixed(variant.steps, 0)};
    for (const auto& [name, reading] :
         {std::pair{"mse_literal", "plain"}, {"mse_aligned", "mse"}}) {
      const std::vector<double> errors = variant.point.values(reading);
      const auto cell = [&](double share) { return fixed(quantile(errors, share), 2); };
      row.push_back(sheet.record(name, metropolis, at, variant.point.moments(reading), limit));
      row.push_back(prose("{} / {} / {}", cell(0.25), cell(0.5), cell(0.75)));
    }
    table.rows.push_back(row);
  }
  return table;
}

/// All but the last variant are single chains.
std::vector<Figure> error_figures(const std::vector<Variant>& variants, double limit) {
  Curve plain;
  Curve aligned;
  for (const Variant& variant : std::span(variants).first(variants.size() - 1)) {
    plain.x.push_back(variant.steps);
    plain.y.push_back(variant.point.moments("plain"));
    aligned.y.push_back(variant.point.moments("mse"));
  }
  aligned.x = plain.x;
  Figure lengths{.name = "cards-2-2-length",
                 .x = {.label = "steps T of each chain", .log = true},
                 .y = {"mean squared error"},
                 .series = {plain.series(Style::Joined, "literal", 1),
                            aligned.series(Style::Joined, "aligned", 0)},
                 .horizontals = {{limit, ""}},
                 .legend = Figure::Legend::TopRight};
  for (const double steps : plain.x) lengths.x.ticks.push_back({steps, whole(steps)});
  const Variant& pooled = variants.back();
  lengths.series.push_back(Curve{{pooled.steps}, {pooled.point.moments("plain")}}.series(
      Style::Points, fmt::format("literal, {} chains", pooled.chains), 3));

  const Point& longest = variants[variants.size() - 2].point;
  const Series diagonal{.style = Style::Dashed, .x = {0, 1}, .y = {0, 1}, .color = Series::grey};
  const Series instances{
      .style = Style::Dots, .x = longest.values("mse"), .y = longest.values("plain"), .color = 0};
  return {lengths,
          {.name = "cards-2-2-instances",
           .x = {"MSE, aligned", 0},
           .y = {"MSE, literal", 0},
           .series = {diagonal, instances}}};
}

Text contrast(const Variant& variant) {
  const Moments excess = variant.point.moments("excess");
  const Text size = with_error(std::abs(excess.mean()), excess.standard_error());
  return by_direction(direction(excess, 0), "better by " + size, "no different",
                      "worse by " + size);
}

}  // namespace

void cards_estimator(Sheet& sheet) {
  report::Page& page = sheet.page();
  const CardsProtocol protocol = read_protocol(sheet);
  page.note("Question", prose("Average the chain's states after $T_\\text{therm}$ to estimate the "
                              "posterior mean of each card. How far is that from the truth?"));
  page.equations({R"(\hat{s}_i = \frac{1}{T - T_\text{therm}} ∑_{t > T_\text{therm}} s_i^{(t)})",
                  R"(\text{MSE} = \min_± \frac{1}{N} ∑_i (\hat{s}_i ± s_i^*)^2)"});
  page.paragraph(prose(
      "This *literal* estimator has a catch. Since $H(s) = H(-s)$, the exact posterior mean of "
      "every card is 0, with an MSE of 1. The average works only while the chain stays near one of "
      "the two mirror images; once it crosses over, its states cancel. The *aligned* estimator "
      "first flips each state as a whole, if need be, towards a reference made from earlier "
      "states, never from the truth. In the limit its MSE is the least possible, $1 - m$."));
  show_entries(sheet, protocol);

  const Experiment literally{protocol.game(protocol.delta),
                             {metropolis},
                             protocol.settings(),
                             protocol.repeats,
                             every_state};
  std::vector<Variant> variants{{protocol.steps, 1, sheet.scan(literally, read_errors).front()}};
  for (const double factor : longer_by) variants.push_back(run_longer(sheet, protocol, factor, 1));
  variants.push_back(run_longer(sheet, protocol, longer_by.front(), pooled_chains));
  const Variant& exercise = variants.front();
  const Variant& longest = variants[variants.size() - 2];
  const double limit = limiting_mmse(sheet, exercise.point.parameters);

  page.figures(error_figures(variants, limit),
               prose("The error against the length of the run, over the same {} instances, with "
                     "the limit dotted; and each instance in the longest run. A point far above "
                     "the diagonal is a chain that crossed between $s$ and $-s$.",
                     protocol.repeats));
  page.table(error_table(sheet, variants, limit),
             prose("The first row is the exercise's protocol; the others drop the same share of a "
                   "longer run, in whole sweeps. The limit is {}.",
                   fixed(limit, 3)));
  const Moments literal = exercise.point.moments("plain");
  const Moments best = longest.point.moments("mse");
  sheet.conclude(
      prose("The exercise's estimator has a mean *MSE of {}*.",
            with_error(literal.mean(), literal.standard_error())),
      prose("Beside the aligned one it is {} there, {} in a run {} times as long, and {} when {} "
            "chains, each with a sign of its own, are pooled. The long aligned run reaches {}, "
            "which at $N = {}$ {} the limit of {}.",
            contrast(exercise), contrast(longest), longer_by.back(), contrast(variants.back()),
            pooled_chains, with_error(best.mean(), best.standard_error()), protocol.n,
            compared(best, limit), fixed(limit, 3)));
}

}  // namespace planted::assignments
