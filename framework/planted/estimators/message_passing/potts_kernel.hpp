#pragma once

// A Potts edge weighs equal states 1 + gain times as much as different ones, so a cavity belief p
// reaches the other end as the factor 1 + gain × p(a). Vectors run along the states.

#include <cstddef>
#include <cstdint>

namespace planted::message_passing {

struct PottsArrays {
  std::size_t stride = 0;  ///< entries per message: 2, or the states rounded up to a multiple of 4
  std::size_t slots = 0;
  const std::uint32_t* reverse = nullptr;
  const float* gains = nullptr;
  float* cavities = nullptr;
};

/// Both work on the slots from `begin` to `end` of one variable.
struct PottsKernel {
  /// Writes each incoming factor, and their product.
  void (*receive)(const PottsArrays& arrays, std::size_t begin, std::size_t end, double* factors,
                  double* product);

  /// Sets each cavity belief to `belief`, which is padded with zeros, over that slot's factor.
  void (*send)(const PottsArrays& arrays, std::size_t begin, std::size_t end, double* factors,
               const double* belief, double damping);
};

PottsKernel potts_kernel(std::size_t stride);

}  // namespace planted::message_passing
