#include "samplers/kernels/parities/parity_updates.hpp"

#include <algorithm>
#include <bit>
#include <optional>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "samplers/kernels/parities/parity_updates.cpp"
#include <hwy/foreach_target.h>  // must come before highway.h

#include "samplers/kernels/spins/fields-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace planted::kernels::HWY_NAMESPACE {
namespace {

/// `decide(the parities of a position)` gives the chains that flip it.
template <class Word, class Decide>
HWY_INLINE std::uint64_t update_positions(const ParityChains<Word> chains,
                                          std::span<const Variable> positions, Decide decide) {
  std::uint64_t flips = 0;
  for (const Variable position : positions) {
    const std::span around(chains.around + chains.first[position],
                           chains.around + chains.first[position + 1]);
    const std::uint64_t flipped = decide(around) & chains.live;
    chains.states[position] ^= flipped;
    for (const std::uint32_t parity : around) chains.failed[parity] ^= flipped;
    flips += std::popcount(flipped);
  }
  return flips;
}

/// What one flip costs in each chain of a word. Each term keeps its size and changes only its sign,
/// so a flip back costs exactly the opposite.
template <class Word>
class FlipCosts {
 public:
  HWY_INLINE FlipCosts() {
    PLANTED_UNROLL
    for (auto& cost : costs_) cost = hn::Zero(d);
  }

  /// A term that the flip breaks or mends only in the `decisive` chains, if those are given.
  HWY_INLINE void add(std::uint64_t failed, float penalty, std::optional<Word> decisive = {}) {
    PLANTED_UNROLL
    for (std::size_t v = 0; v < bits / width; ++v) {
      auto own = hn::Set(d, penalty);
      if (decisive) own = hn::IfThenElseZero(mask_of(d, *decisive >> (v * width)), own);
      costs_[v] = hn::IfThenElse(mask_of(d, failed >> (v * width)), hn::Sub(costs_[v], own),
                                 hn::Add(costs_[v], own));
    }
  }

  HWY_INLINE void scale(float factor) {
    PLANTED_UNROLL
    for (auto& cost : costs_) cost = hn::Mul(cost, hn::Set(d, factor));
  }

  HWY_INLINE std::uint64_t accepted(const ParityChains<Word>& chains, Noise& noise) const {
    const float* thresholds = noise.take(bits);
    std::uint64_t flipped = 0;
    PLANTED_UNROLL
    for (std::size_t v = 0; v < bits / width; ++v) {
      const auto cost = hn::Mul(costs_[v], hn::LoadU(d, chains.betas + (v * width)));
      flipped |= bits_of(d, accepts(d, cost, hn::Load(d, thresholds + (v * width)), chains.tie))
                 << (v * width);
    }
    return flipped;
  }

 private:
  using Tag = hn::CappedTag<float, 16>;
  static constexpr Tag d{};
  static constexpr std::size_t bits = 8 * sizeof(Word);
  static constexpr std::size_t width = hn::MaxLanes(d);

