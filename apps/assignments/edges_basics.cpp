// Noisy edges, questions 1 to 4, all on one instance.

#include <algorithm>
#include <cmath>

#include "apps/assignments/edges_protocol.hpp"
#include "apps/assignments/questions.hpp"
#include "apps/assignments/verdicts.hpp"
#include "planted/graph/energy.hpp"
#include "planted/study/instances.hpp"
#include "planted/theory/theory.hpp"

namespace planted::assignments {
namespace {

Assignments example(Sheet& sheet) {
  return {{"n", std::to_string(std::lround(sheet.grid("sizes").front()))},
          {"c", sheet.typed("c")},
          {"rho", sheet.typed("example-rho")}};
}

double coupling(double rho) { return std::log((1 - rho) / rho) / 2; }

Text signed_one(double value) { return value > 0 ? Text("+1") : Text(-1.0); }

/// The edges with Y_ij = −s_i s_j.
double violated_edges(const SymmetricMatrix& y, const Labels& state) {
  double satisfied_less_violated = 0;
  for (Variable i = 0; i < y.size(); ++i) {
    satisfied_less_violated += spin(state[i]) * local_field(y, state, i) / 2;
  }
  return (static_cast<double>(y.pairs()) - satisfied_less_violated) / 2;
}

Figure matrix_figure(const SymmetricMatrix& y, const Labels& truth) {
  std::vector<double> place(y.size());
  std::array<double, 2> next{0, static_cast<double>(std::count(truth.begin(), truth.end(), 0))};
  for (Variable i = 0; i < y.size(); ++i) place[i] = ++next.at(truth[i]);
  Series positive{.style = Style::Dots, .label = "Y = +1", .color = 1};
  Series negative{.style = Style::Dots, .label = "Y = −1", .color = 0};
  for (Variable i = 0; i < y.size(); ++i) {
    y.for_each_in_row(i, [&](Variable j, double entry) {
      (entry > 0 ? positive : negative).add(place[i], place[j]);
    });
  }
  const auto n = static_cast<double>(y.size());
  return {.name = "edges-1-matrix",
          .x = {"node i, sorted by its spin", 0, n + 1},
          .y = {"node j", 0, n + 1},
          .series = {report::thinned(positive, 1200), report::thinned(negative, 1200)},
          .width = 480,
          .height = 440};
}

Table first_nodes(const SymmetricMatrix& y, const Labels& truth) {
  constexpr std::size_t shown = 6;
  Table table{
      .header = {prose("$i$"), prose("$s_i$"), prose("the $j$ with $E_{ij} = 1$, and $Y_{ij}$")}};
  for (Variable i = 0; i < std::min(shown, y.size()); ++i) {
    Text neighbours;
    std::size_t listed = 0;
    y.for_each_in_row(i, [&](Variable j, double entry) {
      if (++listed <= 2 * shown)
        neighbours += prose("node\u00a0{}:\u00a0{}\u2003", j + 1, signed_one(entry));
    });
    if (listed > 2 * shown) neighbours += "…";
    table.rows.push_back(
        {Text(i + 1), signed_one(spin(truth[i])), listed == 0 ? "none" : neighbours});
  }
  return table;
}

Figure eigenvector_figure(const std::vector<double>& vector, const Labels& truth) {
  std::array<std::vector<double>, 2> entries;
  for (std::size_t i = 0; i < vector.size(); ++i) {
    entries.at(truth[i]).push_back(vector[i] * std::sqrt(static_cast<double>(vector.size())));
  }
  Figure figure{.name = "edges-2-eigenvector",
                .x = {"entry of the eigenvector × √n"},
                .y = {"density", 0},
                .legend = Figure::Legend::TopRight,
                .height = 320};
  for (const std::vector<double>& group : entries) {
    figure.series.push_back(report::histogram(group, 40, -4, 4));
    figure.series.back().label = figure.series.size() == 1 ? "true spin −1" : "true spin +1";
  }
  return figure;
}

void explain_posterior(report::Page& page) {
  page.paragraph(
      prose("The prior is uniform, and the graph is drawn without regard to $s$. Given $s$ "
            "and the graph, each edge is an independent observation:"));
  page.equations(
      {R"(P(s) = ∏_i \frac{1}{2} 𝟙(s_i = ±1))",
       R"(P(Y_{ij} \,|\, s, ρ) = (1 - ρ)^{𝟙(Y_{ij} = s_i s_j)} \, ρ^{𝟙(Y_{ij} = -s_i s_j)})"});
  page.paragraph(prose(
      "A pair also contributes $p_e$ if it is an edge and $1 - p_e$ if not. Those factors do not "
      "depend on $s$, and drop out. For a pair without an edge $Y_{ij} = 0$ and both indicators "
      "vanish, so the product may run over all pairs. By Bayes' rule,"));
  page.equations({R"(P(s \,|\, Y, ρ) ∝ ∏_i 𝟙(s_i = ±1) \, (1 - ρ)^{A(s)} \, ρ^{D(s)})"});
  page.equations(
      {R"(A(s) = ∑_{i<j} 𝟙(Y_{ij} = s_i s_j))", R"(D(s) = ∑_{i<j} 𝟙(Y_{ij} = -s_i s_j))"});
  page.paragraph(
      prose("This is the form asked for. Since $A + D$ is the number of edges and "
            "$A - D = ∑_{i<j} Y_{ij} s_i s_j$, it is also the Boltzmann distribution of a "
            "spin glass:"));
  page.equations({R"(P(s \,|\, Y, ρ) ∝ e^{-H(s)})", R"(H(s) = -β ∑_{i<j} Y_{ij} s_i s_j)",
                  R"(β = \frac{1}{2} \ln \frac{1 - ρ}{ρ})"});
}

/// H = −β (satisfied − violated)
double satisfied_share(double energy, const Instance& instance) {
  const auto edges = static_cast<double>(instance.observation.matrix->pairs());
  return (1 - (energy / (coupling(instance.parameters.real("rho")) * edges))) / 2;
}

void show_metropolis_run(Sheet& sheet) {
  report::Page& page = sheet.page();
  const Instance instance = sheet.draw(example(sheet));
  const double n = instance.parameters.real("n");
  const double rho = sheet.real("example-rho");
  const Assignments one_chain = chain_settings(sheet, "1");
  const Inference run = sheet.run(example(sheet), metropolis, one_chain,
                                  TraceRequest{.states = true, .max_points = 601});
  const ChainTrace& chain = run.trace.front();

  page.code({"const double log_ratio = -planted::flip_energy_change(problem.graph, state, i);", "",
             "request.trace = planted::TraceRequest{.states = true};  // keep every state",
             "const auto states = planted::infer(registry, instance, request).trace[0].states;"},
            prose("The assignment's `log_ratio_posterior` and `run_mcmc`, in C++"));
  page.paragraph(check_energy_change(sheet, instance, run.posed.problem.graph,
                                     {chain.states.begin(), chain.states.begin() + std::lround(n)},
                                     coupling(rho)));
  std::vector<double> overlaps;
  std::vector<double> shares;
  for (std::size_t k = 0; k < chain.updates.size(); ++k) {
    overlaps.push_back(std::abs(chain.overlap[k]));
    shares.push_back(satisfied_share(chain.energy[k], instance));
  }
  sheet.record({"example_overlap", metropolis, instance.parameters, run.scores.overlap});
  page.figures(
      {{.name = "edges-4-overlap",
        .x = {"time in sweeps"},
        .y = {"overlap Q of the state", 0, 1},
        .series = {trace_series(chain, overlaps, n, "", 0)},
        .horizontals = {{run.scores.overlap.value(), "estimate from the kept states"}}},
       {.name = "edges-4-satisfied",
        .x = {"time in sweeps"},
        .y = {"share of satisfied edges"},
        .series = {trace_series(chain, shares, n, "", 0)},
        .horizontals = {{1 - rho, ""}}}},
      prose("One chain on the instance of question 1. An edge is satisfied if "
            "$Y_{ij} = s_i s_j$; the dotted line there is $1 - ρ$. Taking each spin's more "
            "frequent value after the first {} sweeps gives $Q = {}$.",
            sheet.typed("burn-in"), fixed(run.scores.overlap, 3)));
}

}  // namespace

void edges_instance(Sheet& sheet) {
  report::Page& page = sheet.page();
  const Instance instance = sheet.draw_and_list(example(sheet));
  const SymmetricMatrix& y = *instance.observation.matrix;
  const double n = instance.parameters.real("n");
  const double rho = sheet.real("example-rho");
  const double pe = sheet.real("c") / n;
  page.note("Question",
            prose("Draw spins $s$, a random graph $E$ with edge probability $p_e$, and on each "
                  "edge the product $s_i s_j$, flipped with probability $ρ$."));
  page.paragraph(
      prose("Here $n = {}$, $p_e = {}/n$ and $ρ = {}$. Only the edges are stored, and the "
            "generator jumps "
            "from one edge to the next, so its time grows with their number and not with $n^2$. "
            "The graph "
            "needs no matrix of its own, because $E_{ij} = |Y_{ij}|$.",
            n, sheet.real("c"), rho));
  page.table(first_nodes(y, instance.truth), prose("The first rows of $(s, Y, E)$."));
  page.figure(matrix_figure(y, instance.truth),
              prose("Entries of $Y$ that are not zero, with the nodes sorted by their hidden spin. "
                    "Without noise, each of the four blocks would have a single colour."));

  const auto edges = static_cast<double>(y.pairs());
  const double expected = pe * n * (n - 1) / 2;
  const double flipped = violated_edges(y, instance.truth);
  const auto up = static_cast<double>(std::count(instance.truth.begin(), instance.truth.end(), 1));
  Table table{.header = {"number of", "drawn", "expected"}};
  bool typical = true;
  const auto add_count = [&](const char* name, const Text& label, double count, double mean,
                             double chance) {
    const double deviation = std::sqrt(mean * (1 - chance));
    sheet.record({name, "", instance.parameters, count, deviation, mean});
    table.rows.push_back({label, fixed(count, 0), with_error(mean, deviation)});
    typical = typical && direction(count - mean, deviation) == 0;
  };
  add_count("positive_spins", prose("spins equal to $+1$"), up, n / 2, 0.5);
  add_count("edges", "edges", edges, expected, pe);
  add_count("flipped_edges", "flipped edges", flipped, rho * edges, rho);
  page.table(table, "Each count is binomial, and is given with its standard deviation.");
  sheet.conclude(prose("The instance has *{} edges, of which {} are flipped*.", fixed(edges, 0),
                       fixed(flipped, 0)),
                 typical ? "All three counts agree with their laws."
                         : "One of the three counts is unusually far from its mean.");
}

void edges_pca(Sheet& sheet) {
  report::Page& page = sheet.page();
  const Instance instance = sheet.draw(example(sheet));
  const Inference run = sheet.run(example(sheet), literal_pca);
  const Eigenpairs& pairs = run.result.eigenpairs.value();
  const Experiment experiment{example(sheet), {literal_pca}, {}, sheet.integer("repeats")};
  const Point point = sheet.scan(experiment).front();
  const double chance = chance_overlap(instance.parameters.real("n"));

  page.note(
      "Question",
      prose("Find the eigenvector of the highest eigenvalue of $Y$, and read the spins from it."));
  page.paragraph(prose(
      "Off the diagonal, the mean of $Y$ given $s$ is $p_e (1 - 2ρ)\\, s s^⊤$, whose top "
      "eigenvector "
      "is $s$ as long as $ρ < 1/2$. So $\\hat{s}_i$ is the sign of entry $i$, and a coin decides "
      "where "
      "that is zero. Highest means by value, not by magnitude: the lowest eigenvalue is often as "
      "far "
      "from zero. Lanczos iteration finds the vector from products with the sparse $Y$ alone."));
  page.figure(
      eigenvector_figure(pairs.vectors.front(), instance.truth),
      prose("The entries by true spin, on the instance of question 1. The eigenvalue is {}, "
            "the residual $‖Yv - λv‖$ is {}, and about {} of the {} nodes carry the vector's "
            "weight, as counted by $1/∑ v_i^4$.",
            fixed(pairs.values.front(), 3), magnitude(pairs.residual),
            fixed(carrying_nodes(pairs.vectors.front()), 0), instance.truth.size()));
  sheet.record({"example_eigenvalue", literal_pca, instance.parameters, pairs.values.front()});
  sheet.record({"example_overlap", literal_pca, instance.parameters, run.scores.overlap});
  const Moments overlaps = point.moments("overlap");
  sheet.conclude(
      prose("PCA reaches *$Q = {}$* on this instance.", fixed(run.scores.overlap, 3)),
      prose("The mean over {} others is {}, which {} the {} of a blind guess.", experiment.repeats,
            sheet.record("overlap", literal_pca, point.parameters, overlaps),
            compared(overlaps, chance), fixed(chance, 3)));
}

void edges_posterior(Sheet& sheet) {
  report::Page& page = sheet.page();
  page.note("Question", prose("Write down the posterior of $s$ given $Y$ and $ρ$."));
  explain_posterior(page);

  const Instance instance = sheet.draw(example(sheet));
  const SymmetricMatrix& y = *instance.observation.matrix;
  const FactorGraph graph = posterior(sheet.registry(), instance).graph;
  const double rho = sheet.real("example-rho");
  const auto log_product = [&](const Labels& state) {
    const double violated = violated_edges(y, state);
    return ((static_cast<double>(y.pairs()) - violated) * std::log(1 - rho)) +
           (violated * std::log(rho));
  };
  Series counted{.style = Style::Points, .label = "from A and D", .color = 0};
  Series boltzmann{.label = "from H", .color = Series::black};
  double worst = 0;
  for (const std::size_t flips : spread(y.size() + 1, 41)) {
    sheet.monitor().throw_if_stopped();
    Labels state = instance.truth;
    for (std::size_t i = 0; i < flips; ++i) state[i] ^= 1;
    counted.add(static_cast<double>(flips), log_product(state) - log_product(instance.truth));
    boltzmann.add(counted.x.back(), energy(graph, instance.truth) - energy(graph, state));
    worst = std::max(worst, std::abs(counted.y.back() - boltzmann.y.back()));
  }
  page.figure({.name = "edges-3-posterior",
               .x = {"spins flipped, starting from the truth"},
               .y = {"ln P(s | Y) − ln P(truth | Y)"},
               .series = {counted, boltzmann},
               .height = 340},
              prose("Both forms along a path from the truth to its mirror image, on the instance "
                    "of question 1."));
  sheet.record({"posterior_error", "", instance.parameters, worst, {}, 0});
  sheet.conclude(
      prose("The posterior is *a spin glass with couplings $β Y_{ij}$*, and $β = {}$ at $ρ = {}$.",
            fixed(coupling(rho), 3), rho),
      prose(
          "Along the path, the logarithms of the two forms differ by at most {}. The two ends are "
          "equally probable, so the exact marginals are all 1/2, and an estimate has to be taken "
          "up "
          "to the overall sign.",
          magnitude(worst)));
}

void edges_metropolis(Sheet& sheet) {
  report::Page& page = sheet.page();
  page.note("Question", prose("Find the log ratio of the posterior for one flipped spin, and run "
                              "Metropolis–Hastings with it."));
  page.paragraph(
      prose("Flipping spin $i$ turns each satisfied edge at $i$ into a violated one and back, "
            "and changes nothing else. The normalization cancels, and the flip is accepted "
            "with probability $\\min(1, η)$:"));
  page.equations(
      {R"(\ln η = \ln \frac{P(\tilde{s} \,|\, Y)}{P(s \,|\, Y)} = -2β s_i ∑_j Y_{ij} s_j)"});
  show_metropolis_run(sheet);

  const Experiment experiment{
      example(sheet), {metropolis}, chain_settings(sheet), sheet.integer("repeats")};
  const auto read_share = [](const Instance& instance, const Inference& run, Readings& readings) {
    if (instance.observation.matrix->pairs() == 0) return;
    readings["satisfied"] = satisfied_share(run.result.energy.value(), instance);
  };
  const Point point = sheet.scan(experiment, read_share).front();
  const double expected = 1 - sheet.real("example-rho");
  const Moments satisfied = point.moments("satisfied");
  const std::optional<double> limit = predict(sheet.model().theory(point.parameters)).overlap;
  sheet.conclude(
      prose("The sampled states satisfy *a share {} of the edges*, which {} $1 - ρ = {}$.",
            sheet.record("satisfied_share", metropolis, point.parameters, satisfied, expected),
            compared(satisfied, expected), expected),
      prose(
          "That is the Nishimori identity, a test of the sampler: a sample of the posterior must "
          "fit "
          "the data exactly as well as the truth does, on average. Over the same {} instances the "
          "estimate has $Q$ = {}; the limit is {}.",
          experiment.repeats,
          sheet.record("overlap", metropolis, point.parameters, point.moments("overlap"), limit),
          fixed(limit, 3)));
}

}  // namespace planted::assignments
