// Tries methods from the surest to the most general, and keeps the first answer it can trust.

#include <algorithm>

#include "planted/estimators/exact/solve.hpp"
#include "planted/inference/chain_runner.hpp"
#include "planted/inference/scores.hpp"
#include "planted/plugin/plugin.hpp"
#include "samplers/selection/trust.hpp"

namespace planted::selection {
namespace {

/// In table entries, of which a second covers some 10^8. Under a declared symmetry even exact
/// marginals come from samples, so they are worth less of a wait.
constexpr double exact_budget = 1e9;
constexpr double exact_budget_if_aligned = 0x1p27;
constexpr double exact_memory = 3e9;

/// On fewer variables message passing is visibly off, and sampling is quick.
constexpr std::size_t fewest_for_bp = 1000;
constexpr std::size_t fewest_for_amp = 500;

/// On more, no ladder of temperatures makes a round trip in reasonable time.
constexpr std::size_t most_for_tempering = 10'000;

/// A fixed point whose log_z is lower by this much carries no weight that matters.
constexpr double decisive_log_z = 10;

bool asks_for_chains(const Options& options) {
  return options.chains || options.sweeps || options.steps || options.burn_in ||
         options.burn_in_steps;
}

bool is_final(const Result& result) { return result.converged || result.interrupted; }

class Selection {
 public:
  Selection(const Problem& problem, const Options& options)
      : problem_(problem), graph_(problem.graph), options_(options) {}

  Result run() {
    std::optional<Result> result;
    if (graph_.structure().infinite_couplings) {
      because("the couplings are infinite");
      result = call("exact");
    } else if (asks_for_chains(options_)) {
      because("chain settings were given");
    } else {
      result = solve_exactly();
      if (!result) result = pass_messages();
    }
    if (!result) result = sample();
    result->details.insert(result->details.begin(), {{"chosen", chosen_}, {"reason", reason_}});
    return std::move(*result);
  }

 private:
  void because(std::string_view why) {
    reason_ += (reason_.empty() ? "" : "; ") + std::string(why);
  }

  [[nodiscard]] Options options_for(const std::string& name, Options options) const {
    options.method = Parameters::parse(options_.registry->method(name).options, {}, name);
    return options;
  }

  [[nodiscard]] bool accepts(const std::string& name) const {
    return !options_.registry->method(name).refuses(problem_, options_for(name, options_));
  }

  Result call(const std::string& name) { return call(name, options_); }

  Result call(const std::string& name, const Options& options) {
    chosen_ = name;
    return options_.registry->method(name).run(problem_, options_for(name, options));
  }

  std::optional<Result> solve_exactly() {
    const double budget =
        problem_.symmetry == Symmetry::None ? exact_budget : exact_budget_if_aligned;
    Options unobserved = options_;
    unobserved.observers.clear();
    const auto planned = exact::make_plan(problem_, unobserved, budget);
    const auto* plan = std::get_if<exact::Plan>(&planned);
    if (plan == nullptr || plan->storage.bytes() > exact_memory) {
      because("too wide for exact");
      return std::nullopt;
    }
    chosen_ = "exact";
    because(fmt::format("a junction tree of width {} is cheap", plan->tree.width()));
    return exact::solve(problem_, unobserved, *plan);
  }

  [[nodiscard]] std::string message_passer() const { return accepts("amp") ? "amp" : "bp"; }

  std::optional<Result> pass_messages() {
    const std::string name = message_passer();
    if (const Refusal why = against_structure(name)) {
      because(*why);
      return std::nullopt;
    }
    Result result = call(name);
    if (const Refusal why = against_fixed_point(name, result)) {
      because(*why);
      return std::nullopt;
    }
    because(name == "amp" ? "the couplings are many and weak, and amp converged"
                          : "the graph is tree-like, and bp converged");
    return result;
  }

