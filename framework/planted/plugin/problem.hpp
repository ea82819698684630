#pragma once

#include <vector>

#include "planted/graph/factor_graph.hpp"

namespace planted {

/// Which end of the observed matrix's spectrum carries the signal.
enum class SpectrumEnd : std::uint8_t { Largest, Smallest };

/// All that a method may know: the posterior and the data, never the model's name or the truth.
struct Problem {
  FactorGraph graph;

  /// For spectral methods; null if the data are not a matrix.
  Matrix observed;
  SpectrumEnd informative_end = SpectrumEnd::Largest;

  /// Each state's numeric value, as (−1, +1) for spins; empty if states are mere labels.
  std::vector<double> values;

  /// The relabellings that no data can tell apart. Unless it is None, samples are aligned before
  /// they are averaged, and marginals are given up to this group.
  Symmetry symmetry = Symmetry::None;

  /// Revealed labels set `symmetry` to None, but groups without a revealed member can still trade
  /// names. These are their states, if there are at least two.
  std::vector<State> interchangeable;

  /// ln P(data | parameters) = log_z + log_normalizer, up to terms free of the parameters.
  double log_normalizer = 0;

  /// Set if this is knowingly not the exact posterior of the model's generator.
  bool approximate = false;
};

inline std::vector<double> spin_values() { return {-1, 1}; }

/// The group that scores and diagnostics must be blind to: the declared one, or else the graph's.
inline Symmetry effective_symmetry(const Problem& problem) {
  return problem.symmetry != Symmetry::None ? problem.symmetry : problem.graph.structure().symmetry;
}

}  // namespace planted
