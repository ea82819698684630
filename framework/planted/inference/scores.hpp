#pragma once

#include <optional>
#include <span>

#include "planted/plugin/problem.hpp"
#include "planted/plugin/result.hpp"

namespace planted {

/// x · x̂ / ‖x‖² for the truth x, with no relabelling.
double signed_overlap(std::span<const double> values, std::span<const State> labels,
                      std::span<const State> truth);

/// For states with values, x · x̂ / ‖x‖², which is Q for spins; otherwise the accuracy, rescaled
/// so that chance is 0. Both are maximised over the problem's symmetry.
double overlap(const Problem& problem, std::span<const State> labels, std::span<const State> truth);

/// The mean squared error of `means`, minimised over the symmetry. States must have values.
double mean_squared_error(const Problem& problem, std::span<const double> means,
                          std::span<const State> truth);

/// Each variable's mean value. States must have values.
std::vector<double> posterior_means(const Problem& problem, const Marginals& marginals);

/// Each variable's most probable state, with ties broken by the seed's own stream.
Labels most_probable(const Marginals& marginals, std::uint64_t seed);

struct Scores {
  std::optional<double> overlap;
  std::optional<double> mse;  ///< of the posterior means, or of the estimate if there are none
};

/// Empty without a truth.
Scores score(const Problem& problem, const Result& result, std::span<const State> truth);

}  // namespace planted
