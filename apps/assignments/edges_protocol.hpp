#pragma once

// The runs that the noisy-edges answers have in common.

#include "apps/assignments/chains.hpp"

namespace planted::assignments {

/// The assignment's PCA takes the highest eigenvalue, whatever ρ is.
inline constexpr const char* literal_pca = "pca:which=largest";

inline Assignments chain_settings(Sheet& sheet, const std::optional<std::string>& chains = {}) {
  return {{"chains", chains ? *chains : sheet.typed("chains")},
          {"burn-in", sheet.typed("burn-in")},
          {"sweeps", sheet.typed("sweeps")}};
}

/// The number of nodes that carry a unit vector: 1/Σ v⁴, which is n if all have an equal share.
inline double carrying_nodes(const std::vector<double>& vector) {
  double fourth_powers = 0;
  for (const double entry : vector) fourth_powers += entry * entry * entry * entry;
  return 1 / fourth_powers;
}

}  // namespace planted::assignments
