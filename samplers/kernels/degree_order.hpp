#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

#include "planted/graph/factor_graph.hpp"

namespace planted::kernels {

enum class Degrees : std::uint8_t { Ascending, Descending };

/// Equal degrees keep the order of the variables. It is a counting sort, since a comparison sort
/// would cost more than colouring the graph.
inline std::vector<Variable> sorted_by_degree(const FactorGraph& graph, Degrees direction) {
  std::size_t largest = 0;
  for (Variable i = 0; i < graph.size(); ++i) largest = std::max(largest, graph.degree(i));
  const auto bucket = [&](Variable i) {
    return direction == Degrees::Ascending ? graph.degree(i) : largest - graph.degree(i);
  };

  std::vector<std::uint32_t> next(largest + 1);
  for (Variable i = 0; i < graph.size(); ++i) ++next[bucket(i)];
  std::exclusive_scan(next.begin(), next.end(), next.begin(), 0U);

  std::vector<Variable> sorted(graph.size());
  for (Variable i = 0; i < graph.size(); ++i) sorted[next[bucket(i)]++] = i;
  return sorted;
}

}  // namespace planted::kernels
