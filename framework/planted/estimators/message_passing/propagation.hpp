#pragma once

// Belief propagation, whose fixed points make the Bethe free energy stationary (Yedidia, Freeman
// and Weiss 2005). Each solver keeps one message per slot, a direction of an edge: the sender's
// cavity belief, which it would hold without that edge. Factors keep the messages to their members.

#include <memory>

#include "planted/estimators/message_passing/solver.hpp"

namespace planted::message_passing {

/// A vector holds several variables. Null unless the graph is binary, sparse and moderately
/// coupled.
std::unique_ptr<Solver> spin_solver(const FactorGraph& graph, const Monitor& monitor);

/// Vectors run along the states. Null if the tables would not suit that.
std::unique_ptr<Solver> state_solver(const FactorGraph& graph, const Monitor& monitor,
                                     bool pair_marginals);

/// Vectors run across parities and clauses. Null unless all terms are such, and moderate or hard.
std::unique_ptr<Solver> parity_solver(const FactorGraph& graph, const Monitor& monitor);

/// This solver takes any graph, in logarithms on one thread. One sweep solves a forest of edges.
std::unique_ptr<Solver> table_solver(const FactorGraph& graph, const Monitor& monitor,
                                     bool pair_marginals = false);

/// Whether the graph has neither a loop nor an all-pairs term.
inline bool is_forest(const FactorGraph& graph) {
  const std::size_t joins = graph.link_count() - graph.factors().size();
  return !graph.all_pairs() && joins < graph.size() &&
         joins + graph.components().count() == graph.size();
}

}  // namespace planted::message_passing
