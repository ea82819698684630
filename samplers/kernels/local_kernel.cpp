#include "samplers/kernels/local_kernel.hpp"

namespace planted::kernels {

std::unique_ptr<Kernel> local_kernel(const FactorGraph& graph, const LocalDynamics& dynamics) {
  return generic_kernel(graph, dynamics);
}

}  // namespace planted::kernels
