// Integer local fields, and the flips that follow from them.
// Included once per Highway target, after <hwy/foreach_target.h>.
#if defined(PLANTED_FIELDS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PLANTED_FIELDS_INL
#undef PLANTED_FIELDS_INL
#else
#define PLANTED_FIELDS_INL
#endif

#include <bit>
#include <type_traits>

#include "samplers/kernels/spins/flips-inl.hpp"
#include "samplers/kernels/spins/sparse_updates.hpp"
#include "samplers/kernels/vector_rng-inl.hpp"

#if HWY_TARGET != HWY_SCALAR
HWY_BEFORE_NAMESPACE();
namespace planted::kernels::HWY_NAMESPACE {

/// Spreads a row with one term per site over the bits from `bit` on.
template <int Lanes, class D, class T = hn::TFromD<D> >
HWY_INLINE hn::Vec<D> spread(D d, const T* row, std::size_t bit) {
  const T* first = row + (bit / Lanes);
  if constexpr (Lanes == 1) {
    return hn::LoadU(d, first);
  } else if constexpr (Lanes >= hn::MaxLanes(D())) {
    return hn::Set(d, *first);
  } else {
    alignas(64) static constexpr auto sources = [] {
      std::array<std::uint8_t, 64> bytes{};
      for (std::size_t k = 0; k < bytes.size(); ++k) {
        bytes[k] = (k / sizeof(T) / Lanes * sizeof(T)) + (k % sizeof(T));
      }
      return bytes;
    }();
    const auto shuffle = hn::Load(hn::Repartition<std::uint8_t, D>(), sources.data());
    return hn::TableLookupBytes(hn::LoadDup128(d, first), hn::BitCast(d, shuffle));
  }
}

/// A quicker mask_of. Without mask registers that takes four instructions, and this one load.
template <class D>
HWY_INLINE hn::Mask<D> lanes_with(D d, std::uint64_t bits) {
  if constexpr (HWY_TARGET == HWY_AVX2 && std::is_same_v<hn::TFromD<D>, std::int32_t> &&
                hn::MaxLanes(D()) == 8) {
    alignas(64) static constexpr auto masks = [] {
      std::array<std::int32_t, std::size_t{256} * 8> words{};
      for (std::size_t k = 0; k < words.size(); ++k)
        words[k] = -static_cast<int>((k / 8 >> (k % 8)) & 1);
      return words;
    }();
    return hn::MaskFromVec(hn::Load(d, &masks[(bits & 255) * 8]));
  } else {
    return mask_of(d, bits);
  }
}

/// The local fields of `Bits` spins, and later spin × local field, which is ΔE / 2 in units.
template <class T, std::size_t Bits>
struct Fields {
  using D = hn::CappedTag<T, Bits>;
  using Sum = hwy::MakeWide<T>;
  static constexpr std::size_t width = hn::MaxLanes(D());
  static constexpr std::size_t parts = Bits / width;

  template <int Lanes>
  HWY_INLINE void start(const T* biases) {
    PLANTED_UNROLL
    for (std::size_t p = 0; p < parts; ++p) part[p] = spread<Lanes>(D(), biases, p * width);
  }

  template <int Lanes>
  HWY_INLINE void add(std::uint64_t up, const T* steps) {
    PLANTED_UNROLL
    for (std::size_t p = 0; p < parts; ++p) {
      const auto step = spread<Lanes>(D(), steps, p * width);
      part[p] = hn::Add(part[p], hn::IfThenElseZero(lanes_with(D(), up >> (p * width)), step));
    }
  }

  HWY_INLINE void times_spins(std::uint64_t up) {
    PLANTED_UNROLL
    for (std::size_t p = 0; p < parts; ++p) {
      part[p] = hn::IfThenElse(lanes_with(D(), up >> (p * width)), part[p], hn::Neg(part[p]));
    }
  }

  HWY_INLINE void store(T* out) const {
    PLANTED_UNROLL
    for (std::size_t p = 0; p < parts; ++p) hn::Store(part[p], D(), out + (p * width));
  }

  HWY_INLINE void add_flipped(std::uint64_t flips, Sum* sums) const {
    PLANTED_UNROLL
    for (std::size_t p = 0; p < parts; ++p) {
      const auto flipped = hn::IfThenElseZero(lanes_with(D(), flips >> (p * width)), part[p]);
      Sum* out = sums + (p * width);
      const hn::Half<D> half;
      const hn::Rebind<Sum, decltype(half)> wide;
      const auto lower = hn::PromoteTo(wide, hn::LowerHalf(half, flipped));
      const auto upper = hn::PromoteTo(wide, hn::UpperHalf(half, flipped));
      hn::Store(hn::Add(hn::Load(wide, out), lower), wide, out);
      hn::Store(hn::Add(hn::Load(wide, out + (width / 2)), upper), wide, out + (width / 2));
    }
  }

  hn::Vec<D> part[parts];
};

/// One spin of one chain is quicker in ordinary registers.
template <>
struct Fields<std::int32_t, 1> {
  template <int Lanes>
  void start(const std::int32_t* bias) {
    value = *bias;
  }
  template <int Lanes>
  void add(std::uint64_t up, const std::int32_t* step) {
    value += *step * static_cast<std::int32_t>(up);
  }
  void times_spins(std::uint64_t up) { value *= spin(up); }
  void add_flipped(std::uint64_t flips, std::int64_t* sum) const {
    *sum += value * static_cast<std::int64_t>(flips);
  }

