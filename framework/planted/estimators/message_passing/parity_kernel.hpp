#pragma once

// The vector loops of belief propagation on parities and clauses. Every message is a log odds of 0
// against 1, from a term to a member. Terms are updated one after another, so each sees the latest.

#include <cstddef>
#include <cstdint>
#include <span>

#include "planted/graph/types.hpp"

namespace planted::message_passing {

inline constexpr std::size_t parity_lanes = 16;

/// Cavities are cut off at these log odds, whose probabilities a float holds with room to spare.
inline constexpr float max_parity_log_odds = 60;

/// Groups of `parity_lanes` terms of one kind and size. Member k of a lane is at slot 16 k + lane.
struct ParityGroups {
  std::span<const std::uint32_t> sizes;  ///< by group
  std::size_t of_parities = 0;           ///< the groups before those of clauses
  const Variable* members = nullptr;     ///< by slot
  float* messages = nullptr;  ///< by slot; a clause's has the sign of its literal, even at zero
  /// By term: 1 / (1 + e^penalty), and negative for an odd parity.
  const float* noise = nullptr;
};

/// Cavities come from `totals`, each variable's log odds, which then take the changes. With
/// `from` given, the cavities come from there instead.
void update_parities(const ParityGroups& groups, double* totals, float damping,
                     const double* from = nullptr);

/// Brings the chances of state 1 up to date. Returns the sum of their squared changes.
double update_chances(std::span<const double> totals, float* chances);

/// One code, with a syndrome of its own in each lane.
struct SyndromeLanes {
  std::span<const std::uint32_t> starts;  ///< of each check's members
  const Variable* members = nullptr;
  const float* signs = nullptr;  ///< by check and lane: −0 if it is odd, and otherwise +0
  float* messages = nullptr;     ///< by member and lane
  float* totals = nullptr;       ///< by variable and lane
  const float* kept = nullptr;   ///< by lane: 0 where the messages are another syndrome's, or 1
};

/// One iteration. Returns a bit for each lane whose likeliest flips then fail some check.
std::uint32_t update_syndromes(const SyndromeLanes& lanes);

}  // namespace planted::message_passing
