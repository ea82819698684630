#pragma once

// The orders in which vector code takes the variables.

#include <cstdint>
#include <vector>

#include "planted/graph/factor_graph.hpp"

namespace planted {

enum class Degrees : std::uint8_t { Ascending, Descending };

/// Equal degrees keep the order of the variables.
std::vector<Variable> sorted_by_degree(const SymmetricMatrix& matrix, Degrees direction);

/// Splits the variables into classes with no coupling inside them, so that a class can be updated
/// in any order, or all at once. Each is sorted by degree, which keeps the lanes of a vector
/// equally busy and loop lengths predictable.
/// With several `blocks`, a power of two, only couplings within a block count; i is in block i mod
/// that.
std::vector<std::vector<Variable>> color_classes(const FactorGraph& graph, Degrees direction,
                                                 Variable blocks = 1);

}  // namespace planted
