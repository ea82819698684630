// Cards game, exercise 1: the spectrum and the spectral estimator.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "apps/assignments/cards_protocol.hpp"
#include "apps/assignments/limit.hpp"
#include "apps/assignments/questions.hpp"
#include "apps/assignments/verdicts.hpp"

namespace planted::assignments {
namespace {

constexpr const char* top_two = "pca:k=2";

double bulk_edge(double delta) { return 2 * std::sqrt(delta); }
double top_eigenvalue(double delta) { return delta < 1 ? 1 + delta : bulk_edge(delta); }

void read_eigenvalues(const Instance& instance, const Inference& run, Readings& readings) {
  const std::vector<double>& values = run.result.eigenpairs.value().values;
  const double root_n = std::sqrt(instance.parameters.real("n"));
  readings["first"] = values.at(0) / root_n;
  if (values.size() > 1) readings["second"] = values[1] / root_n;
}

/// The largest eigenvalue of pure noise wanders by about √Δ N^(−2/3) around the edge.
bool is_detached(const Point& point) {
  const double delta = point.parameters.real("delta");
  const double width = std::sqrt(delta) * std::pow(point.parameters.real("n"), -2.0 / 3);
  return direction(point.moments("first"), bulk_edge(delta) + width) > 0;
}

Figure spectrum_figure(std::vector<double> spectrum, double delta) {
  const double root_n = std::sqrt(static_cast<double>(spectrum.size()));
  for (double& value : spectrum) value /= root_n;
  const double edge = bulk_edge(delta);
  const double reach = std::max({edge, -spectrum.front(), spectrum[spectrum.size() - 2], 0.01});
  const int bins = std::clamp(static_cast<int>(root_n * reach / std::max(reach, 0.4)), 5, 60);
  const Series bars = report::histogram(spectrum, bins, -reach, reach);
  Figure figure{.name = fmt::format("cards-1-2-spectrum-{}", delta),
                .title = fmt::format("Δ = {:g}", delta),
                .x = {"eigenvalue of Y/√N"},
                .y = {"density", 0},
                .series = {bars},
                .width = 370,
                .height = 280};
  if (delta > 0) {
    figure.series.push_back(graph_of("", -edge, edge, [=](double x) {
      return std::sqrt(std::max(0.0, (edge * edge) - (x * x))) / (2 * std::numbers::pi * delta);
    }));
  }
  const double stem = 0.35 * *std::max_element(bars.y.begin(), bars.y.end());
  const double top = spectrum.back();
  figure.series.push_back({.x = {top, top}, .y = {0, stem}, .color = 1});
  figure.series.push_back({.style = Style::Points, .x = {top}, .y = {stem}, .color = 1});
  if (delta < 1) figure.verticals = {{top_eigenvalue(delta), "1 + Δ"}};
  return figure;
}

Text describe_outliers(const Scan& scan) {
  const Text apart = stretches(scan.x, [&](std::size_t k) { return is_detached(scan.points[k]); });
  const Text merged =
      stretches(scan.x, [&](std::size_t k) { return !is_detached(scan.points[k]); });
  if (apart.empty()) return prose("The top eigenvalue stands clear of the bulk at no $Δ$ tried.");
  if (merged.empty())
    return prose("The top eigenvalue stands clear of the bulk at every $Δ$ tried.");
  return prose(
      "The top eigenvalue *stands clear of the bulk at $Δ$ = {}*, and cannot be told from its edge "
      "at $Δ$ = {}.",
      apart, merged);
}

Figure eigenvalue_figure(const Scan& scan, const Limit& limit) {
  const double low = scan.x.front();
  Series edge = graph_of("edge of the bulk, 2√Δ", low, scan.x.back(), bulk_edge);
  edge.style = Style::Dashed;
  Figure figure{
      .name = "cards-1-3-eigenvalue",
      .x = {"noise variance Δ"},
      .y = {"top eigenvalue of Y/√N"},
      .series = {scan.curve("first").series(Style::Points, size_label("N", scan.n), 1), edge},
      .verticals = limit.marker(),
      .legend = Figure::Legend::BottomRight};
  if (low < 1) {
    figure.series.push_back(
        graph_of("outlier, 1 + Δ", low, std::min(1.0, scan.x.back()), top_eigenvalue));
  }
  return figure;
}

Table overlap_table(Sheet& sheet, const std::vector<Scan>& scans, const Limit& limit) {
  Table table{.header = {prose("$Δ$")}};
  for (const Scan& scan : scans) table.header.push_back(prose("$Q$, $N = {}$", scan.n));
  table.header.insert(table.header.end(),
                      {prose("$Q$, limit"), prose("$λ_1 - 2\\sqrt{Δ}$"), "limit"});
  std::vector<std::vector<Text>> rows;
  for (std::size_t k = 0; k < scans.back().x.size(); ++k) {
    const double delta = scans.back().x[k];
    const std::optional<double> expected = limit.at(delta, &Prediction::pca_overlap);
    std::vector<Text>& row = rows.emplace_back(1, Text(delta));
    for (const Scan& scan : scans) {
      const Point& point = scan.points[k];
      row.push_back(
          sheet.record("overlap", "pca", point.parameters, point.moments("overlap"), expected));
    }
    const Moments top = scans.back().points[k].moments("first");
    row.insert(row.end(),
               {fixed(expected, 3), with_error(top.mean() - bulk_edge(delta), top.standard_error()),
                fixed(top_eigenvalue(delta) - bulk_edge(delta), 3)});
  }
  for (const std::size_t k : spread(rows.size(), 11)) table.rows.push_back(rows[k]);
  return table;
}

}  // namespace

void cards_spectra(Sheet& sheet) {
  report::Page& page = sheet.page();
  const std::string n = largest_size(sheet);
  const Experiment experiment{.grid = game_with_diagonal(n, sheet.typed("spectrum-deltas")),
                              .methods = {top_two},
                              .repeats = sheet.integer("repeats")};
  const Scan scan = by_size(sheet.scan(experiment, read_eigenvalues), "delta").front();

  page.note("Question",
            prose("What does the spectrum of $Y$ look like, from weak noise to strong?"));
  page.paragraph(
      prose("On the scale of $Y/\\sqrt{N}$, noise alone gives Wigner's semicircle $p(λ)$, which "
            "ends at $±2\\sqrt{Δ}$. The signal has rank one, so it can move only one eigenvalue "
            "out of this bulk, and in the limit it does so only while $Δ < 1$:"));
  page.equations({R"(p(λ) = \frac{\sqrt{4Δ - λ^2}}{2πΔ})", R"(λ_1 = 1 + Δ \quad (Δ < 1))",
                  R"(λ_1 = 2\sqrt{Δ} \quad (Δ ≥ 1))"});

  std::vector<Figure> panels;
  Table table{.header = {prose("$Δ$"), prose("largest, $λ_1$"), "limit", prose("second, $λ_2$"),
                         prose("edge, $2\\sqrt{Δ}$"), prose("overlap $Q$")}};
  double widest = 0;
  for (const Point& point : scan.points) {
    const double delta = point.parameters.real("delta");
    const Inference run = sheet.run(game_with_diagonal(n, to_text(delta)), "pca:spectrum=true");
    panels.push_back(spectrum_figure(run.result.eigenpairs.value().spectrum, delta));
    const auto cell = [&](const char* name, const char* reading, std::optional<double> limit) {
      return sheet.record(name, top_two, point.parameters, point.moments(reading), limit);
    };
    table.rows.push_back({Text(delta), cell("first_eigenvalue", "first", top_eigenvalue(delta)),
                          fixed(top_eigenvalue(delta), 3),
                          cell("second_eigenvalue", "second", bulk_edge(delta)),
                          fixed(bulk_edge(delta), 3), cell("overlap", "overlap", {})});
    widest =
        std::max(widest, std::abs((point.moments("first").mean() / top_eigenvalue(delta)) - 1));
  }
  page.figures(
      panels,
      prose("All $N = {}$ eigenvalues of one instance (blue) under the semicircle (black). The "
            "largest is marked in orange, because one eigenvalue is too few to see in a histogram.",
            n));
  page.table(table, prose("Eigenvalues of $Y/\\sqrt{N}$ and the overlap of the top eigenvector's "
                          "signs, over {} instances. A blind guess has $Q = {}$.",
                          experiment.repeats, fixed(chance_overlap(scan.n), 3)));
  sheet.conclude(
      describe_outliers(scan),
      prose(
          "It stays within {}% of its limit. The bulk widens as $\\sqrt{Δ}$ and is noise; only an "
          "eigenvalue outside it has an eigenvector that tells of the cards when $N$ is large.",
          fixed(std::ceil(1000 * widest) / 10, 1)));
}

void cards_transition(Sheet& sheet) {
  report::Page& page = sheet.page();
  const Experiment experiment{
      .grid = game_with_diagonal(sheet.typed("cards-sizes"), sheet.typed("deltas")),
      .methods = {"pca"},
      .repeats = sheet.integer("repeats")};
  const std::vector<Scan> scans = by_size(sheet.scan(experiment, read_eigenvalues), "delta");
  const Scan& largest = scans.back();
  const Limit limit(sheet, largest, "delta");
  const Crossing transition = locate_transition(scans);
  sheet.record({"transition", "pca", {}, transition.at, transition.error, limit.threshold()});

  page.note("Question",
            prose("Guess each card by the sign of its entry in the top eigenvector. Up to which "
                  "$Δ$ does that work, and what has the spectrum to do with it?"));
  page.paragraph(
      prose("In the limit, an entry of that eigenvector, times $\\sqrt{N}$, is $\\sqrt{1 - Δ}\\, "
            "s_i$ plus Gaussian noise of variance $Δ$, so"));
  page.equations({R"(Q = \erf \sqrt{\frac{1 - Δ}{2Δ}} \quad (Δ < 1))", R"(Q = 0 \quad (Δ ≥ 1))"});
  page.paragraph(
      prose("A finite system rounds this corner off, so the transition is found by comparing "
            "sizes. With signal, $Q$ tends to a constant; without, it falls as $N^{-1/2}$; at the "
            "transition it falls as $N^{-1/6}$. The curves of $Q N^{1/6}$ therefore cross there."));
  Figure overlaps = overlap_figure("cards-1-3-overlap", {"noise variance Δ"}, scans, "N", limit);
  overlaps.series.push_back(limit.series("limit", &Prediction::pca_overlap));
  overlaps.width = lone_width;
  page.figure(overlaps, prose("The overlap of the spectral estimator, over {} instances a point.",
                              experiment.repeats));
  page.figures({crossing_figure("cards-1-3-crossing", {"noise variance Δ"}, scans, "N", limit),
                eigenvalue_figure(largest, limit)},
               prose("The same overlaps rescaled by $N^{1/6}$, and the top eigenvalue beside the "
                     "edge of the bulk."));
  page.table(overlap_table(sheet, scans, limit),
             prose("A selection of the points; $λ_1$ is that of $N = {}$. {}", largest.n,
                   limit.judge(largest.curve("overlap"), prose("$Q$ at $N = {}$", largest.n),
                               prose("$Δ$"), &Prediction::pca_overlap)));
  sheet.conclude(describe(transition, prose("$Δ$"), limit.threshold()),
                 prose("{} Its gap to the bulk is what keeps the signal from mixing into the "
                       "eigenvectors of the noise. In the limit that gap is $(1 - \\sqrt{Δ})^2$ "
                       "and closes at $Δ = 1$, the BBP transition; at finite $N$ it is lost among "
                       "the fluctuations of the edge a little earlier.",
                       describe_outliers(largest)));
}

}  // namespace planted::assignments
