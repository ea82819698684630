// Random-site updates of one chain, gathered into rows as they are drawn.

#include <numeric>
#include <utility>

#include "samplers/kernels/states/sites_ahead.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "samplers/kernels/states/drawn_sites.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "samplers/kernels/states/rows-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace planted::kernels::states::HWY_NAMESPACE {
namespace {
#if HWY_TARGET == HWY_SCALAR

Engine drawn_engine() { return {}; }

#else

/// Counts the neighbours of a site into one lane. False if it or one of them has the padding state.
HWY_INLINE bool count_site(const Batch& batch, std::uint32_t site, std::size_t lane,
                           PerState<0>& counts) {
  const Entries entries(batch.layout, site);
  const std::int32_t* neighbors = batch.layout.neighbors.data();
  const float* weights = batch.form.weighted ? batch.layout.edge_weights.data() : nullptr;
  const std::uint8_t* states = batch.states.data();
  float* sums = counts.floats() + lane;
  int highest = states[site];
  for (std::size_t k = entries.begin; k < entries.end; ++k) {
    const int state = states[neighbors[k]];
    highest = std::max(highest, state);
    sums[state * width] += weights ? weights[k] : 1;
  }
  return highest < counts.size();
}

// Random sites join a row until one touches an earlier one, which shows because the sites of the
// row are given the padding state while they wait.
void advance(Batch& batch, std::size_t /*first*/, std::size_t updates) {
  Rows<0> rows(batch);
  SitesAhead ahead(batch);
  Sites sites{.consecutive = false};
  std::array<std::uint8_t, width> states{};
  PerState<0> counts(batch.form.states);
  const auto padding = static_cast<std::uint8_t>(counts.size());
  for (; updates > 0; updates -= sites.count) {
    counts.clear();
    counts[padding] = all(0);
    for (sites.count = 0; sites.count < std::min(width, updates); ++sites.count) {
      if (!count_site(batch, ahead.peek(), sites.count, counts)) break;
      const std::uint32_t site = ahead.next();
      sites.of_lane[sites.count] = static_cast<std::int32_t>(site);
      states[sites.count] = std::exchange(batch.states[site], padding);
    }
    rows.update(sites, counts, states.data());
    for (std::size_t lane = 0; lane < sites.count; ++lane)
      batch.states[sites.of_lane[lane]] = states[lane];
  }
}

void measure(Batch& batch) {
  std::array<double, width> sums{};
  PerState<0> counts(batch.form.states);
  const std::size_t n = batch.layout.positions();
  for (std::size_t first = 0; first < n; first += width) {
    counts.clear();
    for (std::size_t site = first; site < std::min(n, first + width); ++site) {
      count_site(batch, site, site - first, counts);
    }
    add_edge_sums(batch.form, counts, load_states(&batch.states[first]), sums.data());
  }
  batch.coupling_sums[0] = std::accumulate(sums.begin(), sums.end(), 0.0);
}

Engine drawn_engine() { return {"states-drawn-sites", measure, advance, measure}; }

#endif

}  // namespace
}  // namespace planted::kernels::states::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace planted::kernels::states {

HWY_EXPORT(drawn_engine);

Engine drawn_sites_engine() { return HWY_DYNAMIC_DISPATCH(drawn_engine)(); }

}  // namespace planted::kernels::states
#endif
