// Quadratic binary optimisation: E = β (xᵀQx + offset), with each x_i 0 or 1.
#include <array>

#include "planted/plugin/plugin.hpp"

namespace {

using namespace planted;

Problem posterior(const Parameters& p, const Observation& data) {
  const double beta = p.real("beta");
  const std::vector<double> bits = {0, 1};
  const auto linear = data.matrix->diagonal();
  GraphBuilder graph(data.size(), 2);
  graph.couple(data.matrix, -2 * beta, Table::product(bits));  // the matrix is (Q + Qᵀ)/2
  for (Variable i = 0; i < linear.size(); ++i)
    graph.add_field(i, std::array{0.0, -beta * linear[i]});
  if (p.has("offset")) graph.add_constant(-beta * p.real("offset"));
  return {.graph = graph.build(), .values = bits};
}

}  // namespace

PLANTED_PLUGIN(registry) {
  registry.add(Model{
      .name = "qubo",
      .summary = "bits x with your own energy xᵀQx, whose diagonal is the linear term",
      .parameters = {Parameter::real("beta", 1, {}, "inverse temperature; negative for a maximum"),
                     Parameter::real("offset", {}, {}, "a constant of the energy at beta=1")},
      .posterior = posterior,
      .uses = DataUse::QuadraticForm});
}
