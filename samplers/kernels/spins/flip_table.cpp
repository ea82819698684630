#include "samplers/kernels/spins/flip_table.hpp"

#include <cmath>

namespace planted::kernels {

void FlipTable::fill(Rule flip_rule, double gain, int reach) {
  rule = flip_rule;
  last = reach;
  const double ratio = std::exp(-gain);
  double weight = 1;
  for (int field = 0; field <= reach; ++field, weight *= ratio) {
    // At zero, the heat-bath formula also gives Metropolis its one half.
    const bool metropolis = rule == Rule::Metropolis && field > 0;
    const double scaled = 65536 * (metropolis ? weight : weight / (1 + weight));
    const int digits = static_cast<int>(scaled);
    first_digit[field] = static_cast<std::int8_t>((digits / 256) - 128);
    second_digit[field] = static_cast<std::int8_t>((digits % 256) - 128);
    remainder[field] = scaled - digits;
    if (digits == 0 && field < last) last = field;
  }
}

}  // namespace planted::kernels
