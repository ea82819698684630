#pragma once

#include <vector>

#include "planted/graph/factor_graph.hpp"

namespace planted::kernels {

/// Splits the variables into classes with no coupling inside them, so that a class can be updated
/// in any order, or all at once. Within a class degrees descend, which keeps the lanes of a vector
/// equally busy and loop lengths predictable; equal degrees keep the order of the variables.
std::vector<std::vector<Variable>> color_classes(const FactorGraph& graph);

}  // namespace planted::kernels
