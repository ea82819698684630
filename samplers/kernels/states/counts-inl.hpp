// Neighbours counted by state, for the two sparse engines. Included once per Highway target.
#if defined(PLANTED_STATES_COUNTS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PLANTED_STATES_COUNTS_INL
#undef PLANTED_STATES_COUNTS_INL
#else
#define PLANTED_STATES_COUNTS_INL
#endif

#include "samplers/kernels/states/update-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace planted::kernels::states::HWY_NAMESPACE {

/// A row's entries in Layout::neighbors.
struct Entries {
  std::size_t begin;
  std::size_t end;
  std::size_t step;

  Entries(const Layout& layout, std::size_t row)
      : begin(layout.row_starts[row]), end(layout.row_starts[row + 1]), step(layout.width) {}
};

/// Compares each vector states_at(entry) with every state.
template <int Q, class StatesAt, class WeightsAt>
HWY_INLINE void count_by_comparing(Entries entries, StatesAt states_at, WeightsAt weights_at,
                                   PerState<Q>& counts) {
  counts.clear();
  for (std::size_t entry = entries.begin; entry < entries.end; entry += entries.step) {
    const Ints states = states_at(entry);
    const Floats weights = weights_at(entry);
    for (int a = 0; a < counts.size(); ++a) {
      counts[a] = hn::IfThenElse(is_state(states, a), hn::Add(counts[a], weights), counts[a]);
    }
  }
}

using WordTag = hn::RebindToUnsigned<IntTag>;

/// For weights of 1, the counters of several states share a word, so one addition serves them all.
template <int Q>
struct Counters {
  static constexpr int log_bits = Q > 0 && Q <= 4 ? 3 : 2;
  static constexpr int bits = 1 << log_bits;
  static constexpr int per_word = 32 / bits;
  static constexpr std::size_t most = (1 << bits) - 1;
};

/// sum_words(part, first) counts a part of the entries, in the states from `first` on.
template <int Q, class SumWords>
HWY_INLINE void count_packed(Entries entries, SumWords sum_words, PerState<Q>& counts) {
  using Word = Counters<Q>;
  counts.clear();
  for (Entries part = entries; part.begin < entries.end; part.begin = part.end) {
    part.end = std::min(entries.end, part.begin + (Word::most * entries.step));
    for (int first = 0; first < counts.size(); first += Word::per_word) {
      auto words = sum_words(part, first);
      for (int a = first; a < std::min(counts.size(), first + Word::per_word); ++a) {
        const auto count = hn::BitCast(IntTag(), hn::And(words, hn::Set(WordTag(), Word::most)));
        counts[a] = hn::Add(counts[a], hn::ConvertTo(FloatTag(), count));
        words = hn::ShiftRight<Word::bits>(words);
      }
    }
  }
}

/// Adds lane by lane, at a cost that does not grow with the number of states.
template <class StateAt, class WeightAt>
HWY_INLINE void count_by_lane(Entries entries, std::size_t lanes, StateAt state_at,
                              WeightAt weight_at, PerState<0>& counts) {
  counts.clear();
  counts[counts.size()] = all(0);
  float* sums = counts.floats();
  for (std::size_t entry = entries.begin; entry < entries.end; entry += entries.step) {
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      sums[(state_at(entry, lane) * width) + lane] += weight_at(entry, lane);
    }
  }
}

/// Adds half of each lane's weight × shape over its edges to `sums`, since edges have two ends.
template <int Q>
HWY_INLINE void add_edge_sums(const StateForm& form, const PerState<Q>& counts, Ints states,
                              double* sums) {
  PerState<Q> scores(form.states);
  scores.clear();
  add_pair_scores(form.coupling, counts.reader(), all(0.5), scores, scores);
  add_lanes(scores.at(states), sums);
}

/// Per lane, what the updates of one call have changed. Integers wrap, so sums of lanes are right.
struct Changes {
  HWY_ALIGN std::int32_t moves[Kernel::max_batch] = {};
  HWY_ALIGN std::int32_t agreement[Kernel::max_batch] = {};

  template <int Q>
  HWY_INLINE void add(std::size_t lane, Ints current, Ints next, const PerState<Q>& counts) {
    const IntTag d;
    const Ints moved = hn::VecFromMask(d, hn::Ne(next, current));
    const Ints gained = hn::NearestInt(hn::Sub(counts.at(next), counts.at(current)));
    hn::Store(hn::Sub(hn::Load(d, moves + lane), moved), d, moves + lane);
    hn::Store(hn::Add(hn::Load(d, agreement + lane), gained), d, agreement + lane);
  }
};

}  // namespace planted::kernels::states::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