  std::int32_t value;
};

HWY_INLINE std::uint64_t flips_by_noise(const Fields<std::int32_t, 1>& field,
                                        const SparsePass& pass, const float* threshold) {
  const float cost = static_cast<float>(field.value) * pass.gains[0];
  return kernels::accepts(cost, *threshold, pass.tie) ? 1 : 0;
}

template <class T, std::size_t Bits>
HWY_INLINE std::uint64_t flips_by_noise(const Fields<T, Bits>& fields, const SparsePass& pass,
                                        const float* thresholds) {
  const hn::CappedTag<float, Bits> d;
  const hn::RebindToSigned<decltype(d)> di;
  alignas(64) T values[Bits];
  fields.store(values);
  std::uint64_t flips = 0;
  PLANTED_UNROLL
  for (std::size_t bit = 0; bit < Bits; bit += hn::MaxLanes(d)) {
    hn::Vec<decltype(di)> field;
    if constexpr (sizeof(T) == 1) {
      field = hn::PromoteTo(di, hn::Load(hn::Rebind<T, decltype(d)>(), values + bit));
    } else {
      field = hn::Load(di, values + bit);
    }
    const auto cost = hn::Mul(hn::ConvertTo(d, field), hn::Load(d, &pass.gains[bit]));
    flips |= bits_of(d, accepts(d, cost, hn::Load(d, thresholds + bit), pass.tie)) << bit;
  }
  return flips;
}

using ByteFields = Fields<std::int8_t, word_bits>;

/// A byte shuffle reads 16 entries, so larger tables take several.
template <class D>
HWY_INLINE hn::Vec<D> look_up(D d, const std::int8_t* table, hn::Vec<D> index, int last) {
  const auto low = hn::And(index, hn::Set(d, 15));
  auto found = hn::TableLookupBytes(hn::LoadDup128(d, table), low);
  for (int first = 16; first <= last; first += 16) {
    found = hn::IfThenElse(hn::Lt(index, hn::Set(d, static_cast<std::int8_t>(first))), found,
                           hn::TableLookupBytes(hn::LoadDup128(d, table + first), low));
  }
  return found;
}

/// The digits of the flip probabilities of the bits from `bit` on.
template <class D, class V>
HWY_INLINE void find_digits(D d, const FlipTable& table, V index, int last, std::size_t /*bit*/,
                            V& first, V& second) {
  first = look_up(d, table.first_digit.data(), index, last);
  second = look_up(d, table.second_digit.data(), index, last);
}

template <class D, class V>
HWY_INLINE void find_digits(D d, const LaneTable& table, V index, int last, std::size_t bit,
                            V& first, V& second) {
  first = hn::Load(d, &table.first_digit[0][bit]);
  second = hn::Load(d, &table.second_digit[0][bit]);
  for (int field = 1; field <= last; ++field) {
    index = hn::Sub(index, hn::Set(d, 1));
    const auto here = hn::Eq(index, hn::Zero(d));
    first = hn::IfThenElse(here, hn::Load(d, &table.first_digit[field][bit]), first);
    second = hn::IfThenElse(here, hn::Load(d, &table.second_digit[field][bit]), second);
  }
}

inline double remainder_of(const FlipTable& table, int field, int /*bit*/) {
  return table.remainder[field];
}
inline double remainder_of(const LaneTable& table, int field, int bit) {
  return table.remainder(field, bit);
}

/// Compares a random number with the table's probability, digit by digit.
template <class Table>
HWY_INLINE std::uint64_t flips_by_table(const ByteFields& fields, const Table& table, int last,
                                        VectorRng& digits, Rng& rng) {
  const ByteFields::D d;
  std::uint64_t below = 0;
  std::uint64_t level = 0;
  std::uint64_t downhill = 0;
  PLANTED_UNROLL
  for (std::size_t p = 0; p < ByteFields::parts; ++p) {
    const auto index = hn::Min(hn::Abs(fields.part[p]), hn::Set(d, static_cast<std::int8_t>(last)));
    auto first = hn::Zero(d);
    auto second = hn::Zero(d);
    find_digits(d, table, index, last, p * ByteFields::width, first, second);
    const auto first_drawn = digits.bits(d);
    const auto second_drawn = digits.bits(d);
    const auto same = hn::Eq(first_drawn, first);
    const auto less =
        hn::Or(hn::Lt(first_drawn, first), hn::And(same, hn::Lt(second_drawn, second)));
    below |= bits_of(d, less) << (p * ByteFields::width);
    level |= bits_of(d, hn::And(same, hn::Eq(second_drawn, second))) << (p * ByteFields::width);
    downhill |= bits_of(d, hn::Lt(fields.part[p], hn::Zero(d))) << (p * ByteFields::width);
  }
  if (HWY_UNLIKELY(level != 0)) {
    alignas(64) std::int8_t values[word_bits];
    fields.store(values);
    for (; level != 0; level &= level - 1) {
      const int bit = std::countr_zero(level);
      below |= std::uint64_t{rng.chance(remainder_of(table, std::abs(values[bit]), bit))} << bit;
    }
  }
  // Downhill, Metropolis always flips, and heat bath unless the reverse move would have been made.
  return table.rule == Rule::Metropolis ? below | downhill : below ^ downhill;
}

}  // namespace planted::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
