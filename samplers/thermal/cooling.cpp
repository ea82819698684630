#include "samplers/thermal/cooling.hpp"

#include <algorithm>

#include "planted/core/parallel.hpp"
#include "planted/inference/chain_runner.hpp"
#include "samplers/kernels/local_kernel.hpp"
#include "samplers/thermal/schedule.hpp"

namespace planted::thermal {
namespace {

/// What a default run may spend, in neighbours and states visited by a batch: a few seconds.
constexpr double work_budget = 1.5e9;
constexpr double fewest_sweeps = 1000;
constexpr double sweeps_per_variable = 50;

/// The temperature changes, and the energies are looked at, between stages.
constexpr std::uint64_t fewest_stages = 100;
constexpr std::uint64_t most_stages = 4000;
constexpr std::uint64_t sweeps_per_stage = 8;

struct Plan {
  std::unique_ptr<Kernel> kernel;
  int chains = 0;
  std::uint64_t sweeps = 0;

  [[nodiscard]] std::size_t batches() const { return ceil_div(chains, kernel->batch_size()); }
};

Plan make_plan(const FactorGraph& graph, const Options& options) {
  const auto n = static_cast<double>(graph.size());
  const double work = ((2 * n) + static_cast<double>(graph.edge_count())) * graph.max_states();
  const double affordable = options.effort * work_budget / work;
  const auto kernel_for = [&](int chains) {
    return kernels::local_kernel(graph, {.rule = kernels::Rule::Metropolis,
                                         .order = kernels::Order::Sweep,
                                         .chains = chains,
                                         .varying_beta = true});
  };
  // On a large graph all chains end at nearly the same energy, and only slower cooling helps.
  const bool restarts_pay = affordable >= 4 * fewest_sweeps;
  Plan plan{.chains = options.chains.value_or(restarts_pay ? Kernel::max_batch : 1)};
  plan.kernel = kernel_for(plan.chains);
  if (!options.chains && plan.batches() > default_chains) plan.chains = default_chains;

  double sweeps =
      std::min(affordable / static_cast<double>(plan.batches()), sweeps_per_variable * n);
  sweeps = std::max(sweeps, fewest_sweeps);
  if (options.max_updates) {
    sweeps = std::clamp(static_cast<double>(*options.max_updates) / (n * plan.chains), 1.0, sweeps);
  }
  plan.sweeps = options.steps ? ceil_div(*options.steps, graph.size())
                              : options.sweeps.value_or(static_cast<std::uint64_t>(sweeps));
  return plan;
}

/// Chains that advance together, and the best state that they have met.
class Batch {
 public:
  Batch(const FactorGraph& graph, const Plan& plan, const Options& options, std::size_t index)
      : options_(options),
        first_chain_(static_cast<int>(index) * plan.kernel->batch_size()),
        chains_(std::min(plan.kernel->batch_size(), plan.chains - first_chain_)),
        sampler_(plan.kernel->start(chains_, Rng(options.seed, Stream::Chains).split(index))),
        energies_(chains_),
        best_state_(graph.size()) {
    for (int chain = 0; chain < chains_; ++chain) {
      sampler_->set_state(chain, start_state(graph, options, first_chain_ + chain));
    }
    look();
  }

  void advance_to(std::uint64_t sweeps, double beta) {
    for (int chain = 0; chain < chains_; ++chain) sampler_->set_beta(chain, beta);
    for (; sweeps_ < sweeps; ++sweeps_) {
      options_.monitor.throw_if_stopped();
      sampler_->advance(best_state_.size());
    }
    look();
  }

  [[nodiscard]] double best_energy() const { return best_energy_; }
  [[nodiscard]] const Labels& best_state() const { return best_state_; }
  [[nodiscard]] std::uint64_t updates() const { return sweeps_ * best_state_.size() * chains_; }

 private:
  void look() {
    sampler_->energies(energies_);
    const auto lowest = std::ranges::min_element(energies_);
    if (*lowest < best_energy_) {
      best_energy_ = *lowest;
      sampler_->states().read(static_cast<int>(lowest - energies_.begin()), best_state_);
    }
    for (Observer* observer : options_.observers) {
      observer->observe({.first_chain = first_chain_,
                         .updates = sweeps_ * best_state_.size(),
                         .states = sampler_->states(),
                         .energies = energies_});
    }
  }

  const Options& options_;
  int first_chain_;
  int chains_;
  std::unique_ptr<Sampler> sampler_;
  std::vector<double> energies_;
  std::uint64_t sweeps_ = 0;
  double best_energy_ = infinity;
  Labels best_state_;
};

}  // namespace

Cooled cool(const FactorGraph& graph, const FactorGraph& softened, const Options& options) {
  const Stiffness stiffness = find_stiffness(graph);
  const bool same = softened.couplings() == graph.couplings();
  const Schedule schedule(stiffness, same ? stiffness : find_stiffness(softened));
  const Plan plan = make_plan(softened, options);
  require_memory(2.0 * plan.chains * static_cast<double>(graph.size() * sizeof(State)),
                 fmt::format("annealing {} chains", plan.chains));
  const std::uint64_t stages =
      std::min(plan.sweeps, std::clamp(plan.sweeps / sweeps_per_stage, fewest_stages, most_stages));
  for (Observer* observer : options.observers) observer->begin(plan.chains, stages + 1);

  Cooled cooled{.chains = plan.chains, .sweeps = plan.sweeps, .kernel = plan.kernel->name()};
  std::vector<std::optional<Batch>> batches(plan.batches());
  parallel_for(batches.size(), [&](std::size_t k) { batches[k].emplace(graph, plan, options, k); });
  try {
    parallel_for(batches.size(), [&](std::size_t k) {
      for (std::uint64_t stage = 1; stage <= stages; ++stage) {
        const double fraction = static_cast<double>(stage) / static_cast<double>(stages);
        const auto sweeps = static_cast<std::uint64_t>(__uint128_t{plan.sweeps} * stage / stages);
        batches[k]->advance_to(sweeps, schedule.beta(fraction));
        if (k == 0) options.monitor.report("annealing", fraction);
      }
    });
  } catch (const Interrupted&) {
    if (!options.partial_on_stop) throw;
    cooled.interrupted = true;
  }
  for (const auto& batch : batches) cooled.updates += batch->updates();
  cooled.state = (*std::ranges::min_element(batches, {}, [](const auto& batch) {
                   return batch->best_energy();
                 }))->best_state();
  return cooled;
}

}  // namespace planted::thermal
