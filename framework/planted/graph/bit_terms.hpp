#pragma once

// The edges and factors on bits as parities and clauses, for the vector kernels.

#include <algorithm>
#include <array>
#include <cmath>

#include "planted/graph/factor_graph.hpp"

namespace planted {

/// A parity or a clause, whose log weight is `held`, less `penalty` where it fails.
struct BitTerm {
  std::span<const Variable> scope;
  double held = 0;
  double penalty = 0;
  bool odd = false;                       ///< of a parity: an odd number of ones satisfies it
  const std::uint8_t* negated = nullptr;  ///< of a clause: 1 for each member that 0 satisfies

  static BitTerm parity(std::span<const Variable> scope, double even, double odd) {
    return {scope, std::max(even, odd), std::abs(even - odd), even < odd};
  }
  [[nodiscard]] bool is_clause() const { return negated != nullptr; }
};

/// Calls visit(term) for each edge and each factor. Returns whether all were parities or clauses.
template <class Visit>
bool for_each_bit_term(const FactorGraph& graph, Visit visit) {
  bool all = true;
  graph.for_each_edge([&](const Edge& edge) {
    const std::array scope{edge.from, edge.to};
    const std::array entries{edge.log_weight(0, 0), edge.log_weight(0, 1), edge.log_weight(1, 0),
                             edge.log_weight(1, 1)};
    if (entries[0] == entries[3] && entries[1] == entries[2])
      return visit(BitTerm::parity(scope, entries[0], entries[1]));
    const auto [least, most] = std::ranges::minmax_element(entries);
    all &= std::ranges::count(entries, *most) == 3;
    const auto failing = least - entries.begin();
    const std::array<std::uint8_t, 2> negated{failing / 2 == 1, failing % 2 == 1};
    visit(BitTerm{scope, *most, *most - *least, false, negated.data()});
  });
  graph.factors().for_each([&](const Factor& factor) {
    const std::vector<double>& entries = factor.form->entries;
    if (factor.form->kind == FactorForm::Kind::Parity)
      return visit(BitTerm::parity(factor.scope, entries[0], entries[1]));
    all &= factor.form->kind == FactorForm::Kind::Clause && entries[0] < entries[1];
    visit(BitTerm{factor.scope, entries[1], entries[1] - entries[0], false, factor.negated});
  });
  return all;
}

/// Calls visit(term) for each field, as a parity of one variable, unless it is even or pins that.
template <class Visit>
void for_each_soft_field(const FactorGraph& graph, Visit visit) {
  for (Variable i = 0; graph.structure().has_fields && i < graph.size(); ++i) {
    const BitTerm term = BitTerm::parity({&i, 1}, graph.field(i, 0), graph.field(i, 1));
    if (term.penalty > 0 && term.penalty < infinity) visit(term);
  }
}

/// Whether the graph is sparse and has no other terms than those, and accepts(term) for each.
template <class Accepts>
bool has_only_bit_terms(const FactorGraph& graph, Accepts accepts) {
  if (!graph.structure().binary || graph.structure().dense || graph.all_pairs()) return false;
  bool accepted = true;
  const auto test = [&](const BitTerm& term) { accepted &= accepts(term); };
  for_each_soft_field(graph, test);
  return for_each_bit_term(graph, test) && accepted;
}

}  // namespace planted
