// The update rule on vectors, whatever their lanes stand for. Included once per Highway target.
#if defined(PLANTED_STATES_UPDATE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PLANTED_STATES_UPDATE_INL
#undef PLANTED_STATES_UPDATE_INL
#else
#define PLANTED_STATES_UPDATE_INL
#endif

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include <algorithm>
#include <type_traits>

#include "samplers/kernels/states/batch.hpp"
#include "samplers/kernels/vector_rng-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace planted::kernels::states::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using kernels::HWY_NAMESPACE::VectorRng;

using FloatTag = hn::CappedTag<float, max_lanes>;
using IntTag = hn::RebindToSigned<FloatTag>;
using ByteTag = hn::Rebind<std::uint8_t, FloatTag>;
using Floats = hn::Vec<FloatTag>;
using Ints = hn::Vec<IntTag>;
using Mask = hn::Mask<FloatTag>;

inline constexpr std::size_t width = hn::MaxLanes(FloatTag());

HWY_INLINE Floats all(double value) { return hn::Set(FloatTag(), static_cast<float>(value)); }

HWY_INLINE Mask is_state(Ints states, int a) {
  return hn::RebindMask(FloatTag(), hn::Eq(states, hn::Set(IntTag(), a)));
}

HWY_INLINE Ints load_states(const std::uint8_t* bytes) {
  return hn::PromoteTo(IntTag(), hn::LoadU(ByteTag(), bytes));
}

HWY_INLINE void store_states(Ints states, std::uint8_t* bytes) {
  hn::StoreU(hn::U8FromU32(hn::BitCast(hn::RebindToUnsigned<IntTag>(), states)), ByteTag(), bytes);
}

HWY_INLINE void add_lanes(Floats values, double* sums) {
  HWY_ALIGN float lanes[width];
  hn::Store(values, FloatTag(), lanes);
  for (std::size_t lane = 0; lane < width; ++lane) sums[lane] += lanes[lane];
}

/// One vector per state. Q is their number, which keeps them in registers, or 0 for any number.
template <int Q>
class PerState {
 public:
  explicit PerState(int states) : states_(states) {}
  PerState(const PerState&) = delete;
  PerState& operator=(const PerState&) = delete;

  [[nodiscard]] int size() const { return Q > 0 ? Q : std::max(states_, 2); }
  HWY_INLINE Floats& operator[](int a) { return values_[a]; }
  HWY_INLINE const Floats& operator[](int a) const { return values_[a]; }

  HWY_INLINE void clear() {
    for (int a = 0; a < size(); ++a) values_[a] = all(0);
  }

  /// Each lane's entry for its own state.
  [[nodiscard]] HWY_INLINE Floats at(Ints states) const {
    Floats picked = values_[0];
    for (int a = 1; a < size(); ++a)
      picked = hn::IfThenElse(is_state(states, a), values_[a], picked);
    return picked;
  }

  /// As size() rows of `width` floats, with one more for the padding state if Q is 0.
  float* floats() { return reinterpret_cast<float*>(values_); }

 private:
  Floats values_[Q > 0 ? Q : max_states + 1];
  int states_;
};

/// Calls run(Q), with Q a constant: the number of states if it is a common one, otherwise 0.
template <class Run>
HWY_INLINE void with_state_count(int states, Run run) {
  switch (states) {
    case 2:
      return run(std::integral_constant<int, 2>());
    case 3:
      return run(std::integral_constant<int, 3>());
    case 4:
      return run(std::integral_constant<int, 4>());
    case 5:
      return run(std::integral_constant<int, 5>());
    default:
      return run(std::integral_constant<int, 0>());
  }
}

/// scores[a] += factor × Σ_b shape(a, b) sums[b].
template <int Q>
HWY_INLINE void add_pair_scores(const PairForm& form, const PerState<Q>& sums, Floats factor,
                                PerState<Q>& scores) {
  const int q = sums.size();
  if (form.shape == PairForm::Shape::Potts) {
    for (int a = 0; a < q; ++a) scores[a] = hn::MulAdd(factor, sums[a], scores[a]);
    return;
  }
  const bool product = form.shape == PairForm::Shape::Product;
  Floats sum = all(0);
  for (int a = 0; a < q; ++a) {
    const float* row = form.values.data() + (product ? 0 : a * q);
    if (a == 0 || !product) {
      sum = all(0);
      for (int b = 0; b < q; ++b) sum = hn::MulAdd(all(row[b]), sums[b], sum);
      sum = hn::Mul(sum, factor);
    }
    scores[a] = hn::MulAdd(all(product ? row[a] : 1), sum, scores[a]);
  }
}

/// A vector of single-site updates. Their random numbers are drawn once, so the outcome can be
/// asked for again under other totals.
template <int Q>
class Update {
 public:
  HWY_INLINE Update(const Batch& batch, Floats beta, VectorRng& rng)
      : scores(batch.form.states), batch_(batch), beta_(beta), uniform_(open_uniform(rng)) {
    if (metropolis()) {
      const Floats others = hn::Mul(open_uniform(rng), all(scores.size() - 1));
      proposal_ = hn::ConvertTo(IntTag(), others);
    }
  }

  /// Starts the scores from the fields, which read(pointer to position 0) picks for the lanes.
  template <class Read>
  HWY_INLINE void begin(Ints states, Read read) {
    const Layout& layout = batch_.layout;
    current = states;
    weight = batch_.form.all_pairs ? read(layout.pair_weights.data()) : all(0);
    if (layout.fields.empty()) return scores.clear();
    for (int a = 0; a < scores.size(); ++a) scores[a] = read(&layout.fields[a * layout.stride]);
  }

