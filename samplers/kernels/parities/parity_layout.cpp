#include "samplers/kernels/parities/parity_layout.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "planted/graph/bit_terms.hpp"

namespace planted::kernels {
namespace {

bool is_pinned(const FactorGraph& graph, Variable i) {
  return std::isinf(graph.field(i, 0) - graph.field(i, 1));
}

template <class Visit>
void for_each_term_and_field(const FactorGraph& graph, Visit visit) {
  for_each_bit_term(graph, visit);
  for_each_soft_field(graph, visit);
}

}  // namespace

bool ParityLayout::fits(const FactorGraph& graph) {
  double strong = 0;
  return has_only_bit_terms(graph, [&](const BitTerm& term) {
    const double penalty = term.penalty;
    if (penalty <= strongest_summed) return true;
    if (strong == 0) strong = penalty;
    // Up to 2^24 a float holds a whole penalty, and with it the energy, exactly.
    return penalty == strong && (penalty < 0x1p24 || std::isinf(penalty));
  });
}

ParityLayout::ParityLayout(const FactorGraph& graph)
    : order(graph.size()), least_energy(-graph.constant()) {
  std::vector<std::uint32_t> place(graph.size());  // first the degrees
  std::size_t terms = 0;
  for_each_term_and_field(graph, [&](const BitTerm& term) {
    for (const Variable i : term.scope) ++place[i];
    shared_penalty = terms++ == 0 || term.penalty == shared_penalty ? term.penalty : 0;
    strong_terms += term.penalty > strongest_summed;
    if (term.is_clause())
      high_digits = std::max<std::size_t>(high_digits, std::bit_width(term.scope.size()) - 1);
    least_energy -= term.held;
  });
  // Runs of equal degree make the loops over a variable's terms predictable.
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](Variable i) { return place[i]; });
  for (const Variable i : order) {
    most_terms = static_cast<int>(place[i]);
    first.push_back(first.back() + std::exchange(place[i], first.back()));
    if (graph.structure().hard_fields) pinned.push_back(is_pinned(graph, i));
    if (is_pinned(graph, i)) least_energy -= std::max(graph.field(i, 0), graph.field(i, 1));
  }

  around.resize(first.back());
  if (strong_terms > 0 || high_digits > 0) memberships.resize(around.size());
  const auto add = [&](const BitTerm& term) {
    for (std::size_t k = 0; k < term.scope.size(); ++k) {
      const std::uint32_t slot = place[term.scope[k]]++;
      around[slot] = fails_at_zero.size();
      if (term.is_clause())
        memberships[slot] = term.negated[k] != 0 ? Membership::NegatedLiteral : Membership::Literal;
    }
    fails_at_zero.push_back(term.odd || term.is_clause());
    if (shared_penalty == 0 || penalties.empty()) penalties.push_back(term.penalty);
  };
  penalties.reserve(shared_penalty > 0 ? 1 : terms);
  for (const bool strong : {true, false}) {
    if (strong && strong_terms == 0) continue;
    for_each_term_and_field(graph, [&](const BitTerm& term) {
      if ((term.penalty > strongest_summed) == strong) add(term);
    });
  }
}

}  // namespace planted::kernels