  [[nodiscard]] Refusal against_structure(const std::string& name) const {
    if (graph_.size() < (name == "amp" ? fewest_for_amp : fewest_for_bp)) {
      return "too small to trust " + name;
    }
    if (name == "amp") {
      return has_many_weak_couplings(graph_) ? Refusal()
                                             : "a few couplings dominate, which misleads amp";
    }
    if (!graph_.structure().complete && is_tree_like(problem_)) return std::nullopt;
    return "too many short loops for bp";
  }

  /// Replaces `result` if a second start finds a far better fixed point.
  Refusal against_fixed_point(const std::string& name, Result& result) {
    if (!result.converged) return name + " did not converge";
    if (name == "amp" && !leaves_plain_noise(problem_, result.marginals)) {
      return "the couplings are too structured for amp";
    }
    if (effective_symmetry(problem_) != Symmetry::None || !options_.starts.empty()) return {};

    // A fixed point describes one mode. If there is another, the opposite labels lead to it.
    Options opposite = options_;
    opposite.starts = {most_probable(result.marginals, options_.seed)};
    for (Variable i = 0; i < graph_.size(); ++i) {
      State& label = opposite.starts[0][i];
      label =
          problem_.values.empty() ? (label + 1) % graph_.states(i) : graph_.states(i) - 1 - label;
    }
    Result rival = call(name, opposite);
    if (!rival.converged || disagreement(problem_, result, rival) < 0.02) return {};
    const double lead = *rival.log_z - *result.log_z;
    if (std::abs(lead) < decisive_log_z) return name + " has rival fixed points";
    if (lead > 0) result = std::move(rival);
    return {};
  }

  Result sample() {
    if (options_.sweeps || options_.steps) return call("heat-bath");
    Result result = call("heat-bath", trial_options());
    if (is_final(result)) return result;
    if (std::optional<Result> confirmed = confirm(result)) return std::move(*confirmed);

    const bool can_temper = graph_.size() <= most_for_tempering;
    if (is_ferromagnetic(graph_) && accepts("cluster")) {
      because("heat-bath did not mix");
      result = call("cluster", can_temper ? trial_options() : options_);
      if (is_final(result) || !can_temper) return result;
    }
    const bool only_slow = result.chains->ess && result.chains->r_hat < 1.05;
    if (only_slow || !can_temper) return options_.max_updates ? result : call(chosen_);
    because(chosen_ + " did not mix");
    return call("tempering");
  }

  /// A first try gets about a tenth of a sampler's usual budget.
  [[nodiscard]] Options trial_options() const {
    const auto n = static_cast<double>(graph_.size());
    const double terms = (n + (graph_.edge_count() / 2.0)) * graph_.max_states();
    const double sweeps = std::clamp(1e9 / terms, 400.0, 20'000.0);
    Options trial = options_;
    if (!trial.max_updates) trial.max_updates = sweeps * n * chain_count(options_);
    return trial;
  }

  /// Under a strong signal the chains all reach one state and stay, which no diagnostic can tell
  /// from being stuck. Message passing that ends in the same place can.
  std::optional<Result> confirm(const Result& local) {
    if (problem_.symmetry == Symmetry::None || asks_for_chains(options_) ||
        !options_.starts.empty()) {
      return std::nullopt;
    }
    const std::string name = message_passer();
    Result passed = options_.registry->method(name).run(problem_, options_for(name, options_));
    if (!passed.converged || disagreement(problem_, local, passed) > 0.02) return std::nullopt;
    chosen_ = name;
    because("but heat-bath, which hardly moves here, agrees with " + name);
    return passed;
  }

  const Problem& problem_;
  const FactorGraph& graph_;
  const Options& options_;
  std::string chosen_;
  std::string reason_;
};

}  // namespace
}  // namespace planted::selection

PLANTED_PLUGIN(registry) {
  using namespace planted;
  registry.add(Method{
      .name = "auto",
      .summary = "exact when that is cheap, bp or amp where they can be trusted, else sampling",
      .kind = Method::Kind::Selector,
      .run = [](const Problem& problem, const Options& options) {
        if (options.registry == nullptr) throw InputError("auto needs Options::registry");
        return selection::Selection(problem, options).run();
      }});
}
