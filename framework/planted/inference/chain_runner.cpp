#include "planted/inference/chain_runner.hpp"

#include <algorithm>
#include <mutex>

#include "planted/core/parallel.hpp"
#include "planted/core/statistics.hpp"
#include "planted/inference/convergence.hpp"
#include "planted/inference/missed_states.hpp"
#include "planted/inference/observable_estimates.hpp"
#include "planted/inference/symmetrize.hpp"

namespace planted {
namespace {

// The batches run on their own through windows of growing length. Each window is aligned to a
// reference frozen from the samples before it, never from its own and never from the truth.
class ChainRun {
 public:
  ChainRun(const Problem& problem, const Run& options, const Kernel& kernel)
      : run_{problem, options, kernel, make_schedule(problem.graph, options, kernel)},
        batches_(start_batches(run_)),
        counts_(problem, batches_[0]->sampler().states()) {
    const StateBlock layout = batches_[0]->sampler().states();
    watched_positions_ = choose_watched_sites(problem, layout, counts_, options.seed);
    for (const std::size_t position : watched_positions_) {
      watched_variables_.push_back(layout.variable(position));
    }
    for (const auto& batch : batches_) samplers_.push_back(&batch->sampler());
  }

  Result run() {
    const Schedule& schedule = run_.schedule;
    plan(schedule.burn_in + schedule.kept);
    try {
      burn_in();
      keep(schedule.kept);
      return finish(keep_until_converged());
    } catch (const Interrupted& stop) {
      if (!run_.options.wants_partial(stop)) throw;
      pool();
      if (!stop.out_of_time && (counts_.empty() || !batches_[0]->is_keeping())) throw;
      return so_far(stop);
    }
  }

 private:
  [[nodiscard]] std::uint64_t now() const { return batches_[0]->updates(); }

  [[nodiscard]] bool may_go_on() const { return now() < run_.schedule.cap.value_or(0); }

  void plan(std::uint64_t length) {
    run_.planned = static_cast<double>(now() + length) * chain_count(run_.options);
  }

  void pool() {
    for (const auto& batch : batches_) counts_.take(batch->tally());
  }

  /// Where time may run out, the longest average so far is kept for that case.
  void discard_counts() {
    if (run_.options.monitor.deadline && !counts_.empty() &&
        counts_.samples() >= discarded_samples_) {
      discarded_ = counts_.marginals();
      discarded_samples_ = counts_.samples();
    }
    counts_.clear();
  }

  void advance(std::uint64_t length) {
    // Counts are whole numbers, so the order in which they are pooled changes nothing.
    std::mutex pooling;
    const std::size_t together = run_.pairs_batches() && batches_[0]->is_keeping() ? 2 : 1;
    parallel_ranges(batches_.size(), together, [&](std::size_t first, std::size_t end) {
      batches_[first]->run(length, first + 1 < end ? batches_[first + 1].get() : nullptr);
      const std::scoped_lock lock(pooling);
      for (std::size_t k = first; k < end; ++k) counts_.take(batches_[k]->tally());
    });
  }

  void renew_reference() {
    reference_time_ = now();
    if (counts_.empty()) return;
    const auto reference = counts_.reference();
    parallel_for(batches_.size(), [&](std::size_t index) { batches_[index]->align_to(reference); });
  }

  void repair_chains() {
    parallel_for(batches_.size(), [&](std::size_t index) { batches_[index]->repair_chains(); });
  }

  /// A given start may be the truth. A reference that descends from it keeps some of it for ever,
  /// and would make an overlap out of noise, so it has to be seeded again from a later state.
  [[nodiscard]] bool must_forget_start() const {
    return run_.options.caller_gave_starts && !Group(run_.problem).is_trivial();
  }

  void seed_reference() {
    discard_counts();
    batches_[0]->tally_first_chain();
    pool();
  }

  void refine_reference(std::uint64_t total) {
    const std::uint64_t from = now();
    std::vector<std::uint64_t> ends{total / 16, total / 4, total / 2, total / 4 * 3, total};
    // Time may run out long before the first of those.
    while (run_.options.monitor.deadline && ends[0] > 16 * run_.schedule.sweep)
      ends.insert(ends.begin(), ends[0] / 2);
    for (const std::uint64_t end : ends) {
      const std::uint64_t length =
          from + (end == total ? end : run_.schedule.whole_strides(end)) - now();
      if (length == 0) continue;
      renew_reference();
      discard_counts();
      if (end == total) repair_chains();
      advance(length);
    }
  }

  void burn_in() {
    const std::uint64_t total = run_.schedule.burn_in;
    seed_reference();
    if (must_forget_start()) {
      renew_reference();
      advance(run_.schedule.whole_strides(total / 2));
      seed_reference();
    }
    refine_reference(total - now());
    begin_keeping(run_.schedule.kept);
  }

