#pragma once

// A few revealed labels hardly change a planted model's modes. They only say which of the mirror
// images is meant, and message passing from a random start may well settle on another.

#include <optional>
#include <vector>

#include "planted/plugin/problem.hpp"
#include "planted/plugin/result.hpp"

namespace planted::selection {

/// The variables to which the fields leave one state.
std::vector<Pin> find_pins(const FactorGraph& graph);

/// The problem before its labels were revealed, if that had a symmetry.
std::optional<Problem> without_pins(const Problem& problem);

/// The most probable labels of a solution without the pins, renamed to fit them best.
Labels fit_to_pins(const Marginals& marginals, Symmetry symmetry, std::span<const Pin> pins);

}  // namespace planted::selection