  hn::Vec<Tag> costs_[bits / width];  // NOLINT(modernize-avoid-c-arrays): keeps their alignment
};

/// Loops over `Digits` high digits are unrolled; 0 stands for any number of them.
template <std::size_t Digits, class Word>
std::uint64_t update_any_terms(ParityChains<Word> chains, std::span<const Variable> positions,
                               Noise& noise) {
  if constexpr (Digits > 0) chains.high_digits = Digits;
  const float strong_penalty = cost_factor(chains.penalty(0));
  std::uint64_t flips = 0;
  for (const Variable position : positions) {
    const std::size_t end = chains.first[position + 1];
    const Word state = chains.states[position];
    FlipCosts<Word> costs;
    std::size_t slot = chains.first[position];
    for (; slot < end && chains.around[slot] < chains.strong_terms; ++slot)
      costs.add(chains.failed[chains.around[slot]], 1, chains.decisive(slot, state));
    costs.scale(strong_penalty);
    for (; slot < end; ++slot) {
      const std::uint32_t term = chains.around[slot];
      costs.add(chains.failed[term], chains.penalty(term), chains.decisive(slot, state));
    }
    const Word flipped = costs.accepted(chains, noise) & chains.live;
    if (flipped == 0) continue;
    chains.states[position] ^= flipped;
    for (slot = chains.first[position]; slot < end; ++slot)
      chains.flip(slot, chains.truth(slot, state), flipped);
    flips += std::popcount(flipped);
  }
  return flips;
}

template <class Word>
std::uint64_t update_words(const ParityChains<Word> chains, std::span<const Variable> positions,
                           Noise& noise) {
  if (chains.high_digits == 1) return update_any_terms<1>(chains, positions, noise);
  if (chains.memberships != nullptr) return update_any_terms<0>(chains, positions, noise);
  return update_positions(chains, positions, [&](std::span<const std::uint32_t> around) HWY_ATTR {
    FlipCosts<Word> costs;
    for (const std::uint32_t parity : around)
      costs.add(chains.failed[parity], chains.penalty(parity));
    return costs.accepted(chains, noise);
  });
}

template <class Word>
void sum_words(const ParityChains<Word>& chains, double* sums) {
  constexpr std::size_t bits = 8 * sizeof(Word);
  using Tag = hn::CappedTag<double, 8>;
  constexpr std::size_t width = hn::MaxLanes(Tag());
  const Tag d;
  hn::Vec<Tag> totals[bits / width];  // NOLINT(modernize-avoid-c-arrays): keeps their alignment
  PLANTED_UNROLL
  for (auto& total : totals) total = hn::Zero(d);
  for (std::size_t term = 0; term < chains.failed.size(); ++term) {
    const std::uint64_t failed = chains.failed[term] & ~chains.several_true(term);
    const auto penalty = hn::Set(d, chains.penalty(term));
    PLANTED_UNROLL
    for (std::size_t v = 0; v < bits / width; ++v) {
      totals[v] =
          hn::IfThenElse(mask_of(d, failed >> (v * width)), hn::Add(totals[v], penalty), totals[v]);
    }
  }
  for (std::size_t v = 0; v < bits / width; ++v) hn::StoreU(totals[v], d, sums + (v * width));
}

#if HWY_TARGET != HWY_SCALAR
std::uint64_t update_by_table(const ParityChains<std::uint64_t>& chains,
                              std::span<const Variable> positions, const FlipTable& table,
                              VectorRngState& state, Rng& rng) {
  VectorRng digits(state);
  const std::uint64_t* const failed = chains.failed.data();
  const int last = table.last;
  return update_positions(chains, positions, [&](std::span<const std::uint32_t> around) HWY_ATTR {
    const auto degree = static_cast<std::int8_t>(around.size());
    const std::int8_t mended = -2;
    ByteFields more_failures;
    more_failures.start<word_bits>(&degree);
    for (const std::uint32_t parity : around) more_failures.add<word_bits>(failed[parity], &mended);
    return flips_by_table(more_failures, table, last, digits, rng);
  });
}

void count_words(std::span<const std::uint64_t> failed, double* counts) {
  const std::int8_t zero = 0;
  const std::int8_t one = 1;
  std::array<std::uint32_t, word_bits> totals{};
  for (std::size_t first = 0; first < failed.size(); first += byte_reach) {
    ByteFields some;
    some.start<word_bits>(&zero);
    for (std::size_t k = first; k < std::min(first + byte_reach, failed.size()); ++k)
      some.add<word_bits>(failed[k], &one);
    alignas(64) std::array<std::int8_t, word_bits> bytes{};
    some.store(bytes.data());
    for (int bit = 0; bit < word_bits; ++bit) totals[bit] += static_cast<std::uint8_t>(bytes[bit]);
  }
  std::ranges::copy(totals, counts);
}
#endif

}  // namespace

std::tuple<ParityUpdates<std::uint16_t>, ParityUpdates<std::uint64_t>> parity_loops() {
  ParityUpdates<std::uint64_t> wide{update_words, sum_words};
#if HWY_TARGET != HWY_SCALAR
  wide.update_by_table = update_by_table;
  wide.count_failures = count_words;
#endif
  return {{update_words, sum_words}, wide};
}

}  // namespace planted::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace planted::kernels {

HWY_EXPORT(parity_loops);

std::tuple<ParityUpdates<std::uint16_t>, ParityUpdates<std::uint64_t>> parity_updates() {
  return HWY_DYNAMIC_DISPATCH(parity_loops)();
}

}  // namespace planted::kernels
#endif
