#pragma once

// std::from_chars with short cuts for the numbers that fill large edge lists.

#include <array>
#include <bit>
#include <charconv>
#include <cstdint>
#include <cstring>

namespace planted {

/// Reads one to seven digits as one word, without a branch per digit, and returns what follows
/// them. Null for any other number of digits, or near the end of the text.
inline const char* parse_word(const char* at, const char* end, std::uint32_t& value) {
  constexpr std::uint64_t bytes = 0x0101010101010101;
  if (std::endian::native != std::endian::little || end - at < 8) return nullptr;
  std::uint64_t word = 0;
  std::memcpy(&word, at, sizeof word);
  word ^= '0' * bytes;
  const int length = std::countr_zero((word | (word + (6 * bytes))) & (0xf0 * bytes)) / 8;
  if (length == 0 || length == 8) return nullptr;
  word <<= 64 - (8 * length);
  word = ((word * 10) + (word >> 8)) & 0x00ff00ff00ff00ff;
  word = ((word * 100) + (word >> 16)) & 0x0000ffff0000ffff;
  value = static_cast<std::uint32_t>((word * 10000) + (word >> 32));
  return at + length;
}

/// Reads digits and returns what follows them, or null.
inline const char* parse_digits(const char* at, const char* end, std::uint32_t& value) {
  if (const char* next = parse_word(at, end, value)) return next;
  const auto [next, error] = std::from_chars(at, end, value);
  return error == std::errc() ? next : nullptr;
}

/// The same for a number with an optional sign. It is finite, and rounded as from_chars rounds.
inline const char* parse_decimal(const char* at, const char* end, double& value) {
  static constexpr std::array powers = {1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7};
  if (at == end) return nullptr;
  // Arithmetic on the sign, which no branch predictor could guess.
  const int negative = *at == '-';
  at += negative | int{*at == '+'};
  std::uint32_t whole = 0;
  const char* next = parse_digits(at, end, whole);
  if (next == nullptr || next == end) return nullptr;

  double size = whole;
  if (*next == '.' || *next >= 'A') {
    // Up to 15 digits make an exact numerator, so the one division rounds correctly.
    std::uint32_t fraction = 0;
    const char* last =
        *next == '.' && next - at <= 8 ? parse_word(next + 1, end, fraction) : nullptr;
    if (last != nullptr && *last < 'A') {
      const double power = powers[last - next - 1];
      size = ((size * power) + fraction) / power;
      next = last;
    } else {
      const auto parsed = std::from_chars(at, end, size);
      next = parsed.ec == std::errc() ? parsed.ptr : nullptr;
    }
  }
  value = (1 - (2 * negative)) * size;
  return next;
}

}  // namespace planted
