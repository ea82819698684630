// Hidden spins on a square lattice. Each bond shows s_i s_j, with the wrong sign with probability
// ρ.

#include <cmath>
#include <planted/plugin/plugin.hpp>

using namespace planted;

static Instance generate(const Parameters& p, Rng& rng) {
  const auto side = static_cast<Variable>(p.integer("side"));
  const Variable n = side * side;
  const Labels s = draw_labels(n, 2, rng);
  std::vector<SymmetricMatrix::Entry> bonds;
  const auto observe = [&](Variable i, Variable j) {
    const double noise = rng.chance(p.real("rho")) ? -1 : 1;
    bonds.push_back({i, j, spin(s[i]) * spin(s[j]) * noise});
  };
  for (Variable i = 0; i < n; ++i) {
    if (i % side + 1 < side) observe(i, i + 1);
    if (i + side < n) observe(i, i + side);
  }
  return {.observation = {SymmetricMatrix::sparse(n, bonds)}, .truth = s};
}

static Problem posterior(const Parameters& p, const Observation& data) {
  const double rho = p.real("rho");
  const double beta = std::log((1 - rho) / rho) / 2;
  return {.graph = spin_graph(data.matrix, beta),
          .observed = data.matrix,
          .values = spin_values(),
          .symmetry = Symmetry::Flip,
          .log_normalizer = data.matrix->pairs() * std::log(rho * (1 - rho)) / 2};
}

PLANTED_PLUGIN(registry) {
  const ParameterTable parameters = {
      Parameter::integer("side", 16, {2, 4096}, "sites along one side").generator_only(),
      Parameter::real("rho", 0.08, {0.001, 0.5}, "probability of a wrong sign").learnable()};
  registry.add(Model{.name = "lattice",
                     .summary = "noisy products of neighbouring spins on a square lattice",
                     .parameters = parameters,
                     .generate = generate,
                     .posterior = posterior});
}
