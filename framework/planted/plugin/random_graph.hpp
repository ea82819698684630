#pragma once

// What models of random graphs have in common.

#include <span>
#include <vector>

#include "planted/core/random.hpp"
#include "planted/graph/matrix.hpp"

namespace planted {

/// Joins each pair with probability c_in/n if its labels are equal, and c_out/n otherwise.
/// Throws InputError if either is above 1.
Matrix draw_blocks(std::span<const State> labels, double c_in, double c_out, Rng& rng);

/// ln(1 − p) for an edge probability p. It stays finite, as an all-pairs term must: a certain
/// edge is taken to be missing once in 10¹² times.
double log_no_edge(double probability);

double mean_degree(const SymmetricMatrix& graph);

/// Each degree divided by the mean degree; all 0 if there is no edge.
std::vector<double> relative_degrees(const SymmetricMatrix& graph);

}  // namespace planted
