#include "planted/inference/bit_sums.hpp"

#include <algorithm>
#include <array>
#include <bit>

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

// `size` is small enough that no byte of `partial` overflows.
HWY_INLINE void add_differences(const std::uint8_t* bits, const std::uint8_t* expected,
                                const std::uint8_t* weights, std::size_t plane, std::size_t size,
                                std::uint8_t* partial) {
  const Bytes d;
  for (std::size_t lane = 0; lane < bit_chunk; lane += hn::Lanes(d)) {
    for (std::size_t bit = 0; bit < 8; bit += 2) {
      auto low = hn::Zero(d);
      auto high = hn::Zero(d);
      const auto low_bit = hn::Set(d, static_cast<std::uint8_t>(1U << bit));
      const auto high_bit = hn::Add(low_bit, low_bit);
      for (std::size_t k = lane; k < size; k += bit_chunk) {
        const auto differs = hn::Xor(hn::LoadU(d, bits + k), hn::LoadU(d, expected + k));
        const std::uint8_t* weight = weights + (bit * plane) + k;
        low =
            hn::IfThenElse(hn::TestBit(differs, low_bit), hn::Add(low, hn::LoadU(d, weight)), low);
        high = hn::IfThenElse(hn::TestBit(differs, high_bit),
                              hn::Add(high, hn::LoadU(d, weight + plane)), high);
      }
      hn::StoreU(low, d, partial + (bit * bit_chunk) + lane);
      hn::StoreU(high, d, partial + ((bit + 1) * bit_chunk) + lane);
    }
  }
}

}  // namespace

void weighted_differences(std::span<const std::uint8_t> bits, const std::uint8_t* expected,
                          const std::uint8_t* weights, std::size_t plane, std::uint32_t* sums) {
  constexpr std::size_t run = 255 / max_bit_weight * bit_chunk;
  std::array<std::uint8_t, 8 * bit_chunk> partial;
  in_chunks(bits, [&](const std::uint8_t* data, std::size_t offset, std::size_t size) HWY_ATTR {
    for (std::size_t k = 0; k < size; k += run) {
      add_differences(data + k, expected + offset + k, weights + offset + k, plane,
                      std::min(run, size - k), partial.data());
      for (std::size_t cell = 0; cell < partial.size(); ++cell) sums[cell] += partial[cell];
    }
  });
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

}  // namespace planted::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace planted {

HWY_EXPORT(weighted_differences);
HWY_EXPORT(set_bits);

void add_weighted_differences(std::span<const std::uint8_t> bits, const std::uint8_t* expected,
                              const std::uint8_t* weights, std::size_t plane, std::uint32_t* sums) {
  HWY_DYNAMIC_DISPATCH(weighted_differences)(bits, expected, weights, plane, sums);
}

void add_set_bits(std::span<const std::uint8_t> bits, std::uint64_t flip, std::uint64_t mask,
                  std::size_t plane, std::uint8_t* counters) {
  HWY_DYNAMIC_DISPATCH(set_bits)(bits, flip, mask, plane, counters);
}

}  // namespace planted
#endif
