#include "samplers/kernels/spins/sparse_updates.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "samplers/kernels/spins/sparse_updates.cpp"
#include <hwy/foreach_target.h>  // must come before highway.h

#include <hwy/cache_control.h>

#include "samplers/kernels/spins/flips-inl.hpp"
#include "samplers/kernels/vector_rng-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace planted::kernels::HWY_NAMESPACE {

#if HWY_TARGET == HWY_SCALAR
std::optional<SparseUpdates> updates_for(int /*lanes*/) { return std::nullopt; }
#else
namespace {

static_assert(std::endian::native == std::endian::little, "words are also read as bytes");

/// The spins of all chains at one position.
template <int Lanes>
HWY_INLINE std::uint64_t spins_at(const std::uint64_t* spins, std::size_t position) {
  if constexpr (Lanes == 1) {
    return (spins[position / word_bits] >> (position % word_bits)) & 1;
  } else {
    hwy::UnsignedFromSize<Lanes / 8> entry;
    std::memcpy(&entry, reinterpret_cast<const char*>(spins) + (position * sizeof entry),
                sizeof entry);
    return entry;
  }
}

template <int Lanes>
HWY_INLINE void set_spins_at(std::uint64_t* spins, std::size_t position, std::uint64_t entry) {
  if constexpr (Lanes == 1) {
    spins[position / word_bits] ^= (entry ^ spins_at<1>(spins, position)) << (position % word_bits);
  } else {
    std::memcpy(reinterpret_cast<char*>(spins) + (position * (Lanes / 8)), &entry, Lanes / 8);
  }
}

/// A word with the spins at one row of positions.
template <int Lanes>
HWY_INLINE std::uint64_t gather(const std::uint64_t* spins, const std::uint32_t* positions) {
  std::uint64_t word = 0;
  if constexpr (Lanes == 1) {
    const hn::CappedTag<std::int32_t, 16> d;
    const auto* halves = reinterpret_cast<const std::int32_t*>(spins);
    PLANTED_UNROLL
    for (std::size_t bit = 0; bit < word_bits; bit += hn::MaxLanes(d)) {
      const auto where = hn::Load(d, reinterpret_cast<const std::int32_t*>(positions + bit));
      const auto half = hn::GatherIndex(d, halves, hn::ShiftRight<5>(where));
      const auto at_top = hn::Shl(half, hn::AndNot(where, hn::Set(d, 31)));
      word |= bits_of(d, hn::Lt(at_top, hn::Zero(d))) << bit;
    }
  } else {
    PLANTED_UNROLL
    for (int site = 0; site < word_bits / Lanes; ++site) {
      word |= spins_at<Lanes>(spins, positions[site]) << (site * Lanes);
    }
  }
  return word;
}

/// From a row with one term per site, the term of each bit from `bit` on.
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

/// For `Bits` spins at once: the local field, and then spin × local field, which is ΔE / 2 units.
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
      part[p] = hn::Add(part[p], hn::IfThenElseZero(mask_of(D(), up >> (p * width)), step));
    }
  }

  HWY_INLINE void times_spins(std::uint64_t up) {
    PLANTED_UNROLL
    for (std::size_t p = 0; p < parts; ++p) {
      part[p] = hn::IfThenElse(mask_of(D(), up >> (p * width)), part[p], hn::Neg(part[p]));
    }
  }

  HWY_INLINE void store(T* out) const {
    PLANTED_UNROLL
    for (std::size_t p = 0; p < parts; ++p) hn::Store(part[p], D(), out + (p * width));
  }

  HWY_INLINE void add_flipped(std::uint64_t flips, Sum* sums) const {
    PLANTED_UNROLL
    for (std::size_t p = 0; p < parts; ++p) {
      const auto flipped = hn::IfThenElseZero(mask_of(D(), flips >> (p * width)), part[p]);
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
  if (pass.tie != 0 && std::abs(cost) < tie_width) return cost + pass.tie < *threshold ? 1 : 0;
  return cost < *threshold ? 1 : 0;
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

/// Compares a random number with the table's probability, digit by digit.
HWY_INLINE std::uint64_t flips_by_table(const ByteFields& fields, const FlipTable& table, int last,
                                        VectorRng& digits, Rng& rng) {
  const ByteFields::D d;
  std::uint64_t below = 0;
  std::uint64_t level = 0;
  std::uint64_t downhill = 0;
  PLANTED_UNROLL
  for (std::size_t p = 0; p < ByteFields::parts; ++p) {
    const auto index = hn::Min(hn::Abs(fields.part[p]), hn::Set(d, static_cast<std::int8_t>(last)));
    const auto first = look_up(d, table.first_digit.data(), index, last);
    const auto second = look_up(d, table.second_digit.data(), index, last);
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
      below |= std::uint64_t{rng.chance(table.remainder[std::abs(values[bit])])} << bit;
    }
  }
  // Downhill, Metropolis always flips, and heat bath unless the reverse move would have been made.
  return table.rule == Rule::Metropolis ? below | downhill : below ^ downhill;
}

/// Sums of bytes fit in 16 bits for this many blocks.
constexpr std::size_t blocks_per_sum = 256;

/// `decide(fields, word index)` gives the bits to flip.
template <int Lanes, class T, class Decide>
HWY_INLINE void update_blocks(const Chunk& chunk, const T* terms, const SparsePass& pass,
                              SparseWorker& worker, Decide decide) {
  constexpr int row = word_bits / Lanes;
  std::uint64_t* const spins = pass.spins;
  const std::uint64_t active = pass.active;
  const std::uint32_t* neighbors = chunk.neighbors.data();
  std::size_t word = chunk.first_word;
  std::uint64_t flip_count = 0;

  for (std::span<const Block> rest = chunk.blocks; !rest.empty();) {
    const auto blocks = rest.first(std::min(blocks_per_sum, rest.size()));
    rest = rest.subspan(blocks.size());
    alignas(64) hwy::MakeWide<T> sums[word_bits] = {};
    for (const Block block : blocks) {
      Fields<T, word_bits> fields;
      fields.template start<Lanes>(terms);
      terms += row;
      for (int k = 0; k < block.rows; ++k, neighbors += row, terms += row) {
        fields.template add<Lanes>(gather<Lanes>(spins, neighbors), terms);
      }
      const std::uint64_t own = spins[word];
      fields.times_spins(own);
      const std::uint64_t flips = decide(fields, word) & (active >> block.idle_bits);
      fields.add_flipped(flips, sums);
      flip_count += hwy::PopCount(flips);
      spins[word++] = own ^ flips;
    }
    for (int bit = 0; bit < word_bits; ++bit) worker.climbed[bit] += sums[bit];
  }
  worker.flips += flip_count;
}

template <int Lanes, class T>
HWY_NOINLINE void update_by_noise(const Chunk& chunk, const T* terms, const SparsePass& pass,
                                  SparseWorker& worker) {
  update_blocks<Lanes>(chunk, terms, pass, worker,
                       [&](const Fields<T, word_bits>& fields, std::size_t word) HWY_ATTR {
                         if (pass.target != nullptr) return pass.target[word] ^ pass.spins[word];
                         return flips_by_noise(fields, pass, worker.noise.take(word_bits));
                       });
}

template <int Lanes>
void update_chunk(const Chunk& chunk, const SparsePass& pass, SparseWorker& worker) {
  if (!chunk.is_narrow()) {
    update_by_noise<Lanes>(chunk, chunk.wide_terms.data(), pass, worker);
  } else if (pass.table == nullptr || pass.target != nullptr) {
    update_by_noise<Lanes>(chunk, chunk.narrow_terms.data(), pass, worker);
  } else {
    const FlipTable& table = *pass.table;
    const int last = std::min(table.last, chunk.reach);
    VectorRng digits(worker.digits);
    update_blocks<Lanes>(chunk, chunk.narrow_terms.data(), pass, worker,
                         [&](const ByteFields& fields, std::size_t /*word*/) HWY_ATTR {
                           return flips_by_table(fields, table, last, digits, worker.rng);
                         });
  }
}

/// Sites are known ahead, so in a large graph their cache misses can overlap.
template <int Lanes>
HWY_INLINE void prefetch(const Segment* segments, const std::uint64_t* spins,
                         std::span<const std::uint32_t> sites, std::size_t now) {
  constexpr std::size_t distance = 12;
  if (now + (2 * distance) >= sites.size()) return;
  hwy::Prefetch(&segments[sites[now + (2 * distance)]]);
  const Segment& soon = segments[sites[now + distance]];
  hwy::Prefetch(&segments[soon.next]);
  PLANTED_UNROLL
  for (const std::size_t position : soon.neighbors) {
    hwy::Prefetch(&spins[position * Lanes / word_bits]);
  }
}

template <int Lanes>
void update_lone(const SparseLayout& layout, std::span<const std::uint32_t> sites,
                 const SparsePass& pass, SparseWorker& worker) {
  constexpr std::size_t cached_segments = 16384;
  const bool is_large = layout.segments.size() > cached_segments;
  const Segment* const segments = layout.segments.data();
  const std::size_t first = layout.first_lone;
  std::uint64_t* const spins = pass.spins;
  const std::uint64_t active = pass.active >> (word_bits - Lanes);
  alignas(64) std::int64_t sums[Lanes] = {};
  std::uint64_t flip_count = 0;

  for (std::size_t now = 0; now < sites.size(); ++now) {
    if (is_large) prefetch<Lanes>(segments, spins, sites, now);
    const float* thresholds = worker.noise.take(Lanes);
    const Segment* segment = &segments[sites[now]];
    Fields<std::int32_t, Lanes> fields;
    fields.template start<word_bits>(&segment->bias);
    for (;; segment = &segments[segment->next]) {
      PLANTED_UNROLL
      for (int slot = 0; slot < Segment::slots; ++slot) {
        fields.template add<word_bits>(spins_at<Lanes>(spins, segment->neighbors[slot]),
                                       &segment->steps[slot]);
      }
      if (HWY_LIKELY(segment->next == 0)) break;
    }
    const std::size_t position = first + sites[now];
    const std::uint64_t own = spins_at<Lanes>(spins, position);
    fields.times_spins(own);
    const std::uint64_t flips = pass.target != nullptr
                                    ? own ^ spins_at<Lanes>(pass.target, position)
                                    : active & flips_by_noise(fields, pass, thresholds);
    fields.add_flipped(flips, sums);
    flip_count += hwy::PopCount(flips);
    set_spins_at<Lanes>(spins, position, own ^ flips);
  }
  for (int bit = 0; bit < Lanes; ++bit) worker.climbed[bit] += sums[bit];
  worker.flips += flip_count;
}

template <int Lanes>
constexpr SparseUpdates updates = {&update_chunk<Lanes>, &update_lone<Lanes>};

}  // namespace

std::optional<SparseUpdates> updates_for(int lanes) {
  if (lanes == 1) return updates<1>;
  if (lanes == 8) return updates<8>;
  if (lanes == 16) return updates<16>;
  return lanes == 32 ? updates<32> : updates<64>;
}
#endif

}  // namespace planted::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace planted::kernels {

HWY_EXPORT(updates_for);

std::optional<SparseUpdates> sparse_updates(int lanes) {
  return HWY_DYNAMIC_DISPATCH(updates_for)(lanes);
}

}  // namespace planted::kernels
#endif
