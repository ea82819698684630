#pragma once

// Belief propagation, three ways. Each keeps one message per slot, a direction of an edge: the
// sender's cavity belief, which is what it would believe without that edge.

#include <memory>

#include "planted/core/memory.hpp"
#include "planted/estimators/message_passing/solver.hpp"

namespace planted::message_passing {

/// Any graph, in logarithms and double precision. On a forest one sweep is exact.
std::unique_ptr<Solver> table_solver(const FactorGraph& graph, const Monitor& monitor);

/// O(q) a message. Null unless the couplings are Potts, and moderate or those of a colouring.
std::unique_ptr<Solver> potts_solver(const FactorGraph& graph, const Monitor& monitor);

/// Vectorised and parallel. Null unless the graph is binary, sparse and moderately coupled.
std::unique_ptr<Solver> spin_solver(const FactorGraph& graph, const Monitor& monitor);

/// Whether the graph has neither a loop nor an all-pairs term.
bool is_forest(const FactorGraph& graph);

/// Variable i's slots are first[i] + k, in the order of its edges.
struct Slots {
  explicit Slots(const FactorGraph& graph);

  Buffer<std::uint32_t> first;
  Buffer<std::uint32_t> reverse;  ///< the same edge, from its other end
};

/// How many variables to update between two polls of the monitor.
std::size_t poll_interval(const FactorGraph& graph, double operations_per_message);

}  // namespace planted::message_passing
