#pragma once

#include <fmt/compile.h>

#include <array>
#include <string>
#include <string_view>
#include <type_traits>

#include "planted/io/files.hpp"

namespace planted {

/// Writes a long text in large pieces. Numbers take the shortest form that reads back exactly.
class TextWriter {
 public:
  explicit TextWriter(const Append& append) : append_(append) {}

  TextWriter& operator<<(std::string_view text) {
    pending_ += text;
    return *this;
  }

  TextWriter& operator<<(char letter) {
    pending_ += letter;
    if (pending_.size() > piece_bytes) finish();
    return *this;
  }

  template <class Number>
    requires std::is_arithmetic_v<Number>
  TextWriter& operator<<(Number value) {
    std::array<char, 32> digits{};
    const char* end = fmt::format_to(digits.data(), FMT_COMPILE("{}"), value);
    return *this << std::string_view(digits.data(), end);
  }

  /// Must be called last: a destructor could not report a full disk.
  void finish() {
    append_(pending_);
    pending_.clear();
  }

 private:
  static constexpr std::size_t piece_bytes = 1 << 16;

  const Append& append_;
  std::string pending_;
};

}  // namespace planted
