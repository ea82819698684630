#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "tests/support/fixtures.hpp"

namespace planted::testing {

using Entries = std::vector<SymmetricMatrix::Entry>;

/// A small graph as plain data, so that it can be repeated or stored densely.
struct Motif {
  std::string name;
  std::size_t n;
  Entries couplings;
  double beta;
  std::vector<double> fields;
  std::vector<Pin> pins;

  /// Spin k of each copy comes before spin k + 1 of any, so that couplings reach across blocks.
  [[nodiscard]] FactorGraph graph(bool dense = false, Variable copies = 1) const {
    Entries entries;
    std::vector<double> all_fields;
    std::vector<Pin> all_pins;
    for (const double field : fields) all_fields.insert(all_fields.end(), copies, field);
    for (Variable copy = 0; copy < copies; ++copy) {
      for (const auto& [i, j, value] : couplings) {
        entries.push_back({(i * copies) + copy, (j * copies) + copy, value});
      }
      for (const auto& [i, state] : pins) all_pins.push_back({(i * copies) + copy, state});
    }
    const Matrix sparse = matrix(n * copies, entries);
    const auto fill = [&](Variable i, std::span<float> row) {
      for (Variable k = 0; k < row.size(); ++k) row[k] = static_cast<float>((*sparse)(i, i + k));
    };
    const Matrix stored = dense ? SymmetricMatrix::dense(n * copies, fill) : sparse;
    const FactorGraph whole = spin_graph(stored, beta, all_fields);
    return pins.empty() ? whole : whole.pinned(all_pins);
  }
};

inline const Entries frustrated = {{0, 1, 1}, {1, 2, 1},  {0, 2, -1},
                                   {2, 3, 1}, {3, 4, -1}, {0, 4, 1}};
inline const Motif signs_only{"±J and a free spin", 6, frustrated, 0.4};
inline const Motif revealed{"pinned", 5, frustrated, 0.4, {}, {{1, 0}, {3, 1}}};
inline const Motif real_valued{
    "real", 4, {{0, 1, 0.73}, {1, 2, -0.41}, {0, 2, 0.29}, {2, 3, 0.9}}, 0.7, {0.3, 0, -0.55, 0.1}};
inline const Motif whole_numbers{
    "long table", 4, {{0, 1, 1}, {1, 2, 37}, {0, 2, -21}, {2, 3, 60}}, 0.01, {5, 0, -9, 18}};
inline const Motif beyond_bytes{"wide", 4, {{0, 1, 1}, {1, 2, 90}, {0, 2, -70}, {2, 3, 60}}, 0.006};
inline const Motif pair{"pair", 2, {{0, 1, 1}}, 0.3, {1, 0}};
inline const std::vector<Motif> motifs = {signs_only, revealed, real_valued, whole_numbers,
                                          beyond_bytes};

/// Degrees fall off as a power law; the couplings are ±1, or Gaussian with fields.
inline FactorGraph heavy_tailed(Variable n, bool real, Rng& rng) {
  Entries entries;
  std::vector<double> fields;
  for (Variable i = 1; i < n; ++i) {
    const auto j = static_cast<Variable>(i * std::pow(rng.uniform(), 4));
    entries.push_back({i, j, real ? rng.normal() : 1.0});
    entries.push_back({i, rng.below(i), real ? rng.normal() : -1.0});
  }
  while (real && fields.size() < n) fields.push_back(rng.normal());
  return spin_graph(matrix(n, entries), 0.37, fields);
}

/// Posteriors whose truth is all up.
inline FactorGraph noisy_edges(Rng& rng) {
  constexpr Variable n = 3000;
  constexpr double rho = 0.1;
  Entries entries;
  while (entries.size() < 2 * n) {
    const Variable i = rng.below(n);
    entries.push_back({i, (i + 1 + rng.below(n - 1)) % n, rng.chance(rho) ? -1.0 : 1.0});
  }
  return spin_graph(matrix(n, entries), std::log((1 - rho) / rho) / 2);
}

inline FactorGraph cards(Rng& rng) {
  constexpr double n = 300;
  constexpr double delta = 0.4;
  const auto fill = [&](Variable i, std::span<float> row) {
    rng.split(i).fill_normal(row, std::sqrt(delta));
    for (float& entry : row) entry += static_cast<float>(1 / std::sqrt(n));
  };
  return spin_graph(SymmetricMatrix::dense(n, fill), 1 / (delta * std::sqrt(n)));
}

}  // namespace planted::testing
