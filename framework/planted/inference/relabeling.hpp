#pragma once

#include <span>
#include <vector>

#include "planted/plugin/problem.hpp"
#include "planted/plugin/result.hpp"

namespace planted {

/// State a becomes relabeling[a].
using Relabeling = std::vector<State>;

/// The relabellings to choose from: a whole symmetry, or the permutations of some states.
struct Group {
  Group(Symmetry whole) : symmetry(whole) {}

  /// All that scores and alignment must be blind to.
  explicit Group(const Problem& problem)
      : symmetry(problem.interchangeable.empty() ? effective_symmetry(problem)
                                                 : Symmetry::Permutation),
        only(problem.interchangeable) {}

  [[nodiscard]] bool is_trivial() const { return symmetry == Symmetry::None; }

  Symmetry symmetry;
  std::vector<State> only;  ///< unless empty, no other state moves
};

/// Finds the member of the group that maximises Σ_a gain[a × states + relabeling[a]], and returns
/// that sum. It costs O(states³) at most.
double best_relabeling(const Group& group, int states, std::span<const double> gain,
                       Relabeling& relabeling);

/// For each state of `one`, the state of `other` that plays the same part.
Relabeling matching_states(const Group& group, const Marginals& one, const Marginals& other);

}  // namespace planted
