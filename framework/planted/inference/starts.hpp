#pragma once

// Where chains and message passing start, so that a mode shows that random states never lead to.

#include <vector>

#include "planted/core/random.hpp"
#include "planted/plugin/problem.hpp"
#include "planted/plugin/result.hpp"

namespace planted {

/// Up to `most` states of low energy that differ as much as a magnet's do. The a-th candidate has
/// state a everywhere, or grows from one variable in state a along the couplings, whichever suits
/// them better. Each connected component takes its candidates in the order of their energy.
std::vector<Labels> ordered_states(const FactorGraph& graph, std::size_t most);

/// For each chain, a state drawn from each variable's marginal.
std::vector<Labels> draws_from(const Marginals& marginals, int chains, Rng rng);

/// Options::starts in which every other chain takes one of `special`, while they last.
std::vector<Labels> among_random_starts(std::vector<Labels> special, int chains);

/// Ordered and random starts. A drawn instance with a theory gets only random ones, since the
/// theory tells where they fail.
std::vector<Labels> mixed_starts(const Problem& problem, int chains);

}  // namespace planted
