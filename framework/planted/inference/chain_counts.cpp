#include "planted/inference/chain_counts.hpp"

namespace planted {

ChainCounts::ChainCounts(const StateBlock& layout, int chains, int states, std::uint64_t spacing)
    : packed_(layout),
      chains_(chains),
      lanes_(layout.lanes),
      positions_(layout.positions),
      per_state_(layout.bits == 1 ? 8 * packed_.padded_bytes : positions_ * chains),
      counts_(per_state_ * (layout.bits == 1 ? 1 : states)),
      packed_bits_(layout.bits == 1),
      spacing_(spacing) {}

void ChainCounts::add(const StateBlock& block, const Aligner& aligner) {
  if (++seen_ % spacing_ != 0) return;
  if (packed_bits_) {
    add_set_bits(packed_.view(block), repeated_lanes(aligner.flipped(), lanes_), ~std::uint64_t{0},
                 packed_.padded_bytes, counts_.data());
  } else {
    block.bits == 8 ? add_labels<std::uint8_t>(block, aligner) : add_labels<State>(block, aligner);
  }
  if (++records_ < UINT8_MAX - 1) return;
  // Halves are rounded to even, so that the counts do not drift.
  for (std::uint8_t& count : counts_) count = (count >> 1) + (count & (count >> 1) & 1);
  records_ /= 2;
  spacing_ *= 2;
}

template <class Entry>
void ChainCounts::add_labels(const StateBlock& block, const Aligner& aligner) {
  const std::size_t per_state = per_state_;
  const std::size_t lanes = lanes_;
  std::uint8_t* const counts = counts_.data();
  for (int chain = 0; chain < chains_; ++chain) {
    const State* const names = aligner.relabeling(chain).data();
    const Entry* const entries = static_cast<const Entry*>(block.data) + chain;
    for (std::size_t position = 0, end = block.positions; position < end; ++position) {
      ++counts[(names[entries[position * lanes]] * per_state) + (chain * end) + position];
    }
  }
}

void ChainCounts::add_moments(std::size_t position, std::span<std::int64_t> sums,
                              std::span<std::int64_t> squares) const {
  for (std::size_t state = 0; state < (packed_bits_ ? 1 : sums.size()); ++state) {
    for (int chain = 0; chain < chains_; ++chain) {
      const std::int64_t count = counts_[(state * per_state_) + cell(position, chain)];
      sums[state] += count;
      squares[state] += count * count;
    }
  }
}

}  // namespace planted
