#include "planted/estimators/message_passing/propagation.hpp"

namespace planted::message_passing {

bool is_forest(const FactorGraph& graph) {
  return !graph.all_pairs() && graph.edge_count() < graph.size() &&
         graph.edge_count() + graph.components().count() == graph.size();
}

Slots::Slots(const FactorGraph& graph) : first(graph.size() + 1) {
  for (Variable i = 0; i < graph.size(); ++i) first[i + 1] = first[i] + graph.degree(i);
  reverse.reserve(first.back());
  // Neighbours ascend, so this loop meets each variable's slots in their own order.
  Buffer<std::uint32_t> next = first;
  for (Variable i = 0; i < graph.size(); ++i) {
    graph.couplings()->for_each_in_row(
        i, [&](Variable j, double /*entry*/) { reverse.push_back(next[j]++); });
  }
}

std::size_t poll_interval(const FactorGraph& graph, double operations_per_message) {
  const double degree = 2.0 * graph.edge_count() / static_cast<double>(graph.size());
  return 1 + static_cast<std::size_t>(1e6 / ((degree + 1) * operations_per_message));
}

}  // namespace planted::message_passing
