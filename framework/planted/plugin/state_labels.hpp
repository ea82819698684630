#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <vector>

#include "planted/plugin/problem.hpp"

namespace planted {

/// How users see each state: as its value if all values are whole, like −1 and +1, and otherwise
/// as its number from 0.
inline std::vector<std::int64_t> state_labels(const Problem& problem) {
  const auto whole = [](double value) { return value == std::round(value); };
  if (!problem.values.empty() && std::ranges::all_of(problem.values, whole)) {
    return {problem.values.begin(), problem.values.end()};
  }
  std::vector<std::int64_t> labels(problem.graph.max_states());
  std::iota(labels.begin(), labels.end(), 0);
  return labels;
}

}  // namespace planted
