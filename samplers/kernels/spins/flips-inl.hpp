// Included once per Highway target, after <hwy/foreach_target.h>.
#if defined(PLANTED_FLIPS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PLANTED_FLIPS_INL
#undef PLANTED_FLIPS_INL
#else
#define PLANTED_FLIPS_INL
#endif

#include <hwy/highway.h>

#include "samplers/kernels/spins/noise.hpp"

// Small arrays of vectors stay in registers only if their loops are unrolled.
#ifndef PLANTED_UNROLL
#define PLANTED_UNROLL _Pragma("GCC unroll 8")
#endif

HWY_BEFORE_NAMESPACE();
namespace planted::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// The lowest bits of `bits`, one per lane.
template <class D>
HWY_INLINE hn::Mask<D> mask_of(D d, std::uint64_t bits) {
  return hn::LoadMaskBits(d, reinterpret_cast<const std::uint8_t*>(&bits));
}

template <class D>
HWY_INLINE std::uint64_t bits_of(D d, hn::Mask<D> mask) {
  std::uint64_t bits = 0;
  hn::StoreMaskBits(d, mask, reinterpret_cast<std::uint8_t*>(&bits));
  return bits;
}

/// The lanes that flip, given each one's β ΔE and its threshold from Noise.
template <class D>
HWY_INLINE hn::Mask<D> accepts(D d, hn::Vec<D> cost, hn::Vec<D> threshold, float tie) {
  const auto below = hn::Lt(cost, threshold);
  if (tie <= 0) return below;
  const auto tied = hn::Lt(hn::Abs(cost), hn::Set(d, tie_width));
  return hn::AndNot(hn::And(tied, hn::Lt(threshold, hn::Set(d, tie))), below);
}

}  // namespace planted::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
