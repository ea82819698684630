// Reading and writing spins that are packed as bits.
// Included once per Highway target, after <hwy/foreach_target.h>.
#if defined(PLANTED_PACKED_SPINS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PLANTED_PACKED_SPINS_INL
#undef PLANTED_PACKED_SPINS_INL
#else
#define PLANTED_PACKED_SPINS_INL
#endif

#include <bit>
#include <cstring>

#include "samplers/kernels/spins/flips-inl.hpp"
#include "samplers/kernels/spins/sparse_layout.hpp"

#if HWY_TARGET != HWY_SCALAR
HWY_BEFORE_NAMESPACE();
namespace planted::kernels::HWY_NAMESPACE {

static_assert(std::endian::native == std::endian::little, "words are also read as bytes");

/// The spins of all chains at one position.
template <int Lanes>
HWY_INLINE std::uint64_t spins_at(const std::uint64_t* spins, std::size_t position) {
  if constexpr (Lanes == 1) {
    return (spins[position / word_bits] >> (position % word_bits)) & 1;
  } else {
    hwy::UnsignedFromSize<Lanes / 8> entry;
    std::memcpy(&entry, reinterpret_cast<const char*>(spins) + (position * sizeof entry),
                sizeof entry);
    return entry;
  }
}

template <int Lanes>
HWY_INLINE void set_spins_at(std::uint64_t* spins, std::size_t position, std::uint64_t entry) {
  if constexpr (Lanes == 1) {
    spins[position / word_bits] ^= (entry ^ spins_at<1>(spins, position)) << (position % word_bits);
  } else {
    std::memcpy(reinterpret_cast<char*>(spins) + (position * (Lanes / 8)), &entry, Lanes / 8);
  }
}

using Ints = hn::CappedTag<std::int32_t, 16>;

/// One chain's spins at a row of positions. `fetch(k)` gives the k-th group of 32 spins.
template <class Fetch>
HWY_INLINE std::uint64_t gather_bits(const std::uint32_t* positions, Fetch fetch) {
  const Ints d;
  std::uint64_t word = 0;
  PLANTED_UNROLL
  for (std::size_t bit = 0; bit < word_bits; bit += hn::MaxLanes(d)) {
    const auto where = hn::Load(d, reinterpret_cast<const std::int32_t*>(positions + bit));
    const auto group = fetch(hn::ShiftRight<5>(where));
    const auto at_top = hn::Shl(group, hn::AndNot(where, hn::Set(d, 31)));
    word |= bits_of(d, hn::Lt(at_top, hn::Zero(d))) << bit;
  }
  return word;
}

/// A word with the spins at one row of positions.
template <int Lanes>
HWY_INLINE std::uint64_t gather(const std::uint64_t* spins, std::size_t words,
                                const std::uint32_t* positions) {
  if constexpr (Lanes > 1) {
    std::uint64_t word = 0;
    PLANTED_UNROLL
    for (int site = 0; site < word_bits / Lanes; ++site) {
      word |= spins_at<Lanes>(spins, positions[site]) << (site * Lanes);
    }
    return word;
  }
  constexpr int width = hn::MaxLanes(Ints());
  static_assert(32 * width * width / 2 <= spins_in_registers);
  const auto* groups = reinterpret_cast<const std::int32_t*>(spins);
  if (2 * words > width * width / 2) {
    return gather_bits(positions,
                       [&](auto k) HWY_ATTR { return hn::GatherIndex(Ints(), groups, k); });
  }
  // A few vectors hold all of a small graph, and shuffling those is quicker than a gather.
  return gather_bits(positions, [&](auto k) HWY_ATTR {
    const Ints d;
    const auto lanes = hn::IndicesFromVec(d, hn::And(k, hn::Set(d, width - 1)));
    auto found = hn::TableLookupLanes(hn::Load(d, groups), lanes);
    for (std::size_t first = width; first < 2 * words; first += width) {
      k = hn::Sub(k, hn::Set(d, width));
      found = hn::IfThenElse(hn::Lt(k, hn::Zero(d)), found,
                             hn::TableLookupLanes(hn::Load(d, groups + first), lanes));
    }
    return found;
  });
}

}  // namespace planted::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
