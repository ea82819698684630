#include "planted/plugin/draw.hpp"

#include <cmath>

#include "planted/core/error.hpp"

namespace planted {
namespace {

// Drawing a billion labels takes seconds, and would delay the refusal of what follows.
Labels room_for_labels(std::size_t n) {
  constexpr double least_per_variable = 100;
  require_memory(least_per_variable * n, fmt::format("the smallest instance of {} variables", n));
  return Labels(n);
}

}  // namespace

Labels draw_labels(std::size_t n, int states, Rng& rng) {
  Labels labels = room_for_labels(n);
  for (State& label : labels) label = static_cast<State>(rng.below(states));
  return labels;
}

Labels draw_labels(std::size_t n, std::span<const double> probabilities, Rng& rng) {
  Labels labels = room_for_labels(n);
  for (State& label : labels) label = static_cast<State>(rng.choose(probabilities));
  return labels;
}

Matrix draw_sparse(std::size_t n, double probability, Rng& rng,
                   const std::function<double(Variable, Variable)>& value) {
  if (!(probability >= 0 && probability <= 1)) {
    throw InputError("an edge cannot have the probability {}", probability);
  }
  const double expected = probability * n * (n - 1.0) / 2;
  require_memory((40 * expected) + (8.0 * n),
                 fmt::format("a graph of {} nodes and about {:.3g} edges", n, expected));
  Buffer<SymmetricMatrix::Entry> entries;
  entries.reserve(static_cast<std::size_t>(expected + (6 * std::sqrt(expected))));

  // The gaps between visited pairs are geometric, so the others cost nothing.
  const double log_miss = std::log1p(-probability);
  double column = 0;
  for (Variable i = 0; probability > 0 && i + 1 < n;) {
    column += 1 + std::floor(std::log(1 - rng.uniform()) / log_miss);
    while (column >= n && i + 1 < n) column -= n - 1 - ++i;
    if (i + 1 == n) break;
    const auto j = static_cast<Variable>(column);
    if (const double entry = value(i, j); entry != 0) entries.push_back({i, j, entry});
  }
  return SymmetricMatrix::sparse(n, entries);
}

Matrix draw_spiked(std::span<const State> labels, std::span<const double> values, double variance,
                   bool diagonal, Rng& rng) {
  const std::size_t n = labels.size();
  const Rng rows = rng.split(rng());
  return SymmetricMatrix::dense(n, [&](Variable i, std::span<float> row) {
    rows.split(i).fill_normal(row, std::sqrt(variance));
    const double own = values[labels[i]] / std::sqrt(n);
    for (std::size_t k = 0; k < row.size(); ++k) {
      row[k] += static_cast<float>(own * values[labels[i + k]]);
    }
    if (!diagonal) row[0] = 0;
  });
}

}  // namespace planted
