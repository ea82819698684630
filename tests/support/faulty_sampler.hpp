#pragma once

#include "planted/plugin/registry.hpp"

namespace planted::testing {

struct Fault {
  double beta = 1;             ///< the temperature that is really sampled
  bool shared_stream = false;  ///< all chains draw the same random numbers
};

/// The built-in registry and `faulty`, a heat-bath sampler with that fault.
Registry with_faulty_sampler(Fault fault);

}  // namespace planted::testing
