// Noisy edges: estimators against each other, in question 6 and on large graphs.

#include <algorithm>
#include <array>
#include <cmath>

#include "apps/assignments/edges_protocol.hpp"
#include "apps/assignments/limit.hpp"
#include "apps/assignments/questions.hpp"
#include "apps/assignments/verdicts.hpp"

namespace planted::assignments {
namespace {

/// The methods of an experiment, and their names on the page. The first is compared with the limit.
struct Contender {
  const char* method;
  const char* name;
};

constexpr std::array<Contender, 2> assigned{{{metropolis, "Bayes-optimal"}, {literal_pca, "PCA"}}};
constexpr std::array<Contender, 3> scalable{
    {{"bp", "BP"}, {"pca", "PCA"}, {"bethe-hessian", "Bethe Hessian"}}};
constexpr std::size_t pca = 1;
constexpr std::size_t bethe_hessian = 2;

std::vector<std::string> methods_of(std::span<const Contender> contenders) {
  std::vector<std::string> methods;
  for (const Contender& contender : contenders) methods.emplace_back(contender.method);
  return methods;
}

Figure contest_figure(std::string name, report::Scale x, const Scan& scan,
                      std::span<const Contender> contenders, const Limit& limit) {
  Figure figure{.name = std::move(name),
                .title = size_label("n", scan.n),
                .x = std::move(x),
                .y = {"overlap Q", 0},
                .verticals = limit.marker(),
                .legend = Figure::Legend::BottomLeft};
  for (std::size_t k = 0; k < contenders.size(); ++k) {
    figure.series.push_back(scan.curve("overlap", k)
                                .series(k == pca ? Style::Joined : Style::Points,
                                        contenders[k].name, static_cast<int>(k)));
  }
  figure.series.push_back(limit.series("limit"));
  return figure;
}

Table contest_table(Sheet& sheet, const Text& symbol, const std::vector<Scan>& scans,
                    std::span<const Contender> contenders, const Limit& limit) {
  Table table{.header = {symbol}};
  for (const double x : scans.back().x) table.rows.push_back({Text(x)});
  for (const Scan& scan : scans) {
    for (std::size_t method = 0; method < contenders.size(); ++method) {
      const Contender& contender = contenders[method];
      table.header.push_back(scans.size() > 1 ? prose("{}, $n = {}$", contender.name, scan.n)
                                              : contender.name);
      for (std::size_t k = 0; k < scan.x.size(); ++k) {
        const Point& point = scan.points[k];
        table.rows[k].push_back(sheet.record("overlap", contender.method, point.parameters,
                                             point.moments("overlap", method),
                                             method == 0 ? limit.at(scan.x[k]) : std::nullopt));
      }
    }
  }
  table.header.emplace_back("limit");
  for (std::size_t k = 0; k < table.rows.size(); ++k) {
    table.rows[k].push_back(fixed(limit.at(scans.back().x[k]), 3));
  }
  return table;
}

/// Where the first method is ahead of PCA, level with it and behind it, on the same instances.
Text describe_lead(const Scan& scan, const Text& symbol) {
  std::vector<Text> parts;
  for (const int wanted : {1, 0, -1}) {
    const Text places = stretches(
        scan.x, [&](std::size_t k) { return direction(scan.points[k].lead(0, pca), 0) == wanted; });
    if (places.empty()) continue;
    parts.push_back(by_direction(wanted, prose("falls behind PCA at {} = {}", symbol, places),
                                 prose("cannot be told from PCA at {} = {}", symbol, places),
                                 prose("*beats PCA at {} = {}*", symbol, places)));
  }
  return report::listed(parts);
}

std::size_t widest_lead(const Scan& scan) {
  const auto smaller = [](const Point& a, const Point& b) {
    return a.lead(0, pca).mean() < b.lead(0, pca).mean();
  };
  return std::max_element(scan.points.begin(), scan.points.end(), smaller) - scan.points.begin();
}

Text mean_of(const Moments& moments) {
  return with_error(moments.mean(), moments.standard_error());
}

/// How PCA changes with the size, where it is furthest behind.
Text describe_widest_lead(const std::vector<Scan>& scans) {
  const std::size_t k = widest_lead(scans.back());
  const Moments lead = scans.back().points[k].lead(0, pca);
  if (direction(lead, 0) <= 0) return {};
  const Moments small = scans.front().points[k].moments("overlap", pca);
  const Moments large = scans.back().points[k].moments("overlap", pca);
  const int trend = direction(
      large.mean() - small.mean(),
      caution(small.count()) * std::hypot(small.standard_error(), large.standard_error()));
  Text text =
      prose("Its lead in $Q$ is widest at $c = {}$, with {}. ", scans.back().x[k], mean_of(lead));
  if (trend < 0) {
    text += prose("There PCA even gets worse on the larger graph, from {} to {}. ", mean_of(small),
                  mean_of(large));
  }
  return text;
}

void read_localization(const Instance& /*instance*/, const Inference& run, Readings& readings) {
  const auto& pairs = run.result.eigenpairs;
  if (pairs && !pairs->vectors.empty())
    readings["carriers"] = carrying_nodes(pairs->vectors.front());
}

Figure localization_figure(const Scan& scan, const Limit& limit) {
  Figure figure{
      .name = "edges-7-localization",
      .title = size_label("n", scan.n),
      .x = {"flip probability ρ"},
      .y = {.label = "nodes that carry the eigenvector", .low = 1, .high = 4 * scan.n, .log = true},
      .verticals = limit.marker(),
      .legend = Figure::Legend::BottomLeft};
  for (std::size_t k = pca; k < scalable.size(); ++k) {
    figure.series.push_back(
        scan.curve("carriers", k).series(Style::Joined, scalable.at(k).name, static_cast<int>(k)));
  }
  return figure;
}

/// The most by which a method's mean overlap falls short of the limit.
Text shortfall(const Scan& scan, std::size_t method, const Limit& limit) {
  double most = 0;
  for (std::size_t k = 0; k < scan.x.size(); ++k) {
    most = std::max(most,
                    limit.at(scan.x[k]).value() - scan.points[k].moments("overlap", method).mean());
  }
  return fixed(most, 3);
}

Text unconverged_runs(const Scan& scan) {
  std::vector<Text> parts;
  for (std::size_t method = 0; method < scalable.size(); ++method) {
    const Text places = stretches(scan.x, [&](std::size_t k) {
      return scan.points[k].moments("converged", method).mean() < 1;
    });
    if (!places.empty()) parts.push_back(prose("{} at $ρ$ = {}", scalable.at(method).name, places));
  }
  if (parts.empty()) return "Every run converged.";
  return prose("Runs that did not converge are included: {}.", report::listed(parts));
}

}  // namespace

void edges_comparison(Sheet& sheet) {
  report::Page& page = sheet.page();
  const Experiment experiment{
      {{"n", sheet.typed("sizes")}, {"rho", sheet.typed("rho")}, {"c", sheet.typed("degrees")}},
      methods_of(assigned),
      chain_settings(sheet),
      sheet.integer("repeats")};
  const std::vector<Scan> scans = by_size(sheet.scan(experiment), "c");
  const Limit limit(sheet, scans.back(), "c");
  const Crossing transition = locate_transition(scans);
  sheet.record({"transition", metropolis, {}, transition.at, transition.error, limit.threshold()});

  page.note("Question", prose("At $ρ = {}$, how do the Bayes-optimal estimate and PCA compare as "
                              "the graph gets denser?",
                              sheet.real("rho")));
  page.paragraph(
      prose("In terms of the mean degree $c = n p_e$, the threshold of question 5 is $c = 1/(1 - "
            "2ρ)^2$. For large $n$ no estimator does better than the Bayes-optimal one. PCA drops "
            "the constraint $s_i = ±1$, so its vector can crowd onto the nodes of highest degree. "
            "Both methods see the same instances, and are compared instance by instance."));
  std::vector<Figure> panels;
  double highest = 0;
  for (const Scan& scan : scans) {
    panels.push_back(contest_figure(fmt::format("edges-6-overlap-{}", scan.n), {"mean degree c"},
                                    scan, assigned, limit));
    for (const Series& series : panels.back().series) {
      highest = std::max(highest, *std::max_element(series.y.begin(), series.y.end()));
    }
  }
  for (Figure& panel : panels) {
    panel.y.high = 1.12 * highest;
    panel.legend = Figure::Legend::TopLeft;
  }
  page.figures(panels, prose("The overlap over {} instances a point, and the Bayes-optimal limit.",
                             experiment.repeats));
  const Text symbol = prose("$c$");
  page.table(contest_table(sheet, symbol, scans, assigned, limit),
             prose("The chains are run as in question 5, and are Bayes-optimal only if {} sweeps "
                   "thermalize them. {}",
                   sheet.typed("burn-in"),
                   limit.judge(scans.back().curve("overlap"),
                               prose("their $Q$ at $n = {}$", scans.back().n), symbol)));
  sheet.conclude(prose("At $n = {}$ the Bayes-optimal estimate {}.", scans.back().n,
                       describe_lead(scans.back(), symbol)),
                 describe_widest_lead(scans) + describe(transition, symbol, limit.threshold()));
}

void edges_large_graphs(Sheet& sheet) {
  report::Page& page = sheet.page();
  const Experiment experiment{
      {{"n", sheet.typed("large-n")}, {"c", sheet.typed("c")}, {"rho", sheet.typed("large-rhos")}},
      methods_of(scalable),
      {},
      sheet.integer("large-repeats")};
  const std::vector<Scan> scans = by_size(sheet.scan(experiment, read_localization), "rho");
  const Scan& scan = scans.front();
  const Limit limit(sheet, scan, "rho");

  page.note(
      "Question",
      prose("What becomes of PCA at $n = {}$, and what should be used in its place?", scan.n));
  page.paragraph(
      prose("A large sparse graph has a few nodes of unusually high degree, and each brings an "
            "eigenvalue near the square root of that degree, whatever the spins are. Once one of "
            "these passes the signal's eigenvalue, the top eigenvector sits on that node's "
            "neighbourhood. The *Bethe Hessian* $B$ corrects for the degrees $D$ and is read at "
            "its lowest eigenvalue. *Belief propagation* (BP) finds the marginals by passing "
            "fields $h$ along the edges, with no sampling:"));
  page.equations({R"(B = (r^2 - 1) I - r Y + D, \quad r ≈ \sqrt{c})",
                  R"(h_{i→j} = ∑_{k ≠ j} \artanh((1 - 2ρ) Y_{ik} \tanh h_{k→i}))"});
  page.figures({contest_figure("edges-7-overlap", {"flip probability ρ"}, scan, scalable, limit),
                localization_figure(scan, limit)},
               prose("The overlap at $c = {}$ over {} instances a point, and the number of nodes "
                     "that carry each spectral method's vector, $1/∑ v_i^4$.",
                     sheet.real("c"), experiment.repeats));
  const Text symbol = prose("$ρ$");
  page.table(contest_table(sheet, symbol, scans, scalable, limit), unconverged_runs(scan));

  const std::size_t k = widest_lead(scan);
  const Point& point = scan.points[k];
  const auto overlap = [&](std::size_t method) {
    return fixed(point.moments("overlap", method).mean(), 2);
  };
  const auto carriers = [&](std::size_t method) {
    return fixed(point.moments("carriers", method).mean(), 0);
  };
  sheet.conclude(
      prose("At $ρ = {}$, *BP reaches an overlap of {}, the Bethe Hessian {} and PCA {}*.",
            scan.x[k], overlap(0), overlap(bethe_hessian), overlap(pca)),
      prose("There the PCA vector rests on about {} of the {} nodes, and the Bethe Hessian's on "
            "{}. Over this range BP falls short of the Bayes-optimal limit by at most {}; the "
            "Bethe Hessian, which need not know $ρ$, by {}; and PCA by {}.",
            carriers(pca), scan.n, carriers(bethe_hessian), shortfall(scan, 0, limit),
            shortfall(scan, bethe_hessian, limit), shortfall(scan, pca, limit)));
}

}  // namespace planted::assignments
