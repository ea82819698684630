#include "samplers/kernels/color_classes.hpp"

#include <boost/graph/sequential_vertex_coloring.hpp>

#include "planted/graph/boost_graph.hpp"
#include "samplers/kernels/degree_order.hpp"

namespace planted::kernels {

std::vector<std::vector<Variable>> color_classes(const FactorGraph& graph) {
  Buffer<std::uint32_t> colors(graph.size());
  const std::uint32_t count = boost::sequential_vertex_coloring(
      graph, boost::typed_identity_property_map<Variable>(), colors.data());

  std::vector<std::vector<Variable>> classes(count);
  for (const Variable i : sorted_by_degree(graph, Degrees::Descending)) {
    classes[colors[i]].push_back(i);
  }
  return classes;
}

}  // namespace planted::kernels
