#include "planted/estimators/selection/method_sequence.hpp"

#include <algorithm>

#include "planted/estimators/message_passing/node_terms.hpp"
#include "planted/estimators/selection/confirmation.hpp"
#include "planted/graph/constraints.hpp"
#include "planted/inference/chain_runner.hpp"
#include "planted/inference/measuring.hpp"
#include "planted/inference/relabeling.hpp"
#include "planted/inference/run_method.hpp"
#include "planted/inference/schedule.hpp"
#include "planted/inference/scores.hpp"
#include "planted/inference/starts.hpp"
#include "planted/theory/expectations.hpp"

#include <fmt/ranges.h>

namespace planted::selection {
namespace {

/// Beyond this many variables, tempering cannot make its round trips within the budget.
constexpr std::size_t most_tempered = 10'000;

class MethodSequence {
 public:
  MethodSequence(const Problem& problem, const Run& run)
      : problem_(problem), graph_(problem.graph), run_(run) {}

  Answer run() {
    try {
      problem_.mode.empty() ? try_all() : try_in_learned_mode();
      if (!answer_.result.converged() && !answer_.result.cut_short())
        prefer_modes_to_stuck_chains();
    } catch (const Interrupted& stop) {
      if (!run_.wants_partial(stop)) throw;
      prefer_modes_to_stuck_chains();
      if (answer_.method.empty() && !stop.out_of_time) throw;
      if (answer_.method.empty())
        answer_ = {"none", message_passing::from_fields_alone(graph_, stop, run_.seed)};
      else
        answer_.result.end_early(stop, "the best answer so far");
    }
    answer_.reason = fmt::format("{}", fmt::join(steps_, "; "));
    return std::move(answer_);
  }

 private:
  /// Each attempt returns whether it ends the sequence. The numbers are shares of the budget that a
  /// sampler has when it runs alone.
  bool try_all() {
    using enum Capability;
    return eliminate() || pass_messages() || sample(LocalMoves, 0.1) || sample(BlockMoves, 0.2) ||
           sample(ClusterMoves, 0.1) || keep_to_planted_mode(0.1) || sample_for_longer() ||
           temper();
  }

  bool try_in_learned_mode() {
    return pass_messages_in_mode() || sample(Capability::LocalMoves, 0.1) || sample_for_longer();
  }

  bool eliminate() {
    if (asks_for_chains(run_)) return false;
    std::optional<Answer> exact = solve_exactly(problem_, run_);
    steps_.push_back(exact ? exact->reason : "too wide to sum exactly");
    if (exact) answer_ = std::move(*exact);
    return exact.has_value();
  }

  /// Messages give the correlations on a sparse graph's edges, but only theory checks those.
  [[nodiscard]] bool messages_can_measure() const {
    return run_.measuring == nullptr ||
           (!run_.measuring->needs_more_than_edges() && !graph_.structure().dense &&
            theory::trusts_message_passing(problem_));
  }

  bool pass_messages() {
    if (!asks_for_chains(run_) && messages_can_measure()) count_ = count_modes(problem_, run_);
    if (!count_) return false;
    run_.monitor.throw_if_stopped();
    const bool by_theory = theory::trusts_message_passing(problem_);
    if (by_theory && count_->modes.empty() &&
        theory::is_close_enough(problem_, count_->unsettled)) {
      steps_.push_back(count_->method +
                       " came as close to a fixed point as matters this near the threshold");
      answer_ = {count_->method, std::move(count_->unsettled)};
      answer_.result.termination = Termination::Converged;
      answer_.result.advice.clear();
      return true;
    }
    if (!count_->failure.empty()) {
      steps_.push_back(count_->method + " " + count_->failure);
      return by_theory && theory::is_hard(problem_);
    }
    const std::vector<double> shares = shares_of(count_->modes);
    const auto weighty = std::ranges::count_if(shares, [](double share) { return share > 0.001; });
    std::string step =
        count_->method + (weighty == 1 ? " finds one mode that has weight"
                                       : fmt::format(" finds {} modes that have weight", weighty));
    const bool tree_like = !by_theory && theory::is_large_random_instance(problem_);
    if (!by_theory && !tree_like) confirmation_ = confirm(problem_, count_->modes, run_);
    if (!confirmation_.objection.empty()) {
      step += ", but " + confirmation_.objection;
    } else if (!confirmation_.conclusive) {
      step += ", but chains started there move too slowly to confirm every variable";
      if (problem_.origin != Origin::Plain && (theory::chains_are_slow(graph_) || freezes_)) {
        step += ", and nothing speaks against it";
        take_modes();
      }
    } else {
      step += by_theory   ? ", as the model's theory expects"
              : tree_like ? ", on a graph with too few short loops to mislead it"
                          : ", and chains started there agree";
      take_modes();
    }
    steps_.push_back(step);
    return !answer_.method.empty();
  }

