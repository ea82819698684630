#pragma once

#include <memory>

#include "planted/graph/spin_form.hpp"
#include "samplers/kernels/local_kernel.hpp"

namespace planted::kernels {

// The vector kernels for binary graphs without an all-pairs term. Each returns null if it cannot
// run this graph on this processor.

/// Picks one of the two below.
std::unique_ptr<Kernel> spin_kernel(const FactorGraph& graph, const LocalDynamics& dynamics);

/// Sums each site's neighbours afresh. The couplings must be a sparse matrix.
std::unique_ptr<Kernel> sparse_spin_kernel(const FactorGraph& graph, const SpinForm& form,
                                           const LocalDynamics& dynamics);

/// Caches local fields, and pays only for flips. The couplings must be a dense matrix.
std::unique_ptr<Kernel> dense_spin_kernel(const SpinForm& form, const LocalDynamics& dynamics);

}  // namespace planted::kernels
