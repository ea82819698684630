#pragma once

#include <cstdint>

#include "planted/core/monitor.hpp"
#include "planted/core/random.hpp"
#include "planted/graph/factor_graph.hpp"

namespace planted {

/// A sampler never adds a violation, so it can be trapped beside one. This is a random walk on the
/// variables in conflict that sometimes does. Returns whether it reached a state with none.
bool repair(const FactorGraph& graph, Labels& state, std::uint64_t moves, Rng& rng,
            const Monitor& monitor);

}  // namespace planted
