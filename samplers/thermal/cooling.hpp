#pragma once

#include <string>

#include "planted/plugin/options.hpp"
#include "planted/plugin/problem.hpp"

namespace planted::thermal {

struct Cooled {
  Labels state;  ///< the one of lowest energy that any chain met
  double energy = infinity;
  std::uint64_t updates = 0;
  int chains = 0;
  std::uint64_t sweeps = 0;
  std::string kernel;
  std::optional<Interrupted> stop;  ///< if it was cut short, or hurried by the deadline
};

/// Anneals independent chains on `softened`, which is `graph` with penalties for hard constraints.
Cooled cool(const FactorGraph& graph, const FactorGraph& softened, const Run& options);

}  // namespace planted::thermal
