#pragma once

// The checks by which `auto` decides whether to believe message passing, which converges just as
// happily where it is wrong. Each looks at a bounded part of the graph, or costs a few sweeps.

#include "planted/plugin/problem.hpp"
#include "planted/plugin/result.hpp"

namespace planted::selection {

/// Whether it looks like the posterior of a planted model: it declares a symmetry, or has a matrix,
/// a likelihood and revealed labels, which took the symmetry away.
inline bool is_planted(const Problem& problem) {
  return problem.symmetry != Symmetry::None ||
         (problem.observed && problem.log_normalizer != 0 && problem.graph.structure().hard_fields);
}

/// Whether a sparse graph has hardly more short loops than a random one with its degrees.
bool is_tree_like(const Problem& problem);

/// Whether the degrees are so unequal that even chance joins the hubs in many short loops.
bool has_hubs(const FactorGraph& graph);

/// Whether each row of a dense matrix spreads its weight over many entries.
bool has_many_weak_couplings(const FactorGraph& graph);

/// Whether a dense matrix, without the direction that these marginals point in, has the spectrum
/// of independent noise, which is what AMP corrects for.
bool leaves_plain_noise(const Problem& problem, const Marginals& marginals);

/// The largest difference between the marginals of two results, up to the problem's symmetry.
double disagreement(const Problem& problem, const Result& one, const Result& other);

/// Whether the marginals differ enough between variables to tell them apart.
bool is_polarized(const Marginals& marginals);

/// Whether every coupling favours equal states, so that clusters can move freely.
bool is_ferromagnetic(const FactorGraph& graph);

}  // namespace planted::selection
