#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <tuple>
#include <utility>

#include "samplers/kernels/parities/parity_layout.hpp"
#include "samplers/kernels/spins/flip_table.hpp"
#include "samplers/kernels/spins/noise.hpp"

namespace planted::kernels {

/// One batch of chains. A word has a bit for each chain. A clause counts its true literals in
/// binary digits, and fails if they are even and no higher digit is set.
template <class Word>
struct ParityChains {
  const std::uint32_t* first = nullptr;  ///< these five are ParityLayout's
  const std::uint32_t* around = nullptr;
  const Membership* memberships = nullptr;
  std::span<const float> penalties;
  std::uint32_t strong_terms = 0;
  std::span<Word> failed;  ///< by term; of a clause, whether its count is even
  Word* digits = nullptr;  ///< by term, `high_digits` each
  std::size_t high_digits = 0;
  Word* states = nullptr;        ///< by position
  const float* betas = nullptr;  ///< by chain
  Word live = 0;                 ///< the chains that exist
  float tie = 0;

  [[nodiscard]] float penalty(std::size_t term) const {
    return penalties[std::min(term, penalties.size() - 1)];
  }

  /// The chains in which several literals of a term are true.
  [[nodiscard]] Word several_true(std::size_t term) const {
    Word any = 0;
    for (std::size_t d = 0; d < high_digits; ++d) any |= digits[(term * high_digits) + d];
    return any;
  }

  [[nodiscard]] Word in_clause(std::size_t slot) const {
    return -(static_cast<Word>(memberships[slot]) & 1);
  }

  /// The chains in which a slot's literal is true, or its member of a parity is 1.
  [[nodiscard]] Word truth(std::size_t slot, Word state) const {
    return state ^ -(static_cast<Word>(memberships[slot]) >> 1);
  }

  /// The chains in which a flip of the slot's variable breaks or mends its term.
  [[nodiscard]] Word decisive(std::size_t slot, Word state) const {
    const Word alone = ~several_true(around[slot]) & (failed[around[slot]] ^ truth(slot, state));
    return alone | ~in_clause(slot);
  }

  /// Takes a flip of the slot's variable, whose truth was `before`, into its term.
  void flip(std::size_t slot, Word before, Word flipped) const {
    const std::size_t term = around[slot];
    Word carry = flipped & in_clause(slot) & ~(failed[term] ^ before);
    failed[term] ^= flipped;
    for (Word& digit : std::span(digits + (term * high_digits), high_digits))
      carry &= std::exchange(digit, digit ^ carry) ^ before;
  }
};

/// The vector loops for one size of word.
template <class Word>
struct ParityUpdates {
  using Positions = std::span<const Variable>;

  /// Updates these positions in turn, and returns the number of flips.
  std::uint64_t (*update)(ParityChains<Word>, Positions, Noise&);

  /// Writes, for each bit of a word, the sum of the penalties of the terms that fail.
  void (*sum_penalties)(const ParityChains<Word>&, double* sums);

  // Equal weak parities are counted in bytes. These are null unless vectors hold a word of those.

  /// Updates at one β. The table has the chance of a flip by how many more parities it makes fail,
  /// and no variable may have more than `byte_reach` parities.
  std::uint64_t (*update_by_table)(const ParityChains<Word>&, Positions, const FlipTable&,
                                   VectorRngState& digits, Rng&) = nullptr;

  /// Writes, for each bit of a word, the number of parities that fail.
  void (*count_failures)(std::span<const Word> failed, double* counts) = nullptr;
};

std::tuple<ParityUpdates<std::uint16_t>, ParityUpdates<std::uint64_t>> parity_updates();

}  // namespace planted::kernels