  void begin_keeping(std::uint64_t length) {
    renew_reference();
    discard_counts();
    kept_from_ = now();
    const double energy = run_.options.measuring ? batches_[0]->typical_energy() : 0;
    for (const auto& batch : batches_) batch->begin_keeping(watched_positions_, length, energy);
  }

  void keep(std::uint64_t length) {
    const Schedule& schedule = run_.schedule;
    const bool aligning = !Group(run_.problem).is_trivial();
    for (const std::uint64_t end = now() + length; now() < end;) {
      if (aligning && now() > reference_time_ && now() >= 2 * reference_time_) renew_reference();
      const std::uint64_t strides =
          std::clamp<std::uint64_t>(now() / schedule.stride, 4, Tally::max_records);
      advance(std::min(end - now(), strides * schedule.stride));
    }
  }

  ConvergenceStatus keep_until_converged() {
    if (auto frozen = check_deterministic_factors(run_, batches_, watched_variables_))
      return std::move(*frozen);
    for (;;) {
      const auto quick = may_go_on() ? quick_convergence_check(batches_) : std::nullopt;
      ConvergenceStatus status = quick && !is_hopeless(*quick) ? *quick : check();
      if (status.failure.empty() || is_hopeless(status)) return status;
      extend_cap_if_close(status);
      if (!go_on(status)) return status;
    }
  }

  /// R-hat − 1 falls at best as one over the length, so chains that are still far apart after an
  /// eighth of the cap cannot get there. But a drawn instance's signal sets in all of a sudden.
  /// Tempering and a caller's own cap wait for that, and others for an eighth of a full effort.
  [[nodiscard]] bool is_hopeless(const ConvergenceStatus& status) const {
    constexpr std::uint64_t fewest_sweeps = 1600;
    double share = 1.0 / 8;
    if (run_.problem.origin == Origin::Drawn) {
      if (run_.kernel.replicas() > 1 || run_.options.max_updates) return false;
      share /= run_.options.effort;
    }
    const bool late = now() >= share * run_.schedule.cap.value_or(0) &&
                      now() >= fewest_sweeps * run_.schedule.sweep;
    return late && (status.summary.r_hat > 1.3 || status.stuck);
  }

  /// A run with a share of the effort that has nearly converged is cheaper to finish than to
  /// repeat. Four times the length takes an R-hat of 1.03 below the limit.
  void extend_cap_if_close(const ConvergenceStatus& status) {
    const Run& options = run_.options;
    if (may_go_on() || extended_ || !run_.schedule.cap || options.max_updates) return;
    if (!status.settled || !(status.summary.r_hat < 1.03) || options.effort > 0.25) return;
    *run_.schedule.cap *= 4;
    extended_ = true;
  }

  ConvergenceStatus check() {
    ConvergenceStatus status = check_convergence(batches_, watched_variables_, run_.schedule);
    std::string& failure = status.failure;
    if (failure.empty()) failure = run_.kernel.objection(samplers_).value_or("");
    if (failure.empty() && remembers_start(status.summary)) {
      failure = "the burn-in is too short for the chains to forget their given start";
      status.settled = false;
    }
    if (status.violated || !(failure.empty() || run_.options.variable_errors)) return status;

    std::vector<float> errors = compare_chains(batches_, run_.problem.graph, counts_, status);
    if (run_.options.variable_errors) status.summary.errors = std::move(errors);
    if (!status.summary.agree_everywhere && !run_.options.variable_errors) return status;
    std::string missed = missed_block_states(run_, batches_, blocks(),
                                             blocks().empty() ? Marginals() : counts_.marginals());
    status.summary.miss_states = !missed.empty();
    // A caller that asks for the errors compares the chains with one mode, and counts the others.
    if (missed.empty() && !run_.options.variable_errors)
      missed = missed_label_swaps(run_.problem, batches_);
    status.settled &= missed.empty();
    status.stuck |= !missed.empty();
    if (failure.empty()) failure = missed;
    return status;
  }

  /// Five integrated times are ten relaxation times. The reference is seeded anew after half of
  /// them, and keeps e^−5 of the start.
  [[nodiscard]] bool remembers_start(const ChainSummary& summary) const {
    return must_forget_start() && is_aligned(run_.problem) &&
           run_.schedule.in_sweeps(kept_from_) < 5 * summary.autocorrelation_time.value_or(0);
  }

  /// A drawn instance has no tighter blocks than chance gives it, and exact draws need no check.
  const std::vector<TightBlock>& blocks() {
    if (!blocks_) {
      const bool wanted = run_.problem.origin != Origin::Drawn && run_.options.registry != nullptr;
      blocks_ = wanted ? tight_blocks(run_.problem.graph, run_.options) : std::vector<TightBlock>();
    }
    return *blocks_;
  }

