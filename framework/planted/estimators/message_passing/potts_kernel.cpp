#include "planted/estimators/message_passing/potts_kernel.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "planted/estimators/message_passing/potts_kernel.cpp"
#include <hwy/foreach_target.h>  // IWYU pragma: keep
// foreach_target.h must come first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace planted::message_passing::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class Doubles>
void receive_states(const PottsArrays& shared, std::size_t begin, std::size_t end, double* factors,
                    double* product) {
  constexpr std::size_t lookahead = 32;
  const PottsArrays arrays = shared;  // a copy that no store can alias
  const Doubles d;
  const hn::Rebind<float, Doubles> floats;
  for (std::size_t a = 0; a < arrays.stride; a += hn::Lanes(d)) {
    const auto message = [&](std::size_t slot) {
      return arrays.cavities + (arrays.reverse[slot] * arrays.stride) + a;
    };
    auto running = hn::Set(d, 1);
    for (std::size_t slot = begin; slot < end; ++slot) {
      __builtin_prefetch(message(std::min(slot + lookahead, arrays.slots - 1)));
      const auto factor = hn::MulAdd(hn::PromoteTo(d, hn::LoadU(floats, message(slot))),
                                     hn::Set(d, arrays.gains[slot]), hn::Set(d, 1));
      hn::StoreU(factor, d, factors + ((slot - begin) * arrays.stride) + a);
      running = hn::Mul(running, factor);
    }
    hn::StoreU(running, d, product + a);
  }
}

template <class Doubles>
void send_states(const PottsArrays& arrays, std::size_t begin, std::size_t end, double* factors,
                 const double* belief, double damping) {
  const Doubles d;
  const hn::Rebind<float, Doubles> floats;
  const auto least = hn::Set(d, 1e-30);  // keeps clear of slow subnormal numbers
  const std::size_t stride = arrays.stride;
  float* out = arrays.cavities + (begin * stride);
  for (std::size_t slot = begin; slot < end; ++slot, factors += stride, out += stride) {
    auto total = hn::Zero(d);
    for (std::size_t a = 0; a < stride; a += hn::Lanes(d)) {
      const auto weights = hn::Div(hn::LoadU(d, belief + a), hn::LoadU(d, factors + a));
      hn::StoreU(weights, d, factors + a);
      total = hn::Add(total, weights);
    }
    const auto scale = hn::Div(hn::Set(d, 1 - damping), hn::SumOfLanes(d, total));
    for (std::size_t a = 0; a < stride; a += hn::Lanes(d)) {
      const auto kept =
          hn::MulAdd(hn::PromoteTo(d, hn::LoadU(floats, out + a)), hn::Set(d, damping), least);
      const auto mixed = hn::MulAdd(hn::LoadU(d, factors + a), scale, kept);
      // Rounding must not lift a probability above 1, or a colouring's factor would reach 0.
      hn::StoreU(hn::DemoteTo(floats, hn::Min(mixed, hn::Set(d, 1))), floats, out + a);
    }
  }
}

PottsKernel potts_kernel(std::size_t stride) {
  using Two = hn::CappedTag<double, 2>;
  using Four = hn::CappedTag<double, 4>;
  if (stride == 2) return {receive_states<Two>, send_states<Two>};
  return {receive_states<Four>, send_states<Four>};
}

}  // namespace planted::message_passing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace planted::message_passing {

HWY_EXPORT(potts_kernel);

PottsKernel potts_kernel(std::size_t stride) { return HWY_DYNAMIC_DISPATCH(potts_kernel)(stride); }

}  // namespace planted::message_passing
#endif
