#include "planted/plugin/random_graph.hpp"

#include <algorithm>
#include <cmath>

#include "planted/core/error.hpp"
#include "planted/plugin/draw.hpp"

namespace planted {

namespace {

constexpr double nearly_zero = 1e-12;

}  // namespace

Matrix draw_blocks(std::span<const State> labels, double c_in, double c_out, Rng& rng) {
  const auto n = static_cast<double>(labels.size());
  const double highest = std::max(c_in, c_out);
  if (highest / n > 1 + nearly_zero) {
    throw InputError("c is too large for n={}: pairs would be joined with probability {:.4g}",
                     labels.size(), highest / n);
  }
  return draw_sparse(labels.size(), std::min(highest / n, 1.0), rng, [&](Variable i, Variable j) {
    const double c = labels[i] == labels[j] ? c_in : c_out;
    return c == highest || rng.chance(c / highest) ? 1.0 : 0.0;
  });
}

double log_no_edge(double probability) {
  return std::log1p(-std::min(probability, 1 - nearly_zero));
}

double mean_degree(const SymmetricMatrix& graph) {
  return 2 * static_cast<double>(graph.pairs()) / static_cast<double>(graph.size());
}

std::vector<double> relative_degrees(const SymmetricMatrix& graph) {
  std::vector<double> degrees(graph.size());
  if (graph.pairs() == 0) return degrees;
  const double mean = mean_degree(graph);
  for (Variable i = 0; i < graph.size(); ++i) {
    degrees[i] = static_cast<double>(graph.degree(i)) / mean;
  }
  return degrees;
}

}  // namespace planted
