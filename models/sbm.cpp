// The stochastic block model. E(x) = −ln P(graph | x).

#include <cmath>

#include "planted/plugin/plugin.hpp"

using namespace planted;

static BlockChannel channel(const Parameters& p) {
  const double q = p.real("q"), c_in = p.real("c") / (1 / q + (1 - 1 / q) * p.real("eps"));
  return {.groups = static_cast<int>(q), .c_in = c_in, .c_out = c_in * p.real("eps")};
}

static void complete(Parameters& p, const Observation* data) {
  if (!p.has("degree-corrected")) p.set("degree-corrected", data != nullptr);
  if (data && !p.has("c")) p.set("c", mean_degree(*pattern(data->matrix)));
}

static Instance generate(const Parameters& p, Rng& rng) {
  return draw_blocks(p.integer("n"), channel(p), rng);
}

static Problem posterior(const Parameters& p, const Observation& data) {
  const auto [q, c_in, c_out] = channel(p);
  const Matrix edges = pattern(data.matrix);
  const auto n = static_cast<double>(data.size());
  const bool corrected = p.flag("degree-corrected");
  // Plain edges are Bernoulli draws. Corrected ones are Poisson, with rates scaled by degrees.
  const auto absent = [&](double c) { return corrected ? -c / n : log_no_edge(c / n); };
  const auto odds = [&](double c) { return std::log(c / n) - (corrected ? 0 : absent(c)); };
  GraphBuilder graph(data.size(), q);
  graph.couple(edges, 1, Table::potts(q, odds(c_in), odds(c_out)));
  graph.all_pairs(Table::potts(q, absent(c_in), absent(c_out)),
                  corrected ? relative_degrees(*edges) : std::vector<double>());
  return {.graph = graph.build(),
          .observed = edges,
          .informative_end = p.real("eps") <= 1 ? SpectrumEnd::Largest : SpectrumEnd::Smallest,
          .symmetry = Symmetry::Permutation,
          .log_normalizer = -n * std::log(q),
          .approximate = corrected};
}

PLANTED_PLUGIN(registry) {
  const ParameterTable parameters = {
      Parameter::integer("n", 1000, {1, max_variables}, "number of nodes").generator_only(),
      Parameter::integer("q", 2, {2, 1000}, "number of groups"),
      Parameter::real("c", 5, {0, infinity}, "mean degree").generator_only(),
      Parameter::real("eps", 0.1, {0, infinity}, "the ratio c_out/c_in").learnable(),
      Parameter::flag("degree-corrected", {}, "take the degrees as given; true for data")};
  registry.add(Model{.name = "sbm",
                     .summary = "q groups that differ in how often their nodes are joined",
                     .parameters = parameters,
                     .complete = complete,
                     .generate = generate,
                     .posterior = posterior,
                     .theory = channel,
                     .uses = DataUse::Presence});
}
