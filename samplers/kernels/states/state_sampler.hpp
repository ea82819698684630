#pragma once

#include <memory>

#include "samplers/kernels/states/batch.hpp"

namespace planted::kernels::states {

/// What the batches of a run share.
struct Plan {
  StateForm form;
  Layout layout;
  LocalDynamics dynamics;
  Engine engine;
  std::size_t lanes = 1;
};

/// Drives the plan's engine, and works out energies from what it keeps.
std::unique_ptr<Sampler> state_sampler(const Plan& plan, int chains, const Rng& rng);

}  // namespace planted::kernels::states
