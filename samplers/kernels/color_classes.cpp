#include "samplers/kernels/color_classes.hpp"

#include <algorithm>
#include <boost/graph/sequential_vertex_coloring.hpp>
#include <numeric>

#include "planted/graph/boost_graph.hpp"

namespace planted::kernels {
namespace {

/// A counting sort, since a comparison sort would cost more than the colouring.
std::vector<Variable> by_descending_degree(const FactorGraph& graph) {
  std::size_t largest = 0;
  for (Variable i = 0; i < graph.size(); ++i) largest = std::max(largest, graph.degree(i));

  std::vector<std::uint32_t> next(largest + 1);
  for (Variable i = 0; i < graph.size(); ++i) ++next[largest - graph.degree(i)];
  std::exclusive_scan(next.begin(), next.end(), next.begin(), 0U);

  std::vector<Variable> sorted(graph.size());
  for (Variable i = 0; i < graph.size(); ++i) sorted[next[largest - graph.degree(i)]++] = i;
  return sorted;
}

}  // namespace

std::vector<std::vector<Variable>> color_classes(const FactorGraph& graph) {
  Buffer<std::uint32_t> colors(graph.size());
  const std::uint32_t count = boost::sequential_vertex_coloring(
      graph, boost::typed_identity_property_map<Variable>(), colors.data());

  std::vector<std::vector<Variable>> classes(count);
  for (const Variable i : by_descending_degree(graph)) classes[colors[i]].push_back(i);
  return classes;
}

}  // namespace planted::kernels
