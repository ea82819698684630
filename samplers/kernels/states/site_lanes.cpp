// A vector holds a row of sites of one chain. They share no edge, but the all-pairs term ties each
// to the moves of those before it. So a row is decided with the totals that it found, and then
// again, with the same random numbers, under the totals that those moves would give each lane,
// until nothing changes. Round k settles lane k at the latest, and the result is exactly that of
// updating the sites one after the other. One move shifts the totals by so little that the second
// round nearly always confirms the first.

#include <numeric>

#include "samplers/kernels/states/batch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "samplers/kernels/states/site_lanes.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "samplers/kernels/states/counts-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace planted::kernels::states::HWY_NAMESPACE {
namespace {

template <int Q>
HWY_INLINE void count(const Batch& batch, std::size_t row, PerState<Q>& counts) {
  const Entries entries(batch.layout, row);
  const std::int32_t* neighbors = batch.layout.neighbors.data();
  const float* weights = batch.form.weighted ? batch.layout.edge_weights.data() : nullptr;
  const std::uint8_t* states = batch.states.data();
  if constexpr (Q == 0) {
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
    const auto weights_at = [&](std::size_t k) HWY_ATTR {
      return weights ? hn::Load(FloatTag(), weights + k) : all(1);
    };
    count_by_comparing(entries, gather, weights_at, counts);
  }
}

HWY_INLINE Floats permuted(Floats values, Ints sources) {
  return hn::TableLookupLanes(values, hn::IndicesFromVec(FloatTag(), sources));
}

/// Lane k takes the value of lane k − distance, or 0.
HWY_INLINE Floats shifted_up(Floats values, int distance) {
  const Ints sources = hn::And(hn::Iota(IntTag(), -distance), hn::Set(IntTag(), width - 1));
  return hn::IfThenZeroElse(hn::FirstN(FloatTag(), distance), permuted(values, sources));
}

/// Each lane gets the sum of those before it. Not even its rounding depends on the lane itself.
HWY_INLINE Floats sums_before(Floats values) {
  Floats sums = shifted_up(values, 1);
  for (int distance = 1; distance < static_cast<int>(width); distance *= 2) {
    sums = hn::Add(sums, shifted_up(sums, distance));
  }
  return sums;
}

/// Decides the sites in `filled` as if in turn, and leaves the new totals in every lane.
template <int Q>
HWY_INLINE Ints choose_in_turn(const Batch& batch, const Update<Q>& update, hn::Mask<IntTag> filled,
                               PerState<Q>& totals) {
  PerState<Q> before(totals.size());
  before.clear();
  for (Ints guess = update.current;;) {
    const Ints chosen =
        update.choose([&](int a) HWY_ATTR { return hn::Add(totals[a], before[a]); });
    const Ints next = hn::IfThenElseZero(filled, chosen);
    if (!batch.form.all_pairs) return next;
    if (hn::AllTrue(IntTag(), hn::Eq(next, guess))) {
      for (int a = 0; a < totals.size(); ++a) {
        const Floats after = hn::Add(before[a], update.total_change(guess, a));
        totals[a] = hn::Add(totals[a], permuted(after, hn::Set(IntTag(), width - 1)));
      }
      return guess;
    }
    guess = next;
    for (int a = 0; a < totals.size(); ++a) before[a] = sums_before(update.total_change(guess, a));
  }
}

template <int Q>
void sweep_with(Batch& batch) {
  const int q = batch.form.states;
  VectorRng rng(batch.lane_rng);
  Changes changes;
  PerState<Q> totals(q);
  for (int a = 0; a < totals.size(); ++a) totals[a] = all(batch.totals[a]);
  for (std::size_t row = 0, rows = batch.layout.rows(); row < rows; ++row) {
    PerState<Q> counts(q);
    count(batch, row, counts);
    std::uint8_t* states = &batch.states[row * width];
    Update<Q> update(batch, all(batch.betas[0]), rng);
    update.begin(load_states(states), [&](const float* terms) HWY_ATTR {
      return hn::Load(FloatTag(), terms + (row * width));
    });
    update.add_couplings(counts);
    const auto filled = hn::FirstN(IntTag(), batch.layout.filled[row]);
    const Ints next = choose_in_turn(batch, update, filled, totals);
    changes.add(0, update.current, next, counts);
    store_states(next, states);
  }
  for (int a = 0; a < totals.size(); ++a) batch.totals[a] = hn::GetLane(totals[a]);
  const auto sum = [](const std::int32_t* lanes) HWY_ATTR {
    return hn::GetLane(hn::SumOfLanes(IntTag(), hn::Load(IntTag(), lanes)));
  };
  batch.accepted += sum(changes.moves);
  batch.coupling_sums[0] += sum(changes.agreement);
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

}  // namespace
}  // namespace planted::kernels::states::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace planted::kernels::states {

HWY_EXPORT(site_engine);

Engine site_lanes_engine() { return HWY_DYNAMIC_DISPATCH(site_engine)(); }

}  // namespace planted::kernels::states
#endif
