#include "planted/study/minor_components.hpp"

#include <algorithm>

#include "planted/core/parallel.hpp"
#include "planted/graph/builder.hpp"

namespace planted {
namespace {

// The state of `to` that suits this edge best; on a tie, the one that it has.
State favourite(const FactorGraph& graph, const Edge& edge, const Labels& labels) {
  const auto fit = [&](int state) {
    return edge.log_weight(labels[edge.from], state) + graph.field(edge.to, state);
  };
  State best = labels[edge.to];
  for (int state = 0; state < graph.states(edge.to); ++state) {
    if (fit(state) > fit(best)) best = static_cast<State>(state);
  }
  return best;
}

// Labels the component breadth first and lists it. Returns whether some edge is left frustrated.
bool propagate(const FactorGraph& graph, std::vector<Variable>& members, std::vector<bool>& seen,
               Labels& labels) {
  bool frustrated = false;
  seen[members[0]] = true;
  for (std::size_t next = 0; next < members.size(); ++next) {
    graph.for_each_neighbor(members[next], [&](const Edge& edge) {
      const State state = favourite(graph, edge, labels);
      if (seen[edge.to]) {
        frustrated |= state != labels[edge.to];
        return;
      }
      seen[edge.to] = true;
      labels[edge.to] = state;
      members.push_back(edge.to);
    });
  }
  return frustrated;
}

}  // namespace

void settle_minor_components(const Problem& problem, const Solver& solve, Labels& estimate) {
  const FactorGraph& graph = problem.graph;
  const Components& components = graph.components();
  std::vector<std::vector<Variable>> frustrated;
  std::vector<bool> seen(graph.size());
  std::vector<Variable> members;
  for (Variable root = 0; root < graph.size(); ++root) {
    if (components.of[root] == components.largest || seen[root]) continue;
    members.assign(1, root);
    if (propagate(graph, members, seen, estimate)) frustrated.push_back(members);
  }
  parallel_for(frustrated.size(), [&](std::size_t index) {
    std::vector<Variable>& kept = frustrated[index];
    std::ranges::sort(kept);
    Problem part = problem;
    part.graph = subgraph(graph, kept);
    if (problem.observed) part.observed = submatrix(*problem.observed, kept);
    const Labels labels = solve(part);
    for (std::size_t k = 0; k < labels.size(); ++k) estimate[kept[k]] = labels[k];
  });
}

}  // namespace planted