  /// Learning has compared the modes, each under its own parameters.
  bool pass_messages_in_mode() {
    // A second or so for an iteration, and a gigabyte for the messages.
    constexpr double most_products = 2e10;
    constexpr double most_entries = 0x1p28;
    if (asks_for_chains(run_) || run_.measuring != nullptr) return false;
    Run own = run_.helper();
    own.starts = run_.starts;
    if (std::ranges::count(own.starts, problem_.mode) == 0) own.starts.push_back(problem_.mode);
    own.monitor = run_.monitor;
    const auto job =
        find_method(Capability::MessagePassing, problem_, own, {{"tolerance", "1e-4"}});
    if (!job || job->cost > most_entries ||
        job->cost * (graph_.structure().potts ? 1 : graph_.max_states()) > most_products) {
      steps_.emplace_back("too many groups to pass messages");
      return false;
    }
    answer_ = {job->method->name, (*job)(problem_)};
    Result& result = answer_.result;
    steps_.push_back(answer_.method + (result.converged()
                                           ? " from the learned groups, checked by chains"
                                           : " did not converge"));
    if (result.converged()) correct_marginals(problem_, result, run_);
    return result.converged() || result.cut_short();
  }

  void take_modes() {
    answer_ = {count_->method, count_->modes.empty() ? count_->unsettled
                                                     : mixture(problem_, count_->modes, run_.seed)};
  }

  /// Chains start in the counted modes as well as at random, so that one which they cannot leave
  /// shows as a disagreement.
  [[nodiscard]] std::vector<Labels> starts(int chains) const {
    if (!problem_.mode.empty() && run_.starts.empty()) return {problem_.mode};
    if (!count_ || count_->modes.empty())
      return run_.starts.empty() ? mixed_starts(problem_, chains) : run_.starts;
    std::vector<Labels> special;
    for (std::size_t k = 0; k < count_->modes.size() && std::cmp_less(2 * k, chains); ++k) {
      special.push_back(
          draws_from(count_->modes[k].point.marginals, 1, Rng(run_.seed + k, Stream::Method))[0]);
    }
    for (Labels& ordered : mixed_starts(problem_, chains)) {
      if (!ordered.empty()) special.push_back(std::move(ordered));
    }
    std::vector<Labels> mixed = among_random_starts(std::move(special), chains);
    for (std::size_t k = 0; 2 * k < mixed.size() && !run_.starts.empty(); ++k)
      mixed[2 * k] = run_.starts[k % run_.starts.size()];
    return mixed;
  }

  bool sample(Capability capability, double share, std::vector<Labels> given = {}) {
    if (capability == Capability::Tempering && graph_.size() > most_tempered) return false;
    if (capability != Capability::Tempering && freezes_ && count_) return false;
    Run run = run_;
    run.chains = chain_count(run_, graph_);
    if (given.empty() && !starts_) starts_ = starts(*run.chains);
    run.starts = given.empty() ? *starts_ : std::move(given);
    run.effort *= share;
    const std::optional<Job> job = find_method(capability, problem_, run);
    const bool first = capability == Capability::LocalMoves;
    if (!job || (!first && job->cost > run.effort * sampler_budget)) return false;

    Result result = (*job)(problem_);
    if (result.cut_short() && !answer_.method.empty())
      throw Interrupted(result.termination == Termination::OutOfTime);
    steps_.push_back(job->method->name + (result.converged() ? " converged" : " did not converge"));
    if (result.chains->ess && result.chains->r_hat < least_r_hat_) {
      least_r_hat_ = result.chains->r_hat.value_or(1);
      quickest_ = capability;
    }
    answer_ = {job->method->name, std::move(result)};
    return answer_.result.termination != Termination::GaveUp;
  }

  [[nodiscard]] bool lacks_signal(Result result) const {
    if (!result.marginals.empty()) result.estimate = most_probable(result.marginals, run_.seed);
    return theory::misses_hard_signal(problem_, result);
  }

