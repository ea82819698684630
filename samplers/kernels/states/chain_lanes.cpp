// A vector holds one site of several chains, so any order of sites will do, and each lane's
// totals simply follow its own chain.

#include <algorithm>

#include "samplers/kernels/states/sites_ahead.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "samplers/kernels/states/chain_lanes.cpp"

#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "samplers/kernels/states/counts-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace planted::kernels::states::HWY_NAMESPACE {
namespace {
#if HWY_TARGET == HWY_SCALAR

Engine engine() { return {}; }

#else

/// Counts for the vector of chains that begins at `lane`.
template <int Q>
HWY_INLINE void count(const Batch& batch, std::size_t site, std::size_t lane, PerState<Q>& counts) {
  const Entries entries(batch.layout, site);
  const std::int32_t* neighbors = batch.layout.neighbors.data();
  const float* weights = batch.form.weighted ? batch.layout.edge_weights.data() : nullptr;
  const auto states_of = [states = &batch.states[lane], lanes = batch.lanes,
                          neighbors](std::size_t k) { return states + (neighbors[k] * lanes); };
  if constexpr (Q == 0) {
    const std::size_t used = std::min(width, batch.chains - lane);
    if (used * (weights ? 1 : 3) < static_cast<std::size_t>(counts.size())) {
      return count_by_lane(
          entries, used, [&](std::size_t k, std::size_t chain) { return states_of(k)[chain]; },
          [&](std::size_t k, std::size_t) { return weights ? weights[k] : 1; }, counts);
    }
  }
  const auto states_at = [&](std::size_t k) HWY_ATTR { return load_states(states_of(k)); };
  const auto sum_words = [&](Entries part, int first) HWY_ATTR {
    const WordTag d;
    auto words = hn::Zero(d);
    for (std::size_t k = part.begin; k < part.end; ++k) {
      const auto slot = hn::Sub(hn::BitCast(d, states_at(k)), hn::Set(d, first));
      const auto own = Q > 0 ? slot : hn::Min(slot, hn::Set(d, Counters<Q>::per_word - 1));
      const auto one = hn::Set(d, 1) << hn::ShiftLeft<Counters<Q>::log_bits>(own);
      words = hn::Add(words, Q > 0 ? one : hn::IfThenElseZero(hn::Eq(slot, own), one));
    }
    return words;
  };
  if (!weights) return count_packed(entries, sum_words, counts);
  count_by_comparing(
      entries, states_at, [&](std::size_t k) HWY_ATTR { return all(weights[k]); }, counts);
}

template <int Q>
HWY_INLINE void update_site(Batch& batch, std::size_t site, std::size_t lane, VectorRng& rng,
                            Changes& changes) {
  const FloatTag d;
  PerState<Q> counts(batch.form.states);
  count(batch, site, lane, counts);
  std::uint8_t* states = &batch.states[(site * batch.lanes) + lane];
  Update<Q> update(batch, hn::Load(d, &batch.betas[lane]), rng);
  update.begin(load_states(states), [&](const float* terms) HWY_ATTR { return all(terms[site]); });
  update.add_couplings(counts);

  const auto total = [&](int a) { return &batch.totals[(a * batch.lanes) + lane]; };
  const Ints next = update.choose([&](int a) HWY_ATTR { return hn::Load(d, total(a)); }).next;
  if (batch.form.all_pairs) {
    for (int a = 0; a < counts.size(); ++a) {
      hn::Store(hn::Add(hn::Load(d, total(a)), update.total_change(next, a)), d, total(a));
    }
  }
  changes.add(lane, update.current, next, counts);
  store_states(next, states);
}

template <int Q>
void advance_with(Batch& batch, std::size_t first, std::size_t updates) {
  VectorRng rng(batch.lane_rng);
  SitesAhead random_sites(batch);
  Changes changes;
  const auto chains = static_cast<std::size_t>(batch.chains);
  for (std::size_t step = first; step < first + updates; ++step) {
    const std::size_t site = batch.dynamics.order == Order::Sweep ? step : random_sites.next();
    for (std::size_t lane = 0; lane < chains; lane += width) {
      update_site<Q>(batch, site, lane, rng, changes);
    }
  }
  for (std::size_t chain = 0; chain < chains; ++chain) {
    batch.accepted += changes.moves[chain];
    batch.coupling_sums[chain] += changes.agreement[chain];
  }
}

template <int Q>
void measure_with(Batch& batch) {
  std::fill(batch.coupling_sums.begin(), batch.coupling_sums.end(), 0);
  for (std::size_t site = 0; site < batch.layout.positions(); ++site) {
    for (std::size_t lane = 0; lane < static_cast<std::size_t>(batch.chains); lane += width) {
      PerState<Q> counts(batch.form.states);
      count(batch, site, lane, counts);
      const Ints states = load_states(&batch.states[(site * batch.lanes) + lane]);
      add_edge_sums(batch.form, counts, states, &batch.coupling_sums[lane]);
    }
  }
}

void advance(Batch& batch, std::size_t first, std::size_t updates) {
  with_state_count(batch.form.states, [&](auto q) { advance_with<q()>(batch, first, updates); });
}

void measure(Batch& batch) {
  with_state_count(batch.form.states, [&](auto q) { measure_with<q()>(batch); });
}

Engine engine() { return {"states-chain-lanes", measure, advance, measure}; }

#endif

std::size_t lanes() { return width; }

}  // namespace
}  // namespace planted::kernels::states::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace planted::kernels::states {

HWY_EXPORT(engine);
HWY_EXPORT(lanes);

Engine chain_lanes_engine() { return HWY_DYNAMIC_DISPATCH(engine)(); }
std::size_t vector_lanes() { return HWY_DYNAMIC_DISPATCH(lanes)(); }

}  // namespace planted::kernels::states
#endif
