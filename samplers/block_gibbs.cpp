// Heat-bath sweeps, each followed by an exact draw of every tight block given its surroundings.

#include <cmath>
#include <map>

#include "planted/estimators/exact/exact_kernel.hpp"
#include "planted/inference/chain_runner.hpp"
#include "planted/inference/simple_kernel.hpp"
#include "planted/inference/tight_blocks.hpp"
#include "planted/plugin/plugin.hpp"
#include "samplers/kernels/local_kernel.hpp"

namespace planted::block_gibbs {
namespace {

/// Planning a block's sum takes about as long as this many of its table entries.
constexpr double planning_cost = 2e4;
/// And the plan takes the memory of this many.
constexpr double plan_entries = 1e3;
/// A chain keeps the sums for the surroundings that it has met, up to this many entries.
constexpr double most_kept_entries = 4e6;
/// This is well above what a tight block costs, whatever order its surroundings lead to.
constexpr double most_sum_entries = 0x1p24;

struct SampledBlock : TightBlock {
  std::vector<Variable> surroundings;
};
using Blocks = std::vector<SampledBlock>;

/// Independent draws of one block in one state of its surroundings.
struct BlockDraws {
  BlockDraws(const FactorGraph& block, exact::EliminationPlan planned, Rng rng)
      : plan(std::move(planned)),
        elimination(plan.reduction.graph(), plan.tree, plan.storage, exact::Task::Sum, monitor) {
    if (elimination.log_z() == forbidden) return;
    kernel = exact::exact_kernel(block, plan, elimination);
    sampler = kernel->start(1, rng);
  }

  Monitor monitor;
  exact::EliminationPlan plan;
  exact::Elimination elimination;
  std::unique_ptr<Kernel> kernel;
  std::unique_ptr<Sampler> sampler;  ///< null if the surroundings allow no state
};

class BlockChain final : public Sampler {
 public:
  BlockChain(const FactorGraph& graph, const Blocks& blocks, const Kernel& local, Rng rng)
      : graph_(graph),
        blocks_(blocks),
        local_(local.start(1, rng.split(0))),
        rng_(rng),
        state_(graph.size()) {}

  void set_state(int chain, std::span<const State> state) override {
    local_->set_state(chain, state);
  }
  StateBlock states() override { return local_->states(); }
  void energies(std::span<double> out) override { local_->energies(out); }

  void advance(std::uint64_t updates) override {
    for (std::uint64_t done = 0; done < updates; done += graph_.size()) {
      local_->advance(graph_.size());
      local_->states().read(0, state_);
      for (const SampledBlock& block : blocks_) redraw(block);
      local_->set_state(0, state_);
    }
  }

 private:
  void redraw(const SampledBlock& block) {
    Labels around;
    for (const Variable i : block.surroundings) around.push_back(state_[i]);
    if (kept_entries_ > most_kept_entries) {
      kept_.clear();
      kept_entries_ = 0;
    }
    const auto [place, fresh] = kept_.try_emplace({&block, std::move(around)});
    if (fresh) place->second = sum(block);
    if (!place->second || !place->second->sampler) return;
    Sampler& draws = *place->second->sampler;
    draws.advance(1);
    const StateBlock drawn = draws.states();
    for (std::size_t k = 0; k < block.variables.size(); ++k)
      state_[block.variables[k]] = drawn.at(k, 0);
  }

  /// Sums a block. The result is null if surroundings that break hard constraints leave it no
  /// state.
  std::unique_ptr<BlockDraws> sum(const SampledBlock& block) {
    kept_entries_ += block.cost + plan_entries;
    try {
      const Problem given{conditional(graph_, block.variables, state_, {}).build()};
      auto plan = exact::make_plan(given, {}, most_sum_entries);
      auto* const fits = std::get_if<exact::EliminationPlan>(&plan);
      if (fits == nullptr) return nullptr;
      fits->storage = exact::Storage::with_tables(fits->tree);
      return std::make_unique<BlockDraws>(given.graph, std::move(*fits), rng_.split(++sums_));
    } catch (const InputError&) {
      return nullptr;
    }
  }

  const FactorGraph& graph_;
  const Blocks& blocks_;
  std::unique_ptr<Sampler> local_;
  Rng rng_;
  Labels state_;
  std::map<std::pair<const SampledBlock*, Labels>, std::unique_ptr<BlockDraws>> kept_;
  double kept_entries_ = 0;
  std::uint64_t sums_ = 0;
};

/// The cost of a sweep in vector updates, of which handing over a state takes dozens a variable.
double sweep_cost(const FactorGraph& graph, const Blocks& blocks) {
  double cost = 30.0 * graph.size();
  for (const SampledBlock& block : blocks) {
    const double surroundings = std::pow(graph.max_states(), block.surroundings.size());
    const double sum = block.cost + planning_cost;
    const bool all_kept =
        surroundings * (block.cost + plan_entries) * blocks.size() < most_kept_entries;
    cost += all_kept ? 100.0 * block.variables.size() : sum;
  }
  return cost;
}

std::unique_ptr<Kernel> block_kernel(const Problem& problem, const Run& run) {
  const FactorGraph& graph = problem.graph;
  const auto blocks = std::static_pointer_cast<const Blocks>(run.plan);
  const std::shared_ptr<Kernel> local = kernels::local_kernel(graph, {});
  const double cost = sweep_cost(graph, *blocks) / graph.size();
  return simple_kernel({.name = "blocks and " + local->name(), .update_cost = cost},
                       [=](int /*chains*/, Rng rng) {
                         return std::make_unique<BlockChain>(graph, *blocks, *local, rng);
                       });
}

Assessment find_blocks(const Problem& problem, const Run& run) {
  const auto blocks = std::make_shared<Blocks>();
  for (TightBlock& tight : tight_blocks(problem.graph, run)) {
    SampledBlock& block = blocks->emplace_back(SampledBlock{std::move(tight)});
    for (const Variable i : block.variables) {
      problem.graph.for_each_neighbor(i, [&](const Edge& edge) {
        if (!std::ranges::binary_search(block.variables, edge.to))
          block.surroundings.push_back(edge.to);
      });
    }
  }
  if (blocks->empty()) return {"the graph has no small, tightly bound blocks; use heat-bath"};
  constexpr double first_sweeps = 400;
  return {.cost = first_sweeps * chain_count(run) * sweep_cost(problem.graph, *blocks),
          .plan = blocks};
}

}  // namespace
}  // namespace planted::block_gibbs

PLANTED_PLUGIN(registry) {
  using namespace planted;

  registry.add(
      Method{.name = "block-gibbs",
             .summary = "heat-bath, with exact draws of small groups of tightly bound variables",
             .kind = Method::Kind::Sampler,
             .refusal = kernels::refuse_infinite_couplings,
             .run = sample_with(block_gibbs::block_kernel),
             .terms = {Term::Field, Term::Pair},
             .capability = Capability::BlockMoves,
             .assess = block_gibbs::find_blocks});
}
