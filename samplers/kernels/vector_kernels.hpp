#pragma once

#include <memory>

#include "samplers/kernels/local_kernel.hpp"

namespace planted::kernels {

// The families from which local_kernel chooses. Each function returns null for a graph whose terms
// its numbers cannot resolve, and on a processor without the vectors that it needs.

/// The kernel for binary graphs without an all-pairs term.
std::unique_ptr<Kernel> spin_kernel(const FactorGraph& graph, const LocalDynamics& dynamics);

/// The kernel for parities and clauses, among which fields and spin couplings count.
std::unique_ptr<Kernel> parity_kernel(const FactorGraph& graph, const LocalDynamics& dynamics);

/// The kernel for dense bipartite couplings with any finite table, and no all-pairs term.
std::unique_ptr<Kernel> rectangular_kernel(const FactorGraph& graph, const LocalDynamics& dynamics);

/// What the lanes of a vector hold on a sparse graph. In a fixed order, sites need whole sweeps.
enum class StateLanes : std::uint8_t { Fastest, Chains, Sites, States };

/// The kernel for any tables, fields and all-pairs term, but no hard couplings beyond 255 states.
/// It is also null where the generic kernel would be faster.
std::unique_ptr<Kernel> state_kernel(const FactorGraph& graph, const LocalDynamics& dynamics,
                                     StateLanes lanes = StateLanes::Fastest);

}  // namespace planted::kernels
