#include "planted/estimators/message_passing/parity_kernel.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "planted/estimators/message_passing/parity_kernel.cpp"
#include <hwy/foreach_target.h>  // IWYU pragma: keep
// foreach_target.h must come first.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include "planted/core/log_ratio-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace planted::message_passing::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
constexpr std::size_t lanes = parity_lanes;
using Tag = hn::CappedTag<float, lanes>;
using Floats = hn::Vec<Tag>;

HWY_INLINE Floats all(float value) { return hn::Set(Tag(), value); }
HWY_INLINE Floats load(const float* from) { return hn::LoadU(Tag(), from); }
HWY_INLINE void store(Floats values, float* to) { hn::StoreU(values, Tag(), to); }

/// The chance of the less likely state. Unlike a tanh, it keeps its precision when it is small.
HWY_INLINE Floats minority(Floats log_odds) {
  const Floats odds = hn::Exp(Tag(), hn::Neg(hn::Min(hn::Abs(log_odds), all(max_parity_log_odds))));
  return hn::Div(odds, hn::Add(odds, all(1)));
}

HWY_INLINE Floats chance_of_one(Floats log_odds) {
  const Floats small = minority(log_odds);
  return hn::IfThenElse(hn::Lt(log_odds, all(0)), hn::Sub(all(1), small), small);
}

/// The chance that exactly one of two things goes wrong.
HWY_INLINE Floats either(Floats one, Floats other) {
  return hn::MulAdd(one, hn::NegMulAdd(all(2), other, all(1)), other);
}

/// A vector of parities. `cavity(k)` gives member k's log odds, and send(k, cavity, message) takes
/// the answer. `scratch` has room for three vectors a member.
template <class Cavity, class Send>
HWY_INLINE void pass(std::size_t size, Floats noise, float* HWY_RESTRICT scratch, Cavity cavity,
                     Send send) {
  Floats signs = noise;
  Floats before = hn::Abs(noise);
  for (std::size_t k = 0; k < size; ++k, scratch += 3 * lanes) {
    const Floats log_odds = cavity(k);
    const Floats own = minority(log_odds);
    store(log_odds, scratch);
    store(own, scratch + lanes);
    store(before, scratch + (2 * lanes));
    before = either(before, own);
    signs = hn::Xor(signs, log_odds);
  }
  Floats after = all(1e-30F);  // a lone member's message stays finite
  for (std::size_t k = size; k-- > 0;) {
    scratch -= 3 * lanes;
    const Floats wrong = either(load(scratch + (2 * lanes)), after);
    const Floats strength = planted::HWY_NAMESPACE::log_ratio(Tag(), hn::Sub(all(1), wrong), wrong);
    send(k, load(scratch), hn::CopySign(strength, hn::Xor(signs, load(scratch))));
    after = either(after, load(scratch + lanes));
  }
}

/// The same for clauses. `signs(k)` is negative if the state 1 satisfies member k, and send(k,
/// size) takes the size of its message.
template <class Signs, class Cavity, class Send>
HWY_INLINE void pass_clauses(std::size_t size, Floats noise, float* HWY_RESTRICT scratch,
                             Signs signs, Cavity cavity, Send send) {
  const auto any = [](Floats one, Floats other)
                       HWY_ATTR { return hn::MulAdd(one, hn::Sub(all(1), other), other); };
  Floats before = all(0);
  for (std::size_t k = 0; k < size; ++k, scratch += 2 * lanes) {
    const Floats holds =
        chance_of_one(hn::Xor(cavity(k), hn::AndNot(signs(k), hn::SignBit(Tag()))));
    store(holds, scratch);
    store(before, scratch + lanes);
    before = any(before, holds);
  }
  Floats after = all(0);
  for (std::size_t k = size; k-- > 0;) {
    scratch -= 2 * lanes;
    const Floats if_false = either(any(load(scratch + lanes), after), noise);
    send(k, planted::HWY_NAMESPACE::log_ratio(Tag(), hn::Sub(all(1), noise), if_false));
    after = any(after, load(scratch));
  }
}

}  // namespace

