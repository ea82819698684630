#pragma once

#include <vector>

#include "planted/graph/factor_graph.hpp"

namespace planted::kernels {

/// How a variable takes part in a term.
enum class Membership : std::uint8_t { Parity = 0, Literal = 1, NegatedLiteral = 3 };

/// The parities and clauses of a graph, a field being a parity of one variable. The strong terms
/// come first. They are counted apart, since the others would drown in their rounding errors.
struct ParityLayout {
  /// A float's rounding of a sum of such penalties changes a probability by less than 10^−4.
  static constexpr double strongest_summed = 200;

  /// Whether the graph has only such terms, of which the strong ones share one penalty.
  static bool fits(const FactorGraph& graph);

  explicit ParityLayout(const FactorGraph& graph);

  [[nodiscard]] bool has_only_weak_parities() const { return memberships.empty(); }

  std::vector<Variable> order;
  std::vector<bool> pinned;             ///< by position; empty if none is
  std::vector<std::uint32_t> first{0};  ///< by position: where its terms start in `around`
  std::vector<std::uint32_t> around;
  std::vector<Membership> memberships;  ///< beside `around`; empty if all are weak parities
  std::vector<bool> fails_at_zero;      ///< by term: while no literal holds, and no bit is 1
  std::vector<float> penalties;         ///< by term, or a single one that all share
  double shared_penalty = 0;            ///< that of every term, if they are equal
  std::uint32_t strong_terms = 0;
  std::size_t high_digits = 0;  ///< of the longest clause's length, beyond the lowest
  int most_terms = 0;           ///< of one variable
  double least_energy = 0;      ///< if no term failed
};

}  // namespace planted::kernels
