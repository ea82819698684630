#include "tests/support/kernel_checks.hpp"

#include <hwy/targets.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "planted/graph/energy.hpp"
#include "tests/support/enumeration.hpp"

namespace planted::testing {
namespace {

constexpr int burn_in_gaps = 5;

Labels random_state(const FactorGraph& graph, Rng& rng) {
  Labels state(graph.size());
  for (Variable i = 0; i < graph.size(); ++i) {
    do {
      state[i] = static_cast<State>(rng.below(graph.states(i)));
    } while (graph.field(i, state[i]) == forbidden);
  }
  return state;
}

struct Batch {
  std::unique_ptr<Sampler> sampler;
  int first = 0;
  int chains = 0;
};

std::vector<Batch> start(const FactorGraph& graph, const Kernel& kernel, const Trial& trial) {
  Rng starts(trial.seed, Stream::Start);
  std::vector<Batch> batches;
  for (int first = 0; first < trial.chains; first += kernel.batch_size()) {
    const int chains = std::min(kernel.batch_size(), trial.chains - first);
    auto sampler = kernel.start(chains, Rng(trial.seed, Stream::Chains).split(first));
    for (int chain = 0; chain < chains; ++chain) {
      sampler->set_state(chain, random_state(graph, starts));
      if (trial.betas.empty()) continue;
      sampler->set_beta(chain, trial.betas[(first + chain) % trial.betas.size()]);
    }
    batches.push_back({std::move(sampler), first, chains});
  }
  return batches;
}

/// The smallest p-value, corrected for the number of tests.
double combined(const std::vector<double>& p_values) {
  return *std::min_element(p_values.begin(), p_values.end()) * static_cast<double>(p_values.size());
}

}  // namespace

void for_each_instruction_set(const std::function<void()>& check) {
  struct Restore {
    ~Restore() { hwy::SetSupportedTargetsForTest(0); }
  } const restore;
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    check();
  }
}

void for_each_sample(
    const FactorGraph& graph, const Kernel& kernel, const Trial& trial,
    const std::function<void(const std::vector<Labels>&, const std::vector<double>&)>& visit) {
  const std::vector<Batch> batches = start(graph, kernel, trial);
  const std::uint64_t gap = graph.size() * trial.gap;
  for (const Batch& batch : batches) batch.sampler->advance(gap * burn_in_gaps);

  Rng lengths(trial.seed, Stream::Method);
  std::vector<Labels> states(trial.chains, Labels(graph.size()));
  std::vector<double> energies(trial.chains);
  for (std::size_t taken = 0; taken < trial.samples; taken += trial.chains) {
    for (const Batch& batch : batches) {
      // Random-site Metropolis can have period 2, which a fixed gap would fall in step with.
      batch.sampler->advance(gap + (kernel.single_steps() && lengths.coin() ? 1 : 0));
      const StateBlock block = batch.sampler->states();
      for (int chain = 0; chain < batch.chains; ++chain) {
        block.read(chain, states[batch.first + chain]);
      }
      batch.sampler->energies(std::span(energies).subspan(batch.first, batch.chains));
    }
    visit(states, energies);
  }
}

double distribution_p_value(const FactorGraph& graph, const Kernel& kernel, const Trial& trial) {
  std::vector<Enumeration> exact;
  if (trial.betas.empty()) exact.emplace_back(graph);
  for (const double beta : trial.betas) exact.emplace_back(graph, beta);
  while (exact.size() > static_cast<std::size_t>(trial.chains)) exact.pop_back();

  std::vector counts(exact.size(), std::vector<double>(exact[0].probabilities.size()));
  for_each_sample(graph, kernel, trial, [&](const auto& states, const auto& /*energies*/) {
    for (std::size_t chain = 0; chain < states.size(); ++chain) {
      ++counts[chain % exact.size()][exact[0].index(states[chain])];
    }
  });

  std::vector<double> p_values(exact.size());
  for (std::size_t k = 0; k < exact.size(); ++k) {
    p_values[k] = goodness_of_fit(counts[k], exact[k].probabilities);
  }
  return combined(p_values);
}

double independence_p_value(const FactorGraph& graph, const Kernel& kernel, const Trial& trial) {
  const Enumeration exact(graph);
  const std::size_t size = exact.probabilities.size();
  std::vector<double> product;
  for (const double first : exact.probabilities) {
    for (const double second : exact.probabilities) product.push_back(first * second);
  }

  const std::size_t distances = std::bit_width(static_cast<unsigned>(trial.chains - 1));
  std::vector counts(distances, std::vector<double>(size * size));
  for_each_sample(graph, kernel, trial, [&](const auto& states, const auto& /*energies*/) {
    for (std::size_t k = 0; k < distances; ++k) {
      for (std::size_t chain = 0; chain < states.size(); ++chain) {
        const std::size_t partner = chain ^ (std::size_t{1} << k);
        if (partner < chain || partner >= states.size()) continue;
        ++counts[k][(exact.index(states[chain]) * size) + exact.index(states[partner])];
      }
    }
  });

  std::vector<double> p_values(distances);
  for (std::size_t k = 0; k < distances; ++k) p_values[k] = goodness_of_fit(counts[k], product);
  return combined(p_values);
}

double worst_energy_error(const FactorGraph& graph, const Kernel& kernel, const Trial& trial) {
  double worst = 0;
  for_each_sample(graph, kernel, trial, [&](const auto& states, const auto& energies) {
    for (std::size_t chain = 0; chain < states.size(); ++chain) {
      const double exact = energy(graph, states[chain]);
      if (exact == energies[chain]) continue;
      const double error = std::abs(energies[chain] - exact) / std::max(1.0, std::abs(exact));
      worst = std::max(worst, std::isnan(error) ? infinity : error);
    }
  });
  return worst;
}

}  // namespace planted::testing
