#include "samplers/kernels/spins/flip_table.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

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

void LaneTable::set_gain(int chain, double gain) {
  if (std::exchange(gains_[chain], gain) == gain) return;
  Known& known = known_[((std::bit_cast<std::uint64_t>(gain) * 0x9E3779B97F4A7C15) >> 56) % slots];
  if (std::exchange(known.gain, gain) != gain) {
    scratch_.fill(rule, gain, reach_);
    std::copy_n(scratch_.first_digit.begin(), largest_reach + 1, known.first_digit.begin());
    std::copy_n(scratch_.second_digit.begin(), largest_reach + 1, known.second_digit.begin());
  }
  for (int bit = chain, lanes = lanes_, reach = reach_; bit < word_bits; bit += lanes) {
    for (int field = 0; field <= reach; ++field) {
      first_digit[field][bit] = known.first_digit[field];
      second_digit[field][bit] = known.second_digit[field];
    }
  }
}

double LaneTable::remainder(int field, int bit) const {
  FlipTable own;
  own.fill(rule, std::max(0.0, gains_[bit % lanes_]), field);  // an idle lane has no gain
  return own.remainder[field];
}

}  // namespace planted::kernels
