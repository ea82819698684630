#include "planted/inference/repair.hpp"

#include <cmath>

namespace planted {

bool repair(const FactorGraph& graph, Labels& state, std::uint64_t moves, Rng& rng,
            const Monitor& monitor) {
  std::vector<Variable> suspects;
  std::vector<bool> suspected(graph.size());
  const auto conflicts = [&](Variable i, State own, auto visit) {
    int count = 0;
    graph.for_each_neighbor(i, [&](const Edge& edge) {
      if (edge.log_weight(own, state[edge.to]) != forbidden) return;
      ++count;
      visit(edge.to);
    });
    return count;
  };
  const auto ignore = [](Variable /*other*/) {};
  const auto suspect = [&](Variable other) {
    if (!suspected[other]) suspects.push_back(other);
    suspected[other] = true;
  };
  for (Variable i = 0; i < graph.size(); ++i) conflicts(i, state[i], suspect);

  constexpr double chance_per_violation = 0.1;
  for (; !suspects.empty() && moves > 0; --moves) {
    if (moves % 4096 == 0) monitor.throw_if_stopped();
    Variable& place = suspects[rng.below(suspects.size())];
    const Variable i = place;
    const int before = conflicts(i, state[i], ignore);
    if (before == 0) {
      suspected[i] = false;
      place = suspects.back();
      suspects.pop_back();
      continue;
    }
    const auto next = static_cast<State>(rng.below(graph.states(i)));
    if (graph.field(i, next) == forbidden) continue;
    if (!rng.chance(std::pow(chance_per_violation, conflicts(i, next, ignore) - before))) continue;
    state[i] = next;
    conflicts(i, next, suspect);
  }
  return suspects.empty();
}

}  // namespace planted
