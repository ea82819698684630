#pragma once

#include <span>
#include <vector>

#include "planted/graph/factor_graph.hpp"
#include "planted/plugin/result.hpp"

namespace planted::testing {

/// A small graph's whole distribution by brute force. It shares no code with any method.
class Enumeration {
 public:
  explicit Enumeration(const FactorGraph& graph, double beta = 1);

  [[nodiscard]] std::size_t index(std::span<const State> state) const;
  [[nodiscard]] Labels state(std::size_t index) const;

  std::vector<double> energies;       ///< by index
  std::vector<double> probabilities;  ///< by index
  double log_z = 0;
  double mean_energy = 0;
  Marginals marginals;
  std::vector<double> edge_agreement;  ///< in the order of for_each_edge

 private:
  FactorGraph graph_;
};

/// The p-value of Pearson's test that `counts` are independent draws from `probabilities`. Rare
/// cells are pooled, and a single impossible draw gives 0.
double goodness_of_fit(std::span<const double> counts, std::span<const double> probabilities);

/// Statistical tests fail below this p-value, or beyond this many standard errors. Among a
/// thousand of them, a correct program fails one for about one seed in a thousand.
inline constexpr double significance = 1e-6;
inline constexpr double allowed_errors = 5;

}  // namespace planted::testing
