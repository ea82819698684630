#include "planted/inference/bit_sums.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <mutex>

#include "planted/core/parallel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "planted/inference/bit_sums.cpp"
#include <hwy/foreach_target.h>  // must come before highway.h

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace planted::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Bytes = hn::CappedTag<std::uint8_t, bit_chunk>;
using Chunk = std::array<std::uint8_t, bit_chunk>;

// Calls work(data, offset, size) on the whole chunks, then on a zero-padded copy of the rest.
template <class Work>
HWY_INLINE void in_chunks(std::span<const std::uint8_t> bits, Work work) {
  const std::size_t whole = bits.size() / bit_chunk * bit_chunk;
  work(bits.data(), 0, whole);
  if (whole == bits.size()) return;
  Chunk rest{};
  std::ranges::copy(bits.subspan(whole), rest.begin());
  work(rest.data(), whole, bit_chunk);
}

// For each bit of a byte, and each byte of a chunk.
using Partial = std::array<std::uint16_t, 8 * bit_chunk>;

// `size` is small enough that no byte overflows.
HWY_INLINE void add_differences(const std::uint8_t* bits, const std::uint8_t* expected,
                                const std::uint8_t* weights, std::size_t plane, std::size_t size,
                                Partial& partial) {
  const Bytes d;
  std::array<std::uint8_t, 8 * bit_chunk> bytes;
  for (std::size_t lane = 0; lane < bit_chunk; lane += hn::Lanes(d)) {
    hn::Vec<Bytes> sums[8];
    for (auto& sum : sums) sum = hn::Zero(d);
    for (std::size_t k = lane; k < size; k += bit_chunk) {
      const auto differs = hn::Xor(hn::LoadU(d, bits + k), hn::LoadU(d, expected + k));
      for (std::size_t bit = 0; bit < 8; ++bit) {
        const auto is_set = hn::TestBit(differs, hn::Set(d, static_cast<std::uint8_t>(1U << bit)));
        const auto weight = hn::LoadU(d, weights + (bit * plane) + k);
        sums[bit] = hn::Add(sums[bit], hn::IfThenElseZero(is_set, weight));
      }
    }
    for (std::size_t bit = 0; bit < 8; ++bit) {
      hn::StoreU(sums[bit], d, &bytes[(bit * bit_chunk) + lane]);
    }
  }
  for (std::size_t cell = 0; cell < bytes.size(); ++cell) partial[cell] += bytes[cell];
}

}  // namespace

// `bits` is at most a piece long, so that 16 bits hold each bit's sum.
BitSums weighted_differences(std::span<const std::uint8_t> bits, const std::uint8_t* expected,
                             const std::uint8_t* weights, std::size_t plane) {
  constexpr std::size_t run = 255 / max_bit_weight * bit_chunk;
  Partial partial{};
  in_chunks(bits, [&](const std::uint8_t* data, std::size_t offset, std::size_t size) HWY_ATTR {
    for (std::size_t k = 0; k < size; k += run) {
      add_differences(data + k, expected + offset + k, weights + offset + k, plane,
                      std::min(run, size - k), partial);
    }
  });
  const hn::CappedTag<std::uint16_t, 8> d;
  BitSums sums;
  for (std::size_t bit = 0; bit < 8; ++bit) {
    std::array<std::uint16_t, 8> by_byte;
    for (std::size_t byte = 0; byte < 8; byte += hn::Lanes(d)) {
      auto sum = hn::Zero(d);
      for (std::size_t k = byte; k < bit_chunk; k += 8) {
        sum = hn::Add(sum, hn::LoadU(d, &partial[(bit * bit_chunk) + k]));
      }
      hn::StoreU(sum, d, &by_byte[byte]);
    }
    for (std::size_t byte = 0; byte < 8; ++byte) sums[(8 * byte) + bit] = by_byte[byte];
  }
  return sums;
}