void update_parities(const ParityGroups& groups, double* totals, float damping,
                     const double* from) {
  const Variable* members = groups.members;
  float* messages = groups.messages;
  const float* noise = groups.noise;
  std::vector<float> scratch;
  std::vector<float> values;  // the cavities, and then the changes
  for (std::size_t group = 0; group < groups.sizes.size(); ++group) {
    const std::size_t size = groups.sizes[group];
    const std::size_t slots = size * lanes;
    if (values.size() < slots) {
      values.resize(slots);
      scratch.resize(3 * slots);
    }
    float* HWY_RESTRICT own = values.data();
    if (from != nullptr) {
      for (std::size_t s = 0; s < slots; ++s) own[s] = from[members[s]];
    } else {
      for (std::size_t s = 0; s < slots; ++s) own[s] = totals[members[s]] - messages[s];
    }
    for (std::size_t lane = 0; lane < lanes; lane += hn::Lanes(Tag())) {
      const auto cavity = [&](std::size_t k) HWY_ATTR { return load(own + (k * lanes) + lane); };
      const auto sent = [&](std::size_t k) HWY_ATTR { return load(messages + (k * lanes) + lane); };
      const auto replace = [&](std::size_t k, Floats message) HWY_ATTR {
        store(sent(k), own + (k * lanes) + lane);
        store(message, messages + (k * lanes) + lane);
      };
      const auto damped = [&](Floats old, Floats fresh) HWY_ATTR {
        return hn::MulAdd(all(damping), hn::Sub(old, fresh), fresh);
      };
      if (group < groups.of_parities) {
        pass(size, load(noise + lane), scratch.data(), cavity,
             [&](std::size_t k, Floats /*cavity*/, Floats fresh)
                 HWY_ATTR { replace(k, damped(sent(k), fresh)); });
      } else {
        pass_clauses(size, load(noise + lane), scratch.data(), sent, cavity,
                     [&](std::size_t k, Floats strength) HWY_ATTR {
                       replace(k, hn::CopySign(damped(hn::Abs(sent(k)), strength), sent(k)));
                     });
      }
    }
    // In double precision, a total stays the sum of its messages however often they change.
    for (std::size_t s = 0; s < slots; ++s)
      totals[members[s]] += static_cast<double>(messages[s]) - own[s];
    members += slots;
    messages += slots;
    noise += lanes;
  }
}

double update_chances(std::span<const double> totals, float* chances) {
  double squares = 0;
  std::array<float, lanes> log_odds{};
  for (std::size_t first = 0; first < totals.size(); first += lanes) {
    std::copy_n(&totals[first], lanes, log_odds.begin());
    for (std::size_t lane = 0; lane < lanes; lane += hn::Lanes(Tag())) {
      const Floats chance = chance_of_one(load(&log_odds[lane]));
      const Floats change = hn::Sub(chance, load(chances + first + lane));
      store(chance, chances + first + lane);
      squares += hn::GetLane(hn::SumOfLanes(Tag(), hn::Mul(change, change)));
    }
  }
  return squares;
}

std::uint32_t update_syndromes(const SyndromeLanes& shared) {
  const SyndromeLanes code = shared;  // a copy that no store can alias
  const std::size_t checks = code.starts.size() - 1;
  std::vector<float> scratch;
  for (std::size_t check = 0; check < checks; ++check) {
    const std::size_t first = code.starts[check];
    const std::size_t size = code.starts[check + 1] - first;
    if (scratch.size() < 3 * size * lanes) scratch.resize(3 * size * lanes);
    for (std::size_t lane = 0; lane < lanes; lane += hn::Lanes(Tag())) {
      const auto total = [&](std::size_t k) {
        return code.totals + (code.members[first + k] * lanes) + lane;
      };
      float* messages = code.messages + (first * lanes) + lane;
      const Floats kept = load(code.kept + lane);
      pass(
          size, load(code.signs + (check * lanes) + lane), scratch.data(),
          [&](std::size_t k) HWY_ATTR {
            return hn::NegMulAdd(kept, load(messages + (k * lanes)), load(total(k)));
          },
          [&](std::size_t k, Floats cavity, Floats fresh) HWY_ATTR {
            store(fresh, messages + (k * lanes));
            store(hn::Add(cavity, fresh), total(k));
          });
    }
  }
  std::array<float, lanes> failed{};
  for (std::size_t lane = 0; lane < lanes; lane += hn::Lanes(Tag())) {
    Floats any = all(0);
    for (std::size_t check = 0; check < checks; ++check) {
      Floats sign = load(code.signs + (check * lanes) + lane);
      for (std::size_t s = code.starts[check]; s < code.starts[check + 1]; ++s)
        sign = hn::Xor(sign, load(code.totals + (code.members[s] * lanes) + lane));
      any = hn::Or(any, sign);
    }
    store(any, &failed[lane]);
  }
  std::uint32_t bits = 0;
  for (std::size_t lane = 0; lane < lanes; ++lane)
    bits |= static_cast<std::uint32_t>(std::signbit(failed[lane])) << lane;
  return bits;
}

}  // namespace planted::message_passing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace planted::message_passing {

HWY_EXPORT(update_parities);
HWY_EXPORT(update_chances);
HWY_EXPORT(update_syndromes);

void update_parities(const ParityGroups& groups, double* totals, float damping,
                     const double* from) {
  HWY_DYNAMIC_DISPATCH(update_parities)(groups, totals, damping, from);
}

double update_chances(std::span<const double> totals, float* chances) {
  return HWY_DYNAMIC_DISPATCH(update_chances)(totals, chances);
}

std::uint32_t update_syndromes(const SyndromeLanes& lanes) {
  return HWY_DYNAMIC_DISPATCH(update_syndromes)(lanes);
}

}  // namespace planted::message_passing
#endif
