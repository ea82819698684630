#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "samplers/kernels/spins/sparse_layout.hpp"

namespace planted::kernels {

/// The probability of an uphill flip in a sweep, for each |local field| that fits in a byte. Its
/// first two base-256 digits settle all but one comparison in 65536; the remainder settles that.
struct FlipTable {
  /// A flip costs gain × |local field|. Fills the entries up to `reach`.
  void fill(Rule flip_rule, double gain, int reach);

  /// Digits less 128, since bytes compare as signed numbers.
  alignas(16) std::array<std::int8_t, byte_reach + 1> first_digit{};
  alignas(16) std::array<std::int8_t, byte_reach + 1> second_digit{};
  std::array<double, byte_reach + 1> remainder{};
  int last = 0;  ///< from this entry on, the digits do not change
  Rule rule = Rule::HeatBath;
};

/// A FlipTable for heat-bath chains at different temperatures: each bit of a word has its own
/// digits. A loop selects among all rows, so this pays only where local fields are small.
class LaneTable {
 public:
  static constexpr int largest_reach = 15;
  /// A sweep of about so many words saves what it costs to rewrite the rows.
  static constexpr std::size_t fewest_words = 64;
  static constexpr Rule rule = Rule::HeatBath;

  /// Local fields are at most `reach`.
  LaneTable(int lanes, int reach) : lanes_(lanes), reach_(reach), known_(slots) { gains_.fill(-1); }

  void set_gain(int chain, double gain);
  [[nodiscard]] double remainder(int field, int bit) const;

  using Rows = std::array<std::array<std::int8_t, word_bits>, largest_reach + 1>;
  alignas(64) Rows first_digit{};
  alignas(64) Rows second_digit{};

 private:
  /// A ladder passes the same few gains from chain to chain, so their digits are kept, by a hash.
  static constexpr std::size_t slots = 256;
  struct Known {
    double gain = -1;
    std::array<std::int8_t, largest_reach + 1> first_digit{};
    std::array<std::int8_t, largest_reach + 1> second_digit{};
  };

  int lanes_;
  int reach_;
  std::array<double, word_bits> gains_{};  ///< by chain
  std::vector<Known> known_;
  FlipTable scratch_;
};

}  // namespace planted::kernels
