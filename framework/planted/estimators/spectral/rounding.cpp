#include "planted/estimators/spectral/rounding.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "planted/estimators/message_passing/node_terms.hpp"
#include "planted/inference/relabeling.hpp"

namespace planted::spectral {
namespace {

bool is_mirrored(std::span<const double> values) {
  return std::equal(values.begin(), values.end(), values.rbegin(),
                    [](double a, double b) { return a == -b; });
}

std::vector<double> average_prior(const FactorGraph& graph) {
  std::vector<double> prior(graph.max_states(), 1e-9);
  std::vector<double> own(prior.size());
  for (Variable i = 0; i < graph.size(); ++i) {
    for (int a = 0; a < graph.max_states(); ++a) own[a] = graph.field(i, a);
    message_passing::softmax(own);
    for (std::size_t a = 0; a < prior.size(); ++a) prior[a] += own[a] / graph.size();
  }
  return prior;
}

/// entry = gain × value + noise of this variance, for entries whose mean square is 1.
struct Channel {
  std::span<const double> values;
  std::span<const double> log_prior;
  double gain = 1;
  double variance = 0.5;
  double log_likelihood = 0;

  /// Each state's probability given the entry. Returns the entry's log density.
  double posterior(double entry, std::span<double> out) const {
    for (std::size_t a = 0; a < values.size(); ++a) {
      const double noise = entry - (gain * values[a]);
      out[a] = log_prior[a] - (noise * noise / (2 * variance));
    }
    return message_passing::softmax(out) - (std::log(variance) / 2);
  }

  /// By expectation maximisation.
  void fit(std::span<const double> entries) {
    std::vector<double> weights(values.size());
    for (int iteration = 0; iteration < 50; ++iteration) {
      double cross = 0;
      double squares = 1e-300;
      log_likelihood = 0;
      for (const double entry : entries) {
        log_likelihood += posterior(entry, weights);
        for (std::size_t a = 0; a < values.size(); ++a) {
          cross += weights[a] * values[a] * entry;
          squares += weights[a] * values[a] * values[a];
        }
      }
      const double previous = gain;
      gain = cross / squares;
      variance = std::max(1e-6, 1 - (gain * cross / static_cast<double>(entries.size())));
      if (iteration > 2 && std::abs(gain - previous) <= 1e-4 * std::abs(gain)) return;
    }
  }
};

Labels round_by_channel(const Problem& problem, std::span<const double> vector) {
  std::vector<double> entries(vector.begin(), vector.end());
  for (double& entry : entries) entry *= std::sqrt(entries.size());
  std::vector<double> log_prior = average_prior(problem.graph);
  double mean_square = 0;
  for (std::size_t a = 0; a < log_prior.size(); ++a) {
    mean_square += log_prior[a] * problem.values[a] * problem.values[a];
    log_prior[a] = std::log(log_prior[a]);
  }
  Channel channel{problem.values, log_prior, std::sqrt(0.5 / mean_square)};
  Channel reversed{problem.values, log_prior, -channel.gain};
  channel.fit(entries);
  if (!is_mirrored(problem.values)) {
    reversed.fit(entries);
    if (reversed.log_likelihood > channel.log_likelihood) channel = reversed;
  }
  Labels labels;
  std::vector<double> weights(log_prior.size());
  for (const double entry : entries) {
    channel.posterior(entry, weights);
    labels.push_back(std::max_element(weights.begin(), weights.end()) - weights.begin());
  }
  return labels;
}

}  // namespace

Labels round_to_values(const Problem& problem, std::span<const double> vector, Rng& rng) {
  if (problem.values.size() != 2 || !is_mirrored(problem.values)) {
    return round_by_channel(problem, vector);
  }
  constexpr double rounding_error = 1e-14;
  Labels labels(vector.size());
  for (std::size_t i = 0; i < labels.size(); ++i) {
    labels[i] = std::abs(vector[i]) > rounding_error ? vector[i] > 0 : rng.coin();
  }
  return labels;
}

void orient_by_fields(const Problem& problem, Labels& labels) {
  const FactorGraph& graph = problem.graph;
  if (!graph.structure().has_fields) return;
  const int states = graph.max_states();
  if (problem.intact_symmetry() == Symmetry::None && is_mirrored(problem.values)) {
    constexpr double pin_weight = 1e6;
    std::vector<double> gain(static_cast<std::size_t>(states) * states);
    for (Variable i = 0; i < graph.size(); ++i) {
      for (int b = 0; b < states; ++b) {
        gain[(labels[i] * states) + b] += std::max(graph.field(i, b), -pin_weight);
      }
    }
    Relabeling names;
    best_relabeling(problem.values.empty() ? Symmetry::Permutation : Symmetry::Flip, states, gain,
                    names);
    for (State& label : labels) label = names[label];
  }
  for (Variable i = 0; i < graph.size(); ++i) {
    if (graph.field(i, labels[i]) != forbidden) continue;
    for (int b = 0; b < states; ++b) {
      if (graph.field(i, b) > graph.field(i, labels[i])) labels[i] = b;
    }
  }
}

}  // namespace planted::spectral
