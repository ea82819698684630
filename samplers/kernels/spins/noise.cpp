#include "samplers/kernels/spins/noise.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "samplers/kernels/spins/noise.cpp"
#include <hwy/foreach_target.h>  // must come before highway.h

#include "samplers/kernels/vector_rng-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace planted::kernels::HWY_NAMESPACE {

namespace {

using Floats = hn::CappedTag<float, 16>;
using Ints = hn::RebindToSigned<Floats>;

/// ln(above / below) for positive normal floats, to about 1e-7. Highway's Log, with its general
/// range and a second division, would take most of the time of a sweep.
HWY_INLINE hn::Vec<Floats> log_ratio(hn::Vec<Floats> above, hn::Vec<Floats> below) {
  const Floats d;
  const Ints di;
  // Scales `below` by a power of two, so that the ratio lies between 2/3 and 3/2.
  const auto apart = hn::Sub(hn::BitCast(di, above), hn::BitCast(di, below));
  const auto octaves = hn::ShiftRight<23>(hn::Add(apart, hn::Set(di, 1 << 22)));
  const auto near = hn::BitCast(d, hn::Add(hn::BitCast(di, below), hn::ShiftLeft<23>(octaves)));
  // The series of 2 artanh(s).
  const auto s = hn::Div(hn::Sub(above, near), hn::Add(above, near));
  const auto square = hn::Mul(s, s);
  auto series = hn::MulAdd(square, hn::Set(d, 2.0F / 7), hn::Set(d, 2.0F / 5));
  series = hn::MulAdd(square, series, hn::Set(d, 2.0F / 3));
  series = hn::MulAdd(square, series, hn::Set(d, 2));
  const auto whole = hn::Mul(hn::ConvertTo(d, octaves), hn::Set(d, std::numbers::ln2_v<float>));
  return hn::MulAdd(s, series, whole);
}

}  // namespace

void draw_thresholds(Rule rule, VectorRngState& generator, float* out) {
  const Floats d;
  const hn::RebindToUnsigned<Floats> du;
  VectorRng rng(generator);
  for (std::size_t k = 0; k < Noise::capacity; k += hn::Lanes(d)) {
    const auto bits = rng.bits(du);
    const auto top = hn::ConvertTo(d, hn::BitCast(Ints(), hn::ShiftRight<1>(bits)));
    // In (0, 1], and finest near 0, which decides the rare moves.
    const auto uniform = hn::MulAdd(top, hn::Set(d, 0x1p-31F), hn::Set(d, 0x1p-32F));
    if (rule == Rule::Metropolis) {
      hn::Store(log_ratio(hn::Set(d, 1), uniform), d, out + k);
    } else {
      // The logistic law is symmetric: one tail, and the spare bit for the sign.
      const auto tail = log_ratio(hn::Sub(hn::Set(d, 2), uniform), uniform);
      hn::Store(hn::Xor(tail, hn::BitCast(d, hn::ShiftLeft<31>(bits))), d, out + k);
    }
  }
}

}  // namespace planted::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace planted::kernels {

HWY_EXPORT(draw_thresholds);

void Noise::refill() {
  HWY_DYNAMIC_DISPATCH(draw_thresholds)(rule_, generator_, thresholds_.data());
  used_ = 0;
}

}  // namespace planted::kernels
#endif
