#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "planted/core/random.hpp"
#include "planted/graph/builder.hpp"

namespace planted::testing {

inline std::vector<Variable> random_scope(std::size_t n, std::size_t size, Rng& rng) {
  std::vector<Variable> scope;
  while (scope.size() < size) {
    const auto i = static_cast<Variable>(rng.below(n));
    if (std::ranges::count(scope, i) == 0) scope.push_back(i);
  }
  return scope;
}

/// Adds a table, a parity or a clause on bits. A hard one allows the state of all zeros.
inline void add_any_factor(GraphBuilder& builder, const std::vector<Variable>& scope, bool hard,
                           Rng& rng) {
  const auto kind = rng.below(3);
  if (kind == 0) {
    std::vector<double> entries(std::size_t{1} << scope.size());
    for (std::size_t e = 0; e < entries.size(); ++e)
      entries[e] = hard && e > 0 && rng.chance(0.4) ? forbidden : rng.uniform() - 0.5;
    builder.add_factor(scope, entries);
  } else if (kind == 1) {
    builder.add_parity(scope, !hard && rng.coin(), hard ? infinity : 0.7 * rng.uniform());
  } else {
    std::vector<Literal> literals;
    literals.reserve(scope.size());
    for (const Variable i : scope)
      literals.push_back({i, static_cast<State>(!literals.empty() && rng.coin())});
    builder.add_clause(literals, hard ? infinity : 2 * rng.uniform());
  }
}

inline GraphBuilder bits_in_fields(std::size_t n, Rng& rng) {
  GraphBuilder builder(n, 2);
  for (Variable i = 0; i < n; ++i) builder.add_field(i, std::array{0.0, (2 * rng.uniform()) - 1});
  return builder;
}

/// Bits in random fields, with factors of every kind on two to four of them.
inline FactorGraph mixed_factors(std::size_t n, int count, double hard_share, Rng& rng) {
  GraphBuilder builder = bits_in_fields(n, rng);
  for (int k = 0; k < count; ++k) {
    const std::vector<Variable> scope = random_scope(n, k == 0 ? 3 : 2 + rng.below(3), rng);
    add_any_factor(builder, scope, rng.chance(hard_share), rng);
  }
  return builder.build();
}

/// The same with parities alone, of weights up to `strongest`. Hard ones are even.
inline FactorGraph mixed_parities(std::size_t n, int count, double strongest, double hard_share,
                                  Rng& rng) {
  GraphBuilder builder = bits_in_fields(n, rng);
  for (int k = 0; k < count; ++k) {
    const std::vector<Variable> scope = random_scope(n, k == 0 ? 3 : 2 + rng.below(4), rng);
    const bool hard = rng.chance(hard_share);
    builder.add_parity(scope, !hard && rng.coin(), hard ? infinity : strongest * rng.uniform());
  }
  return builder.add_constant(1.5).build();
}

/// Clauses of two to `longest` literals and a few parities, in fields. A share of the clauses have
/// the penalty `strong`, and all of those allow the state of all zeros.
inline FactorGraph mixed_clauses(std::size_t n, int count, std::size_t longest, double share,
                                 double strong, Rng& rng) {
  GraphBuilder builder = bits_in_fields(n, rng);
  for (int k = 0; k < count; ++k) {
    std::vector<Literal> literals;
    for (const Variable i : random_scope(n, k == 0 ? longest : 2 + rng.below(longest - 1), rng))
      literals.push_back({i, static_cast<State>(!literals.empty() && rng.coin())});
    builder.add_clause(literals, rng.chance(share) ? strong : 2 * rng.uniform());
    if (k % 4 == 0) builder.add_parity(random_scope(n, 3, rng), rng.coin(), 0.5 * rng.uniform());
  }
  return builder.add_constant(1.5).build();
}

}  // namespace planted::testing
