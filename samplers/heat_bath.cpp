#include "planted/plugin/plugin.hpp"
#include "samplers/kernels/local_kernel.hpp"

PLANTED_PLUGIN(registry) {
  using namespace planted::kernels;
  registry.add(local_method("heat-bath", "Gibbs sampling: draws each site given all the others",
                            Rule::HeatBath, Order::Sweep));
}