  /// `counts` are the summed weights of the neighbours in each state.
  HWY_INLINE void add_couplings(const PerState<Q>& counts) {
    const StateForm& form = batch_.form;
    if (form.constraint == Constraint::None) {
      add_pair_scores(form.coupling, counts, all(form.coupling.gain), scores);
    } else {
      add_constraints(counts);
    }
  }

  /// The next states, where totals(a) is the total of state a, the site itself included.
  template <class Totals>
  [[nodiscard]] HWY_INLINE Ints choose(Totals totals) const {
    const int q = scores.size();
    PerState<Q> complete(q);
    for (int a = 0; a < q; ++a) complete[a] = scores[a];
    if (const auto& term = batch_.form.all_pairs) {
      PerState<Q> others(q);
      for (int a = 0; a < q; ++a) others[a] = hn::Sub(totals(a), weight_in(current, a));
      add_pair_scores(*term, others, hn::Mul(weight, all(term->gain)), complete);
    }
    return metropolis() ? accept_or_stay(complete) : draw_conditional(complete);
  }

  /// What moving to `next` adds to the total of state a.
  [[nodiscard]] HWY_INLINE Floats total_change(Ints next, int a) const {
    return hn::Sub(weight_in(next, a), weight_in(current, a));
  }

  Ints current;
  Floats weight;       ///< u
  PerState<Q> scores;  ///< log weights, without the all-pairs term

 private:
  /// A broken constraint outweighs all finite terms at any beta that a batch can have.
  static constexpr double violation = 1e25;
  /// Relative weights are raised to this, where they are still too small ever to be chosen.
  static constexpr double lowest_log_weight = -40;
  static constexpr double tie = 1e-5;

  /// Never 0, which would choose a state however unlikely.
  static HWY_INLINE Floats open_uniform(VectorRng& rng) {
    const auto top = hn::ShiftRight<9>(rng.bits(hn::RebindToUnsigned<IntTag>()));
    return hn::MulAdd(hn::ConvertTo(FloatTag(), hn::BitCast(IntTag(), top)), all(0x1p-23),
                      all(0x1p-24));
  }

  [[nodiscard]] bool metropolis() const { return batch_.dynamics.rule == Rule::Metropolis; }

  [[nodiscard]] HWY_INLINE Floats weight_in(Ints states, int a) const {
    return hn::IfThenElseZero(is_state(states, a), weight);
  }

  /// Violations count from those of the states that will be compared, whose finite terms thus
  /// keep their precision.
  HWY_INLINE void add_constraints(const PerState<Q>& counts) {
    const Floats sign = all(static_cast<int>(batch_.form.constraint));
    Floats reference = hn::Mul(sign, counts.at(current));
    for (int a = 0; a < scores.size(); ++a) {
      const Mask allowed = hn::Gt(scores[a], all(metropolis() ? infinity : forbidden));
      reference = hn::IfThenElse(allowed, hn::Max(reference, hn::Mul(sign, counts[a])), reference);
    }
    for (int a = 0; a < scores.size(); ++a) {
      scores[a] = hn::MulAdd(all(violation), hn::MulSub(sign, counts[a], reference), scores[a]);
    }
  }

  [[nodiscard]] HWY_INLINE Floats exp_of(Floats log_weight) const {
    return hn::Exp(FloatTag(), hn::Max(log_weight, all(lowest_log_weight)));
  }

  [[nodiscard]] HWY_INLINE Ints accept_or_stay(const PerState<Q>& log_weights) const {
    // Proposals from the current state on are one higher, which skips it.
    const Ints proposed =
        hn::Sub(proposal_, hn::VecFromMask(IntTag(), hn::Not(hn::Lt(proposal_, current))));
    const Floats gain = hn::Mul(beta_, hn::Sub(log_weights.at(proposed), log_weights.at(current)));
    Floats chance = exp_of(hn::Min(gain, all(0)));
    if (batch_.dynamics.order == Order::Sweep) {
      chance = hn::IfThenElse(hn::Lt(hn::Abs(gain), all(tie)), all(0.5), chance);
    }
    return hn::IfThenElse(hn::RebindMask(IntTag(), hn::Lt(uniform_, chance)), proposed, current);
  }

  [[nodiscard]] HWY_INLINE Ints draw_conditional(const PerState<Q>& log_weights) const {
    const int q = log_weights.size();
    Floats highest = log_weights[0];
    for (int a = 1; a < q; ++a) highest = hn::Max(highest, log_weights[a]);
    PerState<Q> cumulative(q);
    Floats sum = all(0);
    for (int a = 0; a < q; ++a) {
      sum = hn::Add(sum, exp_of(hn::Mul(beta_, hn::Sub(log_weights[a], highest))));
      cumulative[a] = sum;
    }
    const Floats target = hn::Mul(uniform_, sum);
    Ints next = hn::Zero(IntTag());
    for (int a = 0; a < q - 1; ++a) {
      const auto passed = hn::RebindMask(IntTag(), hn::Lt(cumulative[a], target));
      next = hn::IfThenElse(passed, hn::Set(IntTag(), a + 1), next);
    }
    return next;
  }

  const Batch& batch_;
  Floats beta_;
  Floats uniform_;
  Ints proposal_ = hn::Zero(IntTag());  ///< counted among the other states
};

}  // namespace planted::kernels::states::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
