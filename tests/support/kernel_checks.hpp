#pragma once

#include <functional>
#include <vector>

#include "planted/graph/factor_graph.hpp"
#include "planted/inference/sampler.hpp"

namespace planted::testing {

/// Calls `check` once on each instruction set that was built and that this processor has.
/// Make kernels inside it, since they choose their code when they are made.
void for_each_instruction_set(const std::function<void()>& check);

/// How to drive a kernel. Chains are split into its batches, and start from random states.
struct Trial {
  int chains = 8;
  std::vector<double> betas;    ///< chain c has betas[c mod size]; if empty, set_beta is not called
  std::size_t samples = 10000;  ///< over all chains
  int gap = 12;                 ///< sweeps between samples, enough to make them independent
  std::uint64_t seed = 1;
};

/// Calls visit(states, energies), each with an entry per chain, at every sample.
void for_each_sample(
    const FactorGraph& graph, const Kernel& kernel, const Trial& trial,
    const std::function<void(const std::vector<Labels>&, const std::vector<double>&)>& visit);

/// The p-value that the samples at every beta follow the enumerated distribution of `graph`.
double distribution_p_value(const FactorGraph& graph, const Kernel& kernel, const Trial& trial);

/// The p-value that pairs of chains, 1, 2, 4… apart, follow the product of two distributions.
/// It needs a graph of a few states, two chains or more, and no betas.
double independence_p_value(const FactorGraph& graph, const Kernel& kernel, const Trial& trial);

/// The largest |Sampler::energies − energy(state)| / max(1, |energy(state)|), on any size of graph.
double worst_energy_error(const FactorGraph& graph, const Kernel& kernel, const Trial& trial);

}  // namespace planted::testing
