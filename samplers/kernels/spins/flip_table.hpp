#pragma once

#include <array>
#include <cstdint>

#include "samplers/kernels/spins/sparse_layout.hpp"

namespace planted::kernels {

/// The probability of an uphill flip in a sweep, for each |local field| that fits in a byte. Its
/// first two base-256 digits settle all but one comparison in 65536; the remainder settles that.
struct FlipTable {
  /// A flip costs gain × |local field|. Fills the entries up to `reach`.
  void fill(Rule flip_rule, double gain, int reach);

  /// Digits less 128, since bytes compare as signed numbers.
  alignas(16) std::array<std::int8_t, byte_reach + 1> first_digit{};
  alignas(16) std::array<std::int8_t, byte_reach + 1> second_digit{};
  std::array<double, byte_reach + 1> remainder{};
  int last = 0;  ///< from this entry on, the digits do not change
  Rule rule = Rule::HeatBath;
};

}  // namespace planted::kernels
