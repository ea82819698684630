#pragma once

// The beliefs that an iteration starts from.

#include <optional>

#include "planted/core/random.hpp"
#include "planted/graph/factor_graph.hpp"
#include "planted/plugin/result.hpp"

namespace planted::message_passing {

/// The prior, drawn towards `labels` or, without any, off by up to the share `noise`.
Marginals start_beliefs(const FactorGraph& graph, const Labels& labels, double noise, Rng rng);

/// These beliefs, with no weight on a forbidden state and a little on every other.
Marginals within_prior(const FactorGraph& graph, Marginals beliefs);

/// Under a strong signal, two of several interchangeable groups often end up under one label, and
/// leave another label idle. If one label is much commoner than the rarest, this gives the
/// marginals with the rarest set free, and the commonest shared between the two.
std::optional<Marginals> split_largest_group(const FactorGraph& graph, Marginals marginals,
                                             double noise, Rng rng);

}  // namespace planted::message_passing