  // Lengthens a run that is not good enough yet, unless that is hopeless or not allowed.
  bool go_on(const ConvergenceStatus& status) {
    constexpr std::uint64_t frozen_sweeps = 10'000;
    const Schedule& schedule = run_.schedule;
    const std::uint64_t kept = now() - kept_from_;
    if (!may_go_on()) return false;
    if (status.frozen && kept >= frozen_sweeps * schedule.sweep) return false;
    const std::uint64_t room = *schedule.cap - now();
    const bool start_over = !status.settled && room >= kept;
    const std::uint64_t wanted = start_over ? now() : kept / 2;
    const std::uint64_t length = std::min<std::uint64_t>(
        room, round_up(std::max<std::uint64_t>(wanted, 1), schedule.stride));
    const std::uint64_t end = now() + length;
    plan(length);
    if (start_over) {
      if (must_forget_start()) {
        seed_reference();
        refine_reference(schedule.whole_strides(length / 8));
      }
      repair_chains();
      begin_keeping(end - now());
    }
    keep(end - now());
    return true;
  }

  Result averages() {
    if (counts_.empty()) {
      batches_[0]->tally_first_chain();
      pool();
    }
    Result result{.marginals = counts_.marginals(), .kernel = run_.kernel.name()};
    for (const auto& batch : batches_) {
      result.updates += batch->updates() * batch->chains() * run_.kernel.replicas();
    }
    ChainSummary& summary = result.chains.emplace();
    summary.chains = chain_count(run_.options);
    const std::uint64_t burn_in = batches_[0]->is_keeping() ? kept_from_ : now();
    summary.burn_in = run_.schedule.in_sweeps(static_cast<double>(burn_in));
    summary.sweeps = run_.schedule.in_sweeps(static_cast<double>(now() - burn_in));
    if (std::ranges::none_of(batches_, &ChainBatch::violated))
      add_observables(accumulators_of(batches_), result);
    return result;
  }

  Result so_far(const Interrupted& stop) {
    const bool earlier = discarded_samples_ > counts_.samples();
    Result result = averages();
    if (earlier) result.marginals = std::move(discarded_);
    Moments energies;
    for (const auto& batch : batches_) {
      for (int chain = 0; batch->is_keeping() && !batch->violated() && chain < batch->chains();
           ++chain) {
        const Series& series = batch->watch().series(WatchedSeries::energy, chain);
        if (series.records() > 0) energies.add(series.mean());
      }
    }
    if (energies.count() > 0 && !run_.problem.graph.structure().infinite_couplings)
      result.energy = energies.mean();
    result.end_early(stop, "the average of the samples so far");
    return result;
  }

  Result finish(ConvergenceStatus status) {
    const bool no_valid_sample = counts_.empty();
    Result result = averages();
    if (no_valid_sample) result.notes.emplace_back("no sample was valid; this is the last state");
    status.summary.burn_in = result.chains->burn_in;
    status.summary.sweeps = result.chains->sweeps;
    ChainSummary& summary = result.chains.emplace(std::move(status.summary));
    result.marginal_error = status.marginal_error;
    if (!status.violated && !run_.problem.graph.structure().infinite_couplings) {
      result.energy = summary.watched[WatchedSeries::energy].mean;
      result.energy_error = summary.watched[WatchedSeries::energy].error;
    }
    if (status.settled) summary.thermalization = thermalization_of(batches_);
    if (!status.failure.empty()) {
      result.give_up(status.failure + "; " + advice_for(run_, status));
      if (!run_.schedule.cap) result.termination = Termination::FixedLength;
    }
    run_.kernel.report(samplers_, result);
    return result;
  }

  SharedRun run_;
  std::vector<std::unique_ptr<ChainBatch>> batches_;
  std::vector<Sampler*> samplers_;
  PooledCounts counts_;
  std::vector<std::size_t> watched_positions_;
  std::vector<Variable> watched_variables_;
  std::optional<std::vector<TightBlock>> blocks_;
  Marginals discarded_;
  double discarded_samples_ = 0;
  std::uint64_t reference_time_ = 0;
  std::uint64_t kept_from_ = 0;
  bool extended_ = false;
};

}  // namespace

Result run_chains(const Problem& problem, const Run& run, const Kernel& kernel) {
  return ChainRun(problem, run, kernel).run();
}

std::function<Result(const Problem&, const Run&)> sample_with(KernelFactory make_kernel) {
  return [make_kernel = std::move(make_kernel)](const Problem& problem, const Run& options) {
    // On a large graph the components take a while too, and a second thread can find them.
    std::unique_ptr<Kernel> kernel;
    parallel_for(problem.graph.size() < 10'000 ? 1 : 2, [&](std::size_t job) {
      if (job == 0) kernel = make_kernel(problem, options);
      if (job == 1) undetermined_components(problem);
    });
    return run_chains(problem, options, *kernel);
  };
}

}  // namespace planted
