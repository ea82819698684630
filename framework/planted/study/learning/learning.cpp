#include "planted/study/learning.hpp"

#include <algorithm>
#include <cmath>

#include "planted/study/learning/likelihood.hpp"
#include "planted/study/learning/stochastic_em.hpp"

namespace planted {
namespace {

/// Pure noise seldom reaches this log likelihood ratio against itself.
constexpr double weak_evidence = 1.5;

/// With any more than this, a maximum may be a real signal that is too weak to be confirmed.
constexpr double negligible_gain = 0.3;

/// From this one on a signal is certain. It grows because a larger graph offers noise more chances.
double firm_evidence(std::size_t variables) {
  return std::max(3.0, 1 + (std::log(static_cast<double>(variables)) / 2));
}

/// With more variables and more pairs than these, a parameter that the data leave in doubt is one
/// under which all labels are.
constexpr std::size_t few_variables = 100;
constexpr std::size_t few_pairs = 500;
constexpr int plausible_values = 12;

double first_guess(const Parameter& row) {
  if (row.fallback) return std::get<double>(*row.fallback);
  const auto [low, high] = row.range;
  return std::isfinite(high - low) ? low + ((high - low) / 4) : std::clamp(0.0, low + 1, high - 1);
}

/// Also sets each to its first guess.
std::vector<Unknown> find_unknowns(const Model& model, const Observation& data,
                                   Parameters& parameters) {
  const Parameters known = parameters;
  std::vector<Unknown> unknowns;
  std::optional<Parameters> guessed;
  for (const Parameter& row : model.parameters) {
    if (row.role != Parameter::Role::Learnable || known.has(row.name) ||
        known.has(row.learned_with))
      continue;
    if (row.kind != Parameter::Kind::Real) {
      throw InputError("only real numbers can be learned; give {}=…", row.name);
    }
    if (!guessed) guessed = model.guess ? model.guess(data) : Parameters();
    const bool has_unit = guessed->has(row.name) && std::isnormal(guessed->real(row.name));
    unknowns.push_back({row.name, {row.range, has_unit ? std::abs(guessed->real(row.name)) : 1}});
    parameters.set(row.name, has_unit ? guessed->real(row.name) : first_guess(row));
  }
  return unknowns;
}

/// The likelihood as one parameter moves.
auto along(Likelihood& likelihood, const std::string& name, Parameters parameters) {
  return [&, parameters](double value) mutable {
    parameters.set(name, value);
    LikelihoodPoint point = likelihood(parameters);
    point.value = value;
    return point;
  };
}

/// Maximises over one parameter at a time, until that gains nothing. Returns the points of the
/// last search, which varied the last parameter.
std::vector<LikelihoodPoint> ascend(Likelihood& likelihood, std::span<const Unknown> unknowns,
                                    std::size_t pairs, Parameters& parameters) {
  // Single-precision messages leave an error in log_z that grows with the graph.
  const double tolerance = 0.02 + (2e-8 * static_cast<double>(pairs));
  std::vector<LikelihoodPoint> tried;
  double reached = forbidden;
  for (int round = 0; round < (unknowns.size() > 1 ? 10 : 1); ++round) {
    for (const auto& [name, axis] : unknowns) {
      tried = maximize_likelihood(axis, along(likelihood, name, parameters),
                                  {.start = parameters.real(name),
                                   .tolerance = tolerance,
                                   .thorough = pairs <= small_graph});
      parameters.set(name, tried.front().value);
    }
    if (tried.front().log_likelihood <= reached + (5 * tolerance)) break;
    reached = tried.front().log_likelihood;
  }
  return tried;
}

/// Without a signal, the maximum is a bump of noise at the threshold, where inference on a large
/// graph is at its slowest. This is a value that fits as well, from the middle of the quiet ones.
double quiet_value(std::vector<LikelihoodPoint> tried) {
  const LikelihoodPoint best = tried.front();
  std::erase_if(tried, [&](const LikelihoodPoint& point) {
    return !point.uninformative || point.log_likelihood < best.log_likelihood - negligible_gain;
  });
  if (tried.empty()) return best.value;
  const auto [low, high] = std::ranges::minmax(tried, {}, &LikelihoodPoint::value);
  const double middle = (low.value + high.value) / 2;
  const auto distance = [&](const LikelihoodPoint& point) {
    return std::abs(point.value - middle);
  };
  return std::ranges::min(tried, {}, distance).value;
}

void fit(Likelihood& likelihood, std::span<const Unknown> unknowns, const Observation& data,
         Parameters& parameters, Learned& learned) {
  const std::size_t pairs = data.matrix->pairs();
  const std::vector<LikelihoodPoint> tried = ascend(likelihood, unknowns, pairs, parameters);
  const LikelihoodPoint& best = tried.front();
  const std::string& name = unknowns.back().name;
  if (best.log_likelihood == forbidden) {
    if (!likelihood.first_error().empty()) throw InputError("{}", likelihood.first_error());
    throw InputError("no value of {0} gives the data a finite likelihood; give {0}=…", name);
  }

  const std::optional<double> noise = likelihood.without_signal(parameters);
  const double evidence = best.log_likelihood - noise.value_or(forbidden);
  if (best.uninformative || evidence < weak_evidence) {
    learned.notes.emplace_back(
        "no detectable signal: pure noise explains the data about as well as any labels do, so "
        "the labels may be no better than guesses");
    if (pairs > small_graph) parameters.set(name, quiet_value(tried));
  } else if (evidence < firm_evidence(data.size())) {
    learned.notes.push_back(fmt::format(
        "weak signal: labels explain the data {:.0f} times better than pure noise does, which can "
        "also happen by chance",
        std::exp(evidence)));
  }
}

void find_plausible(Likelihood& likelihood, const Unknown& unknown, Parameters parameters,
                    Learned& learned) {
  const auto& [name, axis] = unknown;
  const std::vector<double> values = posterior_quantiles(axis, along(likelihood, name, parameters),
                                                         parameters.real(name), plausible_values);
  if (values.empty()) return;
  for (const double value : values) {
    parameters.set(name, value);
    learned.plausible.push_back(parameters);
  }
  learned.notes.push_back(fmt::format(
      "so few data leave {} in doubt, from about {:.2g} to {:.2g}; any marginals average over that",
      name, values.front(), values.back()));
}

}  // namespace

Learned learn(const Model& model, const Observation& data, const Parameters& known,
              const Posing& pose, const Run& run) {
  Parameters parameters = known;
  const std::vector<Unknown> unknowns = find_unknowns(model, data, parameters);
  if (unknowns.empty()) return {};
  Learned learned;
  Likelihood likelihood(pose, run);
  try {
    fit(likelihood, unknowns, data, parameters, learned);
    if (data.size() <= few_variables || data.matrix->pairs() <= few_pairs) {
      find_plausible(likelihood, unknowns.back(), parameters, learned);
    } else {
      correct_by_chains(pose, unknowns, likelihood.solve(pose(parameters)), run, parameters);
    }
  } catch (const Interrupted& stop) {
    if (!stop.out_of_time) throw;
    learned.cut_short = true;
    parameters = likelihood.best_parameters().value_or(parameters);
  }
  for (const Unknown& unknown : unknowns)
    learned.values.set(unknown.name, parameters.at(unknown.name));
  return learned;
}

}  // namespace planted
