#include "planted/plugin/plugin.hpp"
#include "samplers/kernels/local_kernel.hpp"

PLANTED_PLUGIN(registry) {
  using namespace planted::kernels;
  registry.add(local_method("metropolis",
                            "proposes a new state for one site, and accepts with min(1, exp(−ΔE))",
                            Rule::Metropolis, Order::Random));
}