  /// Whether the modes lack a signal that the posterior holds, and that tempering may still find.
  [[nodiscard]] bool may_yet_find_signal() const {
    return graph_.size() <= most_tempered && !count_->modes.empty() &&
           lacks_signal(count_->modes[0].point);
  }

  /// In a hard phase, the time to find the signal grows exponentially with the size: on the default
  /// noisy parities, 4% of the share does for 120 spins and all of it fails on 300. So only chains
  /// that have found it within a tenth get the whole.
  bool temper() {
    if (theory::is_hard(problem_) && !run_.max_updates) {
      if (sample(Capability::Tempering, 0.1)) return true;
      if (lacks_signal(answer_.result)) return false;
    }
    return sample(Capability::Tempering, 1);
  }

  /// Random starts on a planted model stick in a glass, or so firmly in the right state that no
  /// diagnostic can tell. Neither is evidence against the counted modes.
  bool keep_to_planted_mode(double share) {
    if (problem_.origin == Origin::Plain || !count_ || !count_->failure.empty()) return false;
    if (may_yet_find_signal()) return false;
    if (confirmation_.objection.empty()) {
      steps_.push_back(fmt::format("nothing speaks against {}'s answer", count_->method));
      take_modes();
      return true;
    }
    if (shares_of(count_->modes)[0] < 0.99) return false;
    steps_.emplace_back("all chains were then started in the mode");
    const int chains = chain_count(run_, graph_);
    return sample(
        Capability::LocalMoves, share,
        draws_from(count_->modes[0].point.marginals, chains, Rng(run_.seed, Stream::Method)));
  }

  /// R-hat − 1 falls as one over the length, so ten times as long will do for chains below 1.1.
  bool sample_for_longer() {
    const bool only_slow = least_r_hat_ < 1.1 || graph_.size() > most_tempered;
    return only_slow && !run_.max_updates && sample(quickest_, 1);
  }

  /// Neither has converged, but a planted model's mode at least gives good labels.
  void prefer_modes_to_stuck_chains() {
    if (!count_) return;
    const bool informs = problem_.origin != Origin::Plain && (!count_->modes.empty() || freezes_);
    if (!answer_.method.empty() && (!informs || least_r_hat_ < 1.1)) return;
    std::string advice = answer_.result.advice;
    if (advice.empty() && freezes_ && !count_->modes.empty())
      advice = "deterministic factors freeze their chains; try the method exact or tempering";
    take_modes();
    if (!advice.empty()) answer_.result.give_up("no sampler confirms these marginals: " + advice);
  }

  const Problem& problem_;
  const FactorGraph& graph_;
  const Run& run_;
  bool freezes_ = find_deterministic_factor(graph_).has_value();  ///< all chains but tempering's
  std::optional<ModeCount> count_;
  Confirmation confirmation_;
  std::optional<std::vector<Labels>> starts_;  ///< of every sampler
  double least_r_hat_ = infinity;
  Capability quickest_ = Capability::LocalMoves;  ///< the sampler that had it
  std::vector<std::string> steps_;
  Answer answer_{.result = {.termination = Termination::GaveUp}};
};

}  // namespace

double exact_budget(const Problem& problem, const Run& run) {
  // A second covers 10^8 to 10^9 entries, and the UAI 2014 linkage models that fit have up to
  // 8 × 10^8. Aligned marginals, and the observables of a wide graph, come from samples even so,
  // and are worth less of a wait.
  const bool sampled = is_aligned(problem) || run.measuring != nullptr;
  const double usual = run.effort * (sampled ? 0x1p27 : 2e9);
  if (!run.monitor.deadline) return usual;
  // A sum that is cut short gives nothing, so it may plan for half of the time.
  const std::chrono::duration<double> left = *run.monitor.deadline - Monitor::Clock::now();
  return std::clamp(1e8 * left.count() / 2, 0.0, usual);
}

std::optional<Answer> solve_exactly(const Problem& problem, const Run& run) {
  // Observers would make it keep all its tables, only to draw samples for them.
  Run unobserved = run;
  if (!asks_for_chains(run)) unobserved.observers.clear();
  const auto job = find_elimination(problem, unobserved, exact_budget(problem, run));
  if (!job) return std::nullopt;
  return Answer{job->method->name, (*job)(problem), "narrow enough to sum exactly"};
}

Answer try_methods(const Problem& problem, const Run& run) {
  return MethodSequence(problem, run).run();
}

bool asks_for_chains(const Options& options) {
  return options.chains || options.sweeps || options.steps || options.burn_in ||
         options.burn_in_steps;
}

}  // namespace planted::selection
