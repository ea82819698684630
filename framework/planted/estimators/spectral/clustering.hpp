#pragma once

#include <span>
#include <vector>

#include "planted/core/monitor.hpp"
#include "planted/core/random.hpp"
#include "planted/graph/types.hpp"

namespace planted::spectral {

/// Groups the variables by the direction of their entries in `vectors`, since the length mostly
/// reflects the degree: the best of several runs of k-means. Variables without one get any group.
Labels cluster_directions(std::span<const std::vector<double>> vectors, int groups, Rng& rng,
                          const Monitor& monitor);

}  // namespace planted::spectral
