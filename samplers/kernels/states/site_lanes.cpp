// A vector holds a row of sites of one chain. They share no edge, but the all-pairs term ties each
// to the moves of those before it. So a row is first decided with the totals that it found. Its
// moves shift them by so little that, nearly always, no choice is close enough to tip. Otherwise
// it is decided again, with the same random numbers, under the totals that those moves would give
// each lane, until nothing changes; round k settles lane k at the latest. Either way the result
// is exactly that of updating the sites one after the other.

#include <numeric>
#include <utility>

#include "samplers/kernels/states/sites_ahead.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "samplers/kernels/states/site_lanes.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "samplers/kernels/states/counts-inl.hpp"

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

/// Whether the moves of the row shift the totals too little to change any of its choices.
template <int Q>
HWY_INLINE bool stands(const Batch& batch, const Update<Q>& update, const Choice& choice,
                       Mask filled) {
  const FloatTag d;
  const PairForm& term = *batch.form.all_pairs;
  const Floats size = hn::Abs(update.weight);
  const Mask moved = hn::RebindMask(d, hn::Ne(choice.next, update.current));
  // A move changes the difference of two states' shapes by at most this.
  const double reach = term.shape == PairForm::Shape::Potts ? 2 : 4;
  const Floats shift = hn::Mul(hn::Mul(size, all(reach * std::abs(term.gain) * batch.betas[0])),
                               hn::SumOfLanes(d, hn::IfThenElseZero(moved, size)));
  // Below 1, shift + shift² bounds e^shift − 1.
  const Mask safe = hn::Lt(hn::MulAdd(shift, shift, shift), hn::Min(choice.margin, all(1)));
  return hn::AllFalse(d, hn::AndNot(safe, filled));
}

template <int Q>
HWY_INLINE void add_moves(const Update<Q>& update, Ints next, PerState<Q>& totals) {
  if constexpr (Q > 0) {
    for (int a = 0; a < Q; ++a) {
      totals[a] = hn::Add(totals[a], hn::SumOfLanes(FloatTag(), update.total_change(next, a)));
    }
  } else {
    for (auto moved = hn::Ne(next, update.current); !hn::AllFalse(IntTag(), moved);) {
      const auto lane = static_cast<std::size_t>(hn::FindFirstTrue(IntTag(), moved));
      const Floats weight = all(hn::ExtractLane(update.weight, lane));
      Floats& left = totals[hn::ExtractLane(update.current, lane)];
      left = hn::Sub(left, weight);
      Floats& joined = totals[hn::ExtractLane(next, lane)];
      joined = hn::Add(joined, weight);
      moved = hn::AndNot(hn::FirstN(IntTag(), lane + 1), moved);
    }
  }
}

/// Decides the first `sites` lanes as if in turn. Before and after, all lanes hold the same totals.
template <int Q>
HWY_INLINE Ints choose_in_turn(const Batch& batch, const Update<Q>& update, std::size_t sites,
                               PerState<Q>& totals) {
  Ints guess = update.current;
  for (bool first = true;; first = false) {
    Choice choice = update.choose([&](int a) HWY_ATTR { return totals[a]; });
    choice.next = hn::IfThenElse(hn::FirstN(IntTag(), sites), choice.next, update.current);
    if (!batch.form.all_pairs) return choice.next;
    const bool repeated = hn::AllTrue(IntTag(), hn::Eq(choice.next, guess));
    guess = choice.next;
    if (first && stands(batch, update, choice, hn::FirstN(FloatTag(), sites))) break;
    // Nothing comes before lane 0, so it keeps the totals that the row found.
    for (int a = 0; a < totals.size(); ++a) {
      totals[a] = all(hn::GetLane(totals[a]));
      if (!repeated) totals[a] = hn::Add(totals[a], sums_before(update.total_change(guess, a)));
    }
    if (repeated) break;
  }
  add_moves(update, guess, totals);
  return guess;
}

/// The running sums of one call, which go back into the batch at its end.
template <int Q>
class Rows {
 public:
  HWY_INLINE explicit Rows(Batch& batch)
      : batch_(batch), rng_(batch.lane_rng), totals_(batch.form.states) {
    for (int a = 0; a < totals_.size(); ++a) totals_[a] = all(batch.totals[a]);
  }

  HWY_INLINE ~Rows() {
    const auto sum = [](const std::int32_t* lanes) HWY_ATTR {
      return hn::GetLane(hn::SumOfLanes(IntTag(), hn::Load(IntTag(), lanes)));
    };
    for (int a = 0; a < totals_.size(); ++a) batch_.totals[a] = hn::GetLane(totals_[a]);
    batch_.accepted += sum(changes_.moves);
    batch_.coupling_sums[0] += sum(changes_.agreement);
  }

  HWY_INLINE void update(const Sites& sites, const PerState<Q>& counts, std::uint8_t* states) {
    Update<Q> update(batch_, all(batch_.betas[0]), rng_);
    update.begin(load_states(states), sites);
    update.add_couplings(counts);
    const Ints next = choose_in_turn(batch_, update, sites.count, totals_);
    changes_.add(0, update.current, next, counts);
    store_states(next, states);
  }

 private:
  Batch& batch_;
  VectorRng rng_;
  Changes changes_;
  PerState<Q> totals_;
};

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
void update_drawn(Batch& batch, std::size_t updates) {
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

void measure_drawn(Batch& batch) {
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

void advance(Batch& batch, std::size_t /*first*/, std::size_t updates) {
  if (batch.dynamics.order == Order::Random) return update_drawn(batch, updates);
  with_state_count(batch.form.states, [&](auto q) { sweep_with<q()>(batch); });
}

void measure(Batch& batch) {
  if (batch.dynamics.order == Order::Random) return measure_drawn(batch);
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
