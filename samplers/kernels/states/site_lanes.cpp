// Sweeps of one chain, a row of the layout at a time.

#include <numeric>

#include "samplers/kernels/states/batch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "samplers/kernels/states/site_lanes.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "samplers/kernels/states/rows-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace planted::kernels::states::HWY_NAMESPACE {
namespace {
#if HWY_TARGET == HWY_SCALAR

Engine site_engine() { return {}; }

#else

/// Scalar loads outrun a gather, so each lane sums two words of counters in a register of its own.
template <int Q>
HWY_INLINE void sum_words(const Batch& batch, Entries part, std::uint32_t (&words)[2][width]) {
  using Word = Counters<Q>;
  static constexpr auto one_for = [] {
    std::array<std::uint64_t, max_states + 1> ones{};
    for (int a = 0; a < (Q > 0 ? Q : 2 * Word::per_word); ++a)
      ones[a] = std::uint64_t{1} << (a * Word::bits);
    return ones;
  }();
  const std::uint8_t* states = batch.states.data();
  const auto* neighbors = reinterpret_cast<const std::uint32_t*>(batch.layout.neighbors.data());
  constexpr std::size_t together = std::min<std::size_t>(width, 8);
  for (std::size_t lane = 0; lane < width; lane += together) {
    std::array<std::uint64_t, together> sums{};
    for (std::size_t k = part.begin + lane; k < part.end; k += width) {
      for (std::size_t j = 0; j < together; ++j) sums[j] += one_for[states[neighbors[k + j]]];
    }
    for (std::size_t j = 0; j < together; ++j) {
      words[0][lane + j] = static_cast<std::uint32_t>(sums[j]);
      if (Q == 0) words[1][lane + j] = static_cast<std::uint32_t>(sums[j] >> 32);
    }
  }
}

template <int Q>
HWY_INLINE void count(const Batch& batch, std::size_t row, PerState<Q>& counts) {
  const Entries entries(batch.layout, row);
  const std::int32_t* neighbors = batch.layout.neighbors.data();
  const float* weights = batch.form.weighted ? batch.layout.edge_weights.data() : nullptr;
  const std::uint8_t* states = batch.states.data();
  if (!weights && counts.size() <= 2 * Counters<Q>::per_word) {
    HWY_ALIGN std::uint32_t words[2][width] = {};
    const auto summed = [&](Entries part, int first) HWY_ATTR {
      if (first == 0) sum_words<Q>(batch, part, words);
      return hn::Load(WordTag(), words[first == 0 ? 0 : 1]);
    };
    count_packed(entries, summed, counts);
  } else if constexpr (Q == 0) {
    count_by_lane(
        entries, width,
        [&](std::size_t k, std::size_t lane) { return states[neighbors[k + lane]]; },
        [&](std::size_t k, std::size_t lane) { return weights ? weights[k + lane] : 1; }, counts);
  } else {
    const auto gather = [&](std::size_t k) HWY_ATTR {
      const Ints words = hn::GatherOffset(IntTag(), reinterpret_cast<const std::int32_t*>(states),
                                          hn::Load(IntTag(), neighbors + k));
      return hn::And(words, hn::Set(IntTag(), 0xFF));
    };
    const auto weights_at = [&](std::size_t k)
                                HWY_ATTR { return hn::Load(FloatTag(), weights + k); };
    count_by_comparing(entries, gather, weights_at, counts);
  }
}

template <int Q>
void sweep_with(Batch& batch) {
  Rows<Q> rows(batch);
  Sites sites;
  for (std::size_t row = 0, end = batch.layout.rows(); row < end; ++row) {
    PerState<Q> counts(batch.form.states);
    count(batch, row, counts);
    sites.of_lane[0] = static_cast<std::int32_t>(row * width);
    sites.count = batch.layout.filled[row];
    rows.update(sites, counts, &batch.states[row * width]);
  }
}

template <int Q>
void measure_with(Batch& batch) {
  std::array<double, width> sums{};
  for (std::size_t row = 0, rows = batch.layout.rows(); row < rows; ++row) {
    PerState<Q> counts(batch.form.states);
    count(batch, row, counts);
    add_edge_sums(batch.form, counts, load_states(&batch.states[row * width]), sums.data());
  }
  batch.coupling_sums[0] = std::accumulate(sums.begin(), sums.end(), 0.0);
}

void advance(Batch& batch, std::size_t /*first*/, std::size_t /*updates*/) {
  with_state_count(batch.form.states, [&](auto q) { sweep_with<q()>(batch); });
}

void measure(Batch& batch) {
  with_state_count(batch.form.states, [&](auto q) { measure_with<q()>(batch); });
}

Engine site_engine() { return {"states-site-lanes", measure, advance, measure}; }

#endif

}  // namespace
}  // namespace planted::kernels::states::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace planted::kernels::states {

HWY_EXPORT(site_engine);

Engine site_lanes_engine() { return HWY_DYNAMIC_DISPATCH(site_engine)(); }

}  // namespace planted::kernels::states
#endif
