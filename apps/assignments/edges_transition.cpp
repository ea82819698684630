// Noisy edges, question 5.

#include <algorithm>
#include <cmath>

#include "apps/assignments/edges_protocol.hpp"
#include "apps/assignments/limit.hpp"
#include "apps/assignments/questions.hpp"
#include "apps/assignments/verdicts.hpp"

namespace planted::assignments {
namespace {

constexpr std::size_t shown_rhos = 7;
constexpr TraceRequest every_sweep{.max_points = 2001};

/// Both starts at one size, along the same values of ρ as its scan.
struct Races {
  double n = 0;
  std::vector<StartCurves> curves;
  std::vector<Thermalization> times;
};

std::vector<Races> run_races(Sheet& sheet, Experiment experiment, const std::vector<Scan>& scans) {
  // These runs have to outlast the burn-in, which they are to justify, and need no averages.
  const double length = std::max(1.5 * sheet.real("burn-in"), 10.0);
  experiment.settings = {
      {"chains", sheet.typed("chains")}, {"burn-in", whole(length - 1)}, {"sweeps", "1"}};
  experiment.trace = every_sweep;
  const auto points = sheet.races(experiment);
  std::vector<Races> sizes;
  for (const Scan& scan : scans) {
    Races& races = sizes.emplace_back(Races{.n = scan.n});
    for (const Point& point : scan.points) {
      const auto same = [&](const auto& other) { return other.first == point.parameters; };
      races.curves.push_back(std::find_if(points.begin(), points.end(), same)->second);
      const Thermalization& time = races.times.emplace_back(thermalization(races.curves.back()));
      sheet.record(
          {"thermalization_sweeps", metropolis, point.parameters, time.sweeps, time.error});
    }
  }
  return sizes;
}

/// On a logarithmic axis, late points may lie further apart.
Series log_thinned(const Series& series) {
  Series fewer{.style = series.style, .label = series.label, .color = series.color};
  for (std::size_t k = 1; k < series.x.size(); k += 1 + (k / 20)) {
    fewer.add(series.x[k], series.y[k], series.error[k]);
  }
  return fewer;
}

std::string rho_label(double rho) { return fmt::format("ρ = {:g}", rho); }

Figure single_chains_figure(Sheet& sheet, const Scan& scan) {
  Figure figure{.name = "edges-5-chains",
                .title = size_label("n", scan.n),
                .x = {"time in sweeps"},
                .y = {"overlap Q of the state", 0, 1},
                .width = lone_width,
                .height = 420};
  const Assignments one_chain = chain_settings(sheet, "1");
  for (const std::size_t k : spread(scan.x.size(), shown_rhos)) {
    const Assignments graph{
        {"n", whole(scan.n)}, {"c", sheet.typed("c")}, {"rho", to_text(scan.x[k])}};
    const ChainTrace chain = sheet.run(graph, metropolis, one_chain, every_sweep).trace.front();
    figure.series.push_back(trace_series(chain, unsigned_overlaps(chain), scan.n,
                                         rho_label(scan.x[k]),
                                         static_cast<int>(figure.series.size())));
  }
  return figure;
}

Figure mean_curves_figure(const Races& races, const std::vector<double>& rhos) {
  Figure figure{.name = fmt::format("edges-5-starts-{}", races.n),
                .title = size_label("n", races.n),
                .x = {.label = "time in sweeps", .log = true},
                .y = {"mean overlap Q of the state", 0, 1},
                .height = 420};
  int color = 0;
  for (const std::size_t k : spread(rhos.size(), shown_rhos)) {
    const StartCurves& curves = races.curves[k];
    figure.series.push_back(log_thinned(
        mean_series(curves.sweeps, curves.random, 1, Style::Band, rho_label(rhos[k]), color)));
    figure.series.push_back(
        log_thinned(mean_series(curves.sweeps, curves.planted, 1, Style::Dashed, "", color)));
    ++color;
  }
  return figure;
}

Figure times_figure(const std::vector<Races>& sizes, const std::vector<double>& rhos,
                    const Limit& limit) {
  Figure figure{.name = "edges-5-thermalization",
                .x = {"flip probability ρ"},
                .y = {"thermalization time in sweeps", 0},
                .verticals = limit.marker(),
                .legend = Figure::Legend::TopRight};
  Series unmet{.style = Style::Crosses, .label = "not reached", .color = Series::black};
  for (const Races& races : sizes) {
    Series line{.style = Style::Joined, .label = size_label("n", races.n)};
    for (std::size_t k = 0; k < rhos.size(); ++k) {
      const Thermalization& time = races.times[k];
      line.add(rhos[k], time.sweeps.value_or(NAN), time.error.value_or(NAN));
      if (!time.sweeps) unmet.add(rhos[k], races.curves[k].sweeps.back());
    }
    figure.series.push_back(line);
  }
  figure.series.push_back(unmet);
  return figure;
}

Table results_table(Sheet& sheet, const std::vector<Scan>& scans, const std::vector<Races>& sizes,
                    const Limit& limit) {
  Table table{.header = {prose("$ρ$")}};
  for (const Scan& scan : scans) table.header.push_back(prose("$Q$, $n = {}$", scan.n));
  table.header.push_back(prose("$Q$, limit"));
  for (const Scan& scan : scans)
    table.header.push_back(prose("$T_\\text{therm}$, $n = {}$", scan.n));
  for (std::size_t k = 0; k < scans.back().x.size(); ++k) {
    const double rho = scans.back().x[k];
    std::vector<Text>& row = table.rows.emplace_back(1, Text(rho));
    for (const Scan& scan : scans) {
      const Point& point = scan.points[k];
      row.push_back(sheet.record("overlap", metropolis, point.parameters, point.moments("overlap"),
                                 limit.at(rho)));
    }
    row.push_back(fixed(limit.at(rho), 3));
    for (const Races& races : sizes) row.push_back(describe(races.times[k]));
  }
  return table;
}

/// A time that was not reached is longer than any that was.
std::size_t slowest(const Races& races) {
  const auto faster = [](const Thermalization& a, const Thermalization& b) {
    return a.sweeps.value_or(infinity) < b.sweeps.value_or(infinity);
  };
  return std::max_element(races.times.begin(), races.times.end(), faster) - races.times.begin();
}

/// Whether any time is clearly longer than the k-th. All must have been reached.
bool is_exceeded(const Races& races, std::size_t k) {
  const Thermalization& base = races.times[k];
  const double widening = caution(races.curves[k].random.size());
  return std::any_of(races.times.begin(), races.times.end(), [&](const Thermalization& time) {
    return direction(*time.sweeps - *base.sweeps, widening * std::hypot(*time.error, *base.error)) >
           0;
  });
}

/// Where a peak lies beside the threshold, and how high it is at the smallest size.
Text place_peak(const std::vector<Races>& sizes, double peak, double threshold) {
  const int side = direction(peak - threshold, 0);
  Text text =
      side == 0
          ? prose(" The peak, at the threshold, is critical slowing down")
          : prose(" The peak is critical slowing down, which at this size lies {} the threshold",
                  side < 0 ? "below" : "above");
  const Thermalization& smallest = sizes.front().times[slowest(sizes.front())];
  if (sizes.size() > 1 && smallest.sweeps) {
    text += prose("; at $n = {}$ its height is {} sweeps", sizes.front().n, describe(smallest));
  }
  return text + ".";
}

Text describe_times(const std::vector<Races>& sizes, const Scan& scan,
                    std::optional<double> threshold) {
  const Races& races = sizes.back();
  const std::size_t peak = slowest(races);
  if (!races.times[peak].sweeps) {
    const auto unmet = [&](std::size_t k) { return !races.times[k].sweeps; };
    return prose(
        "At $n = {}$ and $ρ$ = {} the two starts had not met within the run, so $Q$ may be too low "
        "there; raise `burn-in`.",
        races.n, stretches(scan.x, unmet));
  }
  const auto overlap = [&](std::size_t k) {
    return fixed(scan.points[k].moments("overlap").mean(), 2);
  };
  Text text =
      prose("At $n = {}$, $T_\\text{therm}$ is *longest at $ρ = {}$*, with {} sweeps and $Q = {}$.",
            races.n, scan.x[peak], describe(races.times[peak]), overlap(peak));
  const bool rises = is_exceeded(races, 0);
  const bool drops = is_exceeded(races, scan.x.size() - 1);
  if (rises) {
    text += prose(
        " Up to there it rises as $Q$ falls from {}: the chain is drawn ever more weakly towards "
        "the truth.",
        overlap(0));
  }
  if (drops) {
    text += prose(
        " Beyond, it drops to {} sweeps as $Q$ goes to {}: the weaker the couplings, the sooner a "
        "chain forgets its start.",
        fixed(races.times.back().sweeps, 1), overlap(scan.x.size() - 1));
  }
  return rises && drops && threshold ? text + place_peak(sizes, scan.x[peak], *threshold) : text;
}

Text judge_burn_in(const std::vector<Races>& sizes, double burn_in) {
  double longest = 0;
  for (const Races& races : sizes) {
    longest = std::max(longest, races.times[slowest(races)].sweeps.value_or(infinity));
  }
  return longest <= burn_in ? prose("That is longer than every $T_\\text{therm}$ in the table.")
                            : prose(
                                  "*That is shorter than $T_\\text{therm}$ at some points*, where "
                                  "$Q$ may come out too low.");
}

void show_chains(Sheet& sheet, const std::vector<Races>& sizes, const Scan& largest) {
  report::Page& page = sheet.page();
  page.figure(single_chains_figure(sheet, largest),
              prose("$Q(s^t)$ of single chains from a random start."));
  page.paragraph(
      prose("A single chain is too noisy to time. So chains are also started from the truth, which "
            "is itself a sample of the posterior, and $T_\\text{therm}$ is the time at which the "
            "mean overlaps of the two starts come within {} of each other.",
            meeting_gap));
  std::vector<Figure> starts;
  for (const std::size_t k : spread(sizes.size(), 2))
    starts.push_back(mean_curves_figure(sizes[k], largest.x));
  page.figures(starts, prose("The mean of $Q(s^t)$ over {} instances, from random starts (solid) "
                             "and from the truth (dashed).",
                             sheet.integer("repeats")));
}

void show_estimates(Sheet& sheet, const std::vector<Scan>& scans, const std::vector<Races>& sizes,
                    const Limit& limit) {
  report::Page& page = sheet.page();
  const Scan& largest = scans.back();
  page.paragraph(
      prose("For the Bayes-optimal estimate, {} chains start at random and drop their first {} "
            "sweeps. {} The next {} sweeps are aligned in sign, and each spin takes its more "
            "frequent value. In the limit, what a node knows reaches $c = n p_e$ others and is "
            "weakened by $(1 - 2ρ)^2$ on each edge, so recovery is possible exactly when",
            sheet.typed("chains"), sheet.typed("burn-in"),
            judge_burn_in(sizes, sheet.real("burn-in")), sheet.typed("sweeps")));
  page.equations({R"(c\,(1 - 2ρ)^2 > 1)"});
  Figure overlaps = overlap_figure("edges-5-overlap", {"flip probability ρ"}, scans, "n", limit);
  overlaps.series.push_back(limit.series("limit"));
  page.figures({times_figure(sizes, largest.x, limit), overlaps},
               prose("The thermalization time and the overlap of the Bayes-optimal estimate, over "
                     "{} instances a point. The limit is from density evolution.",
                     sheet.integer("repeats")));
  page.table(results_table(sheet, scans, sizes, limit),
             prose("Times are in sweeps of $n$ steps. {}",
                   limit.judge(largest.curve("overlap"), prose("$Q$ at $n = {}$", largest.n),
                               prose("$ρ$"))));
  page.paragraph(
      prose("At a finite size $Q$ does not vanish at the threshold, so the transition is found by "
            "comparing sizes. With signal, $Q$ tends to a constant; without, it falls as "
            "$n^{-1/2}$; at the transition it falls as $n^{-1/6}$."));
  Figure crossing = crossing_figure("edges-5-crossing", {"flip probability ρ"}, scans, "n", limit);
  crossing.width = lone_width;
  page.figure(crossing, prose("Rescaled by $n^{1/6}$, the overlaps cross at a transition."));
}

}  // namespace

void edges_transition(Sheet& sheet) {
  const Experiment experiment{
      {{"n", sheet.typed("sizes")}, {"c", sheet.typed("c")}, {"rho", sheet.typed("rhos")}},
      {metropolis},
      chain_settings(sheet),
      sheet.integer("repeats")};
  const std::vector<Scan> scans = by_size(sheet.scan(experiment), "rho");
  const Scan& largest = scans.back();
  const std::vector<Races> sizes = run_races(sheet, experiment, scans);
  const Limit limit(sheet, largest, "rho");
  const Crossing transition = locate_transition(scans);
  sheet.record({"transition", metropolis, {}, transition.at, transition.error, limit.threshold()});

  sheet.page().note(
      "Question", prose("At $p_e = {}/n$, how long does the chain take to thermalize as $ρ$ grows, "
                        "how good is the Bayes-optimal estimate, and is there a phase transition?",
                        sheet.real("c")));
  show_chains(sheet, sizes, largest);
  show_estimates(sheet, scans, sizes, limit);
  sheet.conclude(describe(transition, prose("$ρ$"), limit.threshold()),
                 describe_times(sizes, largest, limit.threshold()));
}

}  // namespace planted::assignments