void set_bits(std::span<const std::uint8_t> bits, std::uint64_t flip, std::uint64_t mask,
              std::size_t plane, std::uint8_t* counters) {
  const Bytes d;
  const auto repeated = [](std::uint64_t w) {
    return std::bit_cast<Chunk>(std::array{w, w, w, w, w, w, w, w});
  };
  const Chunk flips = repeated(flip);
  const Chunk masks = repeated(mask);
  in_chunks(bits, [&](const std::uint8_t* data, std::size_t offset, std::size_t size) HWY_ATTR {
    for (std::size_t k = 0; k < size; k += hn::Lanes(d)) {
      const auto set = hn::And(hn::Xor(hn::LoadU(d, data + k), hn::LoadU(d, &flips[k % 8])),
                               hn::LoadU(d, &masks[k % 8]));
      std::uint8_t* counter = counters + offset + k;
      if (plane == 0) {
        hn::StoreU(hn::Add(hn::LoadU(d, counter), hn::PopulationCount(set)), d, counter);
        continue;
      }
      for (std::size_t bit = 0; bit < 8; ++bit, counter += plane) {
        const auto is_set = hn::TestBit(set, hn::Set(d, static_cast<std::uint8_t>(1U << bit)));
        hn::StoreU(hn::Sub(hn::LoadU(d, counter), hn::VecFromMask(d, is_set)), d, counter);
      }
    }
  });
}

void equal_bits(std::span<const std::uint8_t> bytes, const std::uint8_t* pattern,
                std::uint8_t* bits) {
  const Bytes d;
  in_chunks(bytes, [&](const std::uint8_t* data, std::size_t offset, std::size_t size) HWY_ATTR {
    for (std::size_t k = 0; k < size; k += hn::Lanes(d)) {
      const auto equal = hn::Eq(hn::LoadU(d, data + k), hn::LoadU(d, pattern + (k % bit_chunk)));
      std::uint8_t* byte = bits + ((offset + k) / 8);
      if constexpr (hn::MaxLanes(d) >= 8) {
        hn::StoreMaskBits(d, equal, byte);
      } else {
        *byte = (k % 8 == 0 ? 0 : *byte) | (hn::CountTrue(d, equal) << (k % 8));
      }
    }
  });
}

}  // namespace planted::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace planted {

HWY_EXPORT(weighted_differences);
HWY_EXPORT(set_bits);
HWY_EXPORT(equal_bits);

void pack_equal(std::span<const std::uint8_t> bytes, const std::uint8_t* pattern,
                std::uint8_t* bits) {
  HWY_DYNAMIC_DISPATCH(equal_bits)(bytes, pattern, bits);
}

// Larger blocks are cut into pieces of this many bytes, which threads can share.
constexpr std::size_t piece = 16384;
static_assert(piece / 8 * max_bit_weight <= UINT16_MAX);

BitSums sum_weighted_differences(std::span<const std::uint8_t> bits, const std::uint8_t* expected,
                                 const std::uint8_t* weights, std::size_t plane) {
  const auto of_piece = [&](std::size_t begin, std::size_t end) {
    return HWY_DYNAMIC_DISPATCH(weighted_differences)(bits.subspan(begin, end - begin),
                                                      expected + begin, weights + begin, plane);
  };
  if (bits.size() <= piece) return of_piece(0, bits.size());
  BitSums total{};
  std::mutex adding;
  parallel_ranges(bits.size(), piece, [&](std::size_t begin, std::size_t end) {
    const BitSums sums = of_piece(begin, end);
    const std::lock_guard lock(adding);
    for (std::size_t bit = 0; bit < total.size(); ++bit) total[bit] += sums[bit];
  });
  return total;
}

void add_set_bits(std::span<const std::uint8_t> bits, std::uint64_t flip, std::uint64_t mask,
                  std::size_t plane, std::uint8_t* counters) {
  const auto add_piece = [&](std::size_t begin, std::size_t end) {
    HWY_DYNAMIC_DISPATCH(set_bits)(bits.subspan(begin, end - begin), flip, mask, plane,
                                   counters + begin);
  };
  constexpr std::size_t worth_sharing = 8 * piece;  // this loop is that much quicker
  if (bits.size() <= worth_sharing) return add_piece(0, bits.size());
  parallel_ranges(bits.size(), worth_sharing, add_piece);
}

}  // namespace planted
#endif
