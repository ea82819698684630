#include "planted/inference/symmetrize.hpp"

#include <algorithm>
#include <span>

namespace planted {
namespace {

/// Replaces one variable's probabilities by their average over the group.
void average_over(Symmetry symmetry, std::span<double> probabilities) {
  const std::size_t q = probabilities.size();
  if (symmetry == Symmetry::Flip && q > 2) {
    for (std::size_t a = 0; a < q / 2; ++a) {
      probabilities[a] = probabilities[q - 1 - a] =
          (probabilities[a] + probabilities[q - 1 - a]) / 2;
    }
  } else if (symmetry != Symmetry::None) {
    std::ranges::fill(probabilities, 1.0 / static_cast<double>(q));
  }
}

}  // namespace

bool components_are_independent(const Problem& problem) {
  return effective_symmetry(problem) != Symmetry::None && !problem.graph.all_pairs() &&
         problem.graph.components().count() > 1;
}

void symmetrize(const Problem& problem, Result& result) {
  const Symmetry symmetry = effective_symmetry(problem);
  if (result.marginals.empty()) return;
  result.aligned = problem.symmetry != Symmetry::None || !problem.interchangeable.empty();
  if (symmetry == Symmetry::None) return;
  if (result.aligned && !components_are_independent(problem)) return;
  const Components& components = problem.graph.components();
  for (std::size_t i = 0; i < result.marginals.size(); ++i) {
    if (!result.aligned || components.of[i] != components.largest) {
      average_over(symmetry, result.marginals[i]);
    }
  }
}

}  // namespace planted
