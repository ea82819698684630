#pragma once

#include <functional>
#include <memory>

#include "planted/inference/sampler.hpp"
#include "planted/plugin/method.hpp"

namespace planted {

inline int chain_count(const Options& options) {
  return options.chains.value_or(options.usual_chains);
}

/// Whether the run is counted in single updates, so that it wants Kernel::single_steps.
inline bool counts_steps(const Options& options) { return options.steps || options.burn_in_steps; }

/// Chain c's start: the one in the options, or else uniform over the states that fields allow.
Labels start_state(const FactorGraph& graph, const Options& options, int chain);

/// Runs chains in parallel, aligns and averages their samples, and judges their convergence.
Result run_chains(const Problem& problem, const Options& options, const Kernel& kernel);

using KernelFactory = std::function<std::unique_ptr<Kernel>(const Problem&, const Options&)>;

/// A Method::run that makes a kernel and runs its chains.
std::function<Result(const Problem&, const Options&)> sample_with(KernelFactory make_kernel);

}  // namespace planted
