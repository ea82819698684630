// A vector holds one site of several chains, so any order of sites will do, and each lane's
// totals simply follow its own chain.

#include <algorithm>

#include "samplers/kernels/states/batch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "samplers/kernels/states/chain_lanes.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "samplers/kernels/states/counts-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace planted::kernels::states::HWY_NAMESPACE {
namespace {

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
    if (used < static_cast<std::size_t>(counts.size())) {
      return count_by_lane(
          entries, used, [&](std::size_t k, std::size_t chain) { return states_of(k)[chain]; },
          [&](std::size_t k, std::size_t) { return weights ? weights[k] : 1; }, counts);
    }
  }
  count_by_comparing(
      entries, [&](std::size_t k) HWY_ATTR { return load_states(states_of(k)); },
      [&](std::size_t k) HWY_ATTR { return weights ? all(weights[k]) : all(1); }, counts);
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
  const Ints next = update.choose([&](int a) HWY_ATTR { return hn::Load(d, total(a)); });
  if (batch.form.all_pairs) {
    for (int a = 0; a < counts.size(); ++a) {
      hn::Store(hn::Add(hn::Load(d, total(a)), update.total_change(next, a)), d, total(a));
    }
  }
  changes.add(lane, update.current, next, counts);
  store_states(next, states);
}

/// Random sites, drawn early enough for their rows to be fetched in stages.
class SitesAhead {
 public:
  explicit SitesAhead(Batch& batch) : batch_(batch), rng_ahead_(batch.site_rng) {
    for (std::uint32_t& site : sites_) site = draw(rng_ahead_);
  }

  std::uint32_t next() {
    const Layout& layout = batch_.layout;
    const std::uint32_t site = draw(batch_.site_rng);
    const std::uint32_t far = sites_[now_++ % depth] = draw(rng_ahead_);
    const std::uint32_t near = sites_[(now_ + (depth / 2)) % depth];
    hwy::Prefetch(&layout.row_starts[far]);
    hwy::Prefetch(&batch_.states[far * batch_.lanes]);
    hwy::Prefetch(layout.neighbors.data() + layout.row_starts[near]);
    return site;
  }

 private:
  static constexpr std::size_t depth = 8;

  std::uint32_t draw(Rng& rng) const {
    return rng.below(static_cast<std::uint32_t>(batch_.layout.positions()));
  }

  Batch& batch_;
  Rng rng_ahead_;
  std::array<std::uint32_t, depth> sites_;
  std::size_t now_ = 0;
};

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
