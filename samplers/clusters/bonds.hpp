#pragma once

#include <vector>

#include "planted/graph/factor_graph.hpp"
#include "planted/plugin/method.hpp"
#include "samplers/clusters/forest.hpp"

namespace planted::clusters {

/// A coupling that wants its two ends equal or, for spins only, opposite.
struct Bond {
  Link ends;
  double cost;               ///< of leaving it unsatisfied; infinite for a hard one
  std::uint32_t open_below;  ///< 2³² times the probability that it stays open although satisfied
  bool opposite;
};

/// A graph as E(x) = ground + the costs of the unsatisfied bonds − Σ_i h_i(x_i).
struct BondGraph {
  std::size_t size = 0;
  int states = 0;
  std::vector<Bond> bonds;
  std::vector<double> fields;  ///< size × states, or empty
  double ground = 0;
};

/// Why the graph has no such form.
Refusal refuse_bonds(const FactorGraph& graph);

BondGraph bond_graph(const FactorGraph& graph);

}  // namespace planted::clusters
