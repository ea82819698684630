// Tries methods from the surest to the most general, and keeps the first answer it can trust.

#include <algorithm>
#include <cmath>
#include <utility>

#include "planted/estimators/exact/solve.hpp"
#include "planted/inference/chain_runner.hpp"
#include "planted/inference/scores.hpp"
#include "planted/plugin/plugin.hpp"
#include "samplers/selection/revealed.hpp"
#include "samplers/selection/trust.hpp"

namespace planted::selection {
namespace {

/// In table entries, of which a second covers some 10^8. Under a declared symmetry even exact
/// marginals come from samples, so they are worth less of a wait.
constexpr double exact_budget = 2e9;
constexpr double exact_budget_if_aligned = 0x1p27;
constexpr double exact_memory = 4e9;

/// On fewer variables message passing is visibly off, and sampling is quick.
constexpr std::size_t fewest_for_bp = 1000;
constexpr std::size_t fewest_for_amp = 500;

/// On more, no ladder of temperatures makes a round trip in reasonable time.
constexpr std::size_t most_for_tempering = 10'000;

/// A fixed point whose log_z is lower by this much carries no weight that matters.
constexpr double decisive_log_z = 10;

/// Marginals that differ by less count as one answer.
constexpr double tolerated_gap = 0.02;

/// With more revealed labels than this for each state, they lead a random start the right way.
constexpr std::size_t few_pins = 20;

/// A result, with the method that gave it.
struct Answer {
  std::string method;
  Result result;
  bool chose_image = false;  ///< of the mirror images, revealed labels favour this one

  [[nodiscard]] bool is_final() const { return result.converged || result.interrupted; }
};

bool asks_for_chains(const Options& options) {
  return options.chains || options.sweeps || options.steps || options.burn_in ||
         options.burn_in_steps;
}

bool is_certain(const Result& result) {
  const std::span<const double> values = result.marginals.values();
  return result.converged && std::all_of(values.begin(), values.end(),
                                         [](double p) { return std::min(p, 1 - p) < 1e-6; });
}

bool is_mixing(const Result& sampled, double largest_r_hat) {
  return sampled.chains->ess && sampled.chains->r_hat < largest_r_hat;
}

bool is_better(const Result& one, const Result& other) {
  return std::pair(one.converged, one.log_z) > std::pair(other.converged, other.log_z);
}

Labels opposite_labels(const Problem& problem, const Marginals& marginals) {
  Labels labels = most_probable(marginals, 0);
  for (Variable i = 0; i < labels.size(); ++i) {
    const int states = problem.graph.states(i);
    labels[i] = problem.values.empty() ? (labels[i] + 1) % states : states - 1 - labels[i];
  }
  return labels;
}

class Selection {
 public:
  Selection(const Problem& problem, const Options& options)
      : problem_(problem), graph_(problem.graph), options_(options) {}

  Result run() {
    std::optional<Answer> answer;
    if (graph_.structure().infinite_couplings) {
      because("the couplings are infinite");
      answer = call("exact", asks_for_chains(options_) ? options_ : unobserved());
    } else if (asks_for_chains(options_)) {
      because("chain settings were given");
    } else {
      answer = solve_exactly();
      if (!answer) answer = accepts("amp") ? try_amp() : try_bp();
    }
    if (!answer) answer = sample();
    std::vector<Detail>& details = answer->result.details;
    details.insert(details.begin(), {{"chosen", answer->method}, {"reason", reason_}});
    return std::move(answer->result);
  }

 private:
  /// Adds to the reason. Its value serves a step that has no answer.
  std::nullopt_t because(const std::string& why) {
    if (reason_.find(why) == std::string::npos) reason_ += (reason_.empty() ? "" : "; ") + why;
    return std::nullopt;
  }

  [[nodiscard]] Options with_defaults_of(const std::string& name, Options options) const {
    options.method = Parameters::parse(options_.registry->method(name).options, {}, name);
    return options;
  }

  [[nodiscard]] bool accepts(const std::string& name) const {
    return !options_.registry->method(name).refuses(problem_, with_defaults_of(name, options_));
  }

  [[nodiscard]] Answer call(const std::string& name, const Options& options) const {
    return {name, options_.registry->method(name).run(problem_, with_defaults_of(name, options))};
  }

  /// Observers would make exact keep all its tables, only to draw samples for them.
  [[nodiscard]] Options unobserved() const {
    Options options = options_;
    options.observers.clear();
    return options;
  }

  /// Whether all that went into a run was a planted model and random starts.
  [[nodiscard]] bool is_planted_and_unaided() const {
    return is_planted(problem_) && options_.starts.empty();
  }

  std::optional<Answer> solve_exactly() {
    const double budget =
        problem_.symmetry == Symmetry::None ? exact_budget : exact_budget_if_aligned;
    const Options options = unobserved();
    const auto planned = exact::make_plan(problem_, options, budget);
    const auto* plan = std::get_if<exact::Plan>(&planned);
    if (plan == nullptr || plan->storage.bytes() > exact_memory)
      return because("too wide for exact");
    because(fmt::format("a junction tree of width {} is cheap", plan->tree.width()));
    return Answer{"exact", exact::solve(problem_, options, *plan)};
  }

  [[nodiscard]] std::string message_passer() const { return accepts("amp") ? "amp" : "bp"; }

  /// Where revealed labels alone break a symmetry, it also starts from the image that they favour.
  [[nodiscard]] Answer pass_messages(const Options& options) const {
    Answer answer = call(message_passer(), options);
    if (!is_planted_and_unaided()) return answer;
    const std::vector<Pin> pins = find_pins(graph_);
    const bool pins_led = answer.result.converged && pins.size() > few_pins * graph_.max_states();
    if (pins.empty() || pins_led) return answer;
    const std::optional<Problem> released = without_pins(problem_);
    if (!released) return answer;

    const Method& method = options_.registry->method(answer.method);
    const Result unpinned = method.run(*released, with_defaults_of(answer.method, options));
    Options guided = options;
    guided.starts = {fit_to_pins(unpinned.marginals, released->symmetry, pins)};
    Answer image = call(answer.method, guided);
    image.chose_image = answer.chose_image = true;
    return is_better(image.result, answer.result) ? std::move(image) : std::move(answer);
  }

  std::optional<Answer> try_amp() {
    Answer answer = pass_messages(options_);
    const Refusal doubt = doubt_about_amp(answer.result);
    if (!doubt) return vetted(std::move(answer), "the couplings are many and weak");
    if (!is_planted_and_unaided() || !is_certain(answer.result) || !is_repeatable(answer)) {
      return because(*doubt);
    }
    because("the signal is so strong that amp ends in one state from any start");
    return answer;
  }

  [[nodiscard]] Refusal doubt_about_amp(const Result& result) const {
    if (graph_.size() < fewest_for_amp) return "too small to trust amp";
    if (!has_many_weak_couplings(graph_)) return "a few couplings dominate, which misleads amp";
    if (!result.converged || leaves_plain_noise(problem_, result.marginals)) return std::nullopt;
    return "the couplings are too structured for amp";
  }

  [[nodiscard]] bool is_repeatable(const Answer& answer) const {
    Options again = options_;
    for (int repeat = 0; repeat < 7; ++repeat) {
      ++again.seed;
      const Result other = call(answer.method, again).result;
      if (disagreement(problem_, answer.result, other) > tolerated_gap) return false;
    }
    return true;
  }

  std::optional<Answer> try_bp() {
    if (graph_.size() < fewest_for_bp) return because("too small to trust bp");
    if (graph_.structure().complete || !is_tree_like(problem_)) {
      return because("too many short loops for bp");
    }
    if (graph_.size() <= most_for_tempering && has_hubs(graph_)) {
      because("hubs make short loops");
      if (trial().is_final()) return trial();
      because("heat-bath did not mix");
    }
    return vetted(pass_messages(options_), "the graph is like a random one");
  }

  /// A fixed point describes one mode. If there is another, the opposite labels lead to it.
  std::optional<Answer> vetted(Answer answer, const std::string& grounds) {
    if (!answer.result.converged) return because(answer.method + " did not converge");
    if (answer.chose_image) {
      because("of the mirror images, this is the one that the revealed labels favour");
    } else if (effective_symmetry(problem_) == Symmetry::None && options_.starts.empty()) {
      Options opposite = options_;
      opposite.starts = {opposite_labels(problem_, answer.result.marginals)};
      Result rival = call(answer.method, opposite).result;
      if (rival.converged && disagreement(problem_, answer.result, rival) > tolerated_gap) {
        const double lead = *rival.log_z - *answer.result.log_z;
        if (std::abs(lead) < decisive_log_z)
          return because(answer.method + " has rival fixed points");
        if (lead > 0) answer.result = std::move(rival);
      }
    }
    because(fmt::format("{}, and {} converged", grounds, answer.method));
    return answer;
  }

  Answer sample() {
    if (options_.sweeps || options_.steps) return call("heat-bath", options_);
    const bool can_temper = graph_.size() <= most_for_tempering;
    const bool can_fall_back = can_temper && is_planted_and_unaided() && !asks_for_chains(options_);
    if (can_fall_back && !trial_) {
      Answer glance = call("heat-bath", trial_options(0.1));
      if (glance.is_final()) return glance;
      if (!is_mixing(glance.result, 1.2) && fixed_point()) return fall_back(glance.result);
    }
    Answer answer = trial();
    if (answer.is_final()) return answer;
    if (std::optional<Answer> confirmed = confirm(answer.result)) return std::move(*confirmed);

    if (is_ferromagnetic(graph_) && accepts("cluster")) {
      because("heat-bath did not mix");
      answer = call("cluster", can_temper ? trial_options() : options_);
      if (answer.is_final() || !can_temper) return answer;
    }
    if (is_mixing(answer.result, 1.05) || !can_temper)
      return options_.max_updates ? answer : call(answer.method, options_);
    if (can_fall_back && fixed_point()) return fall_back(answer.result);
    because(answer.method + " did not mix");
    return call("tempering", options_);
  }

  const Answer& trial() {
    if (!trial_) trial_ = call("heat-bath", trial_options());
    return *trial_;
  }

  /// A whole trial gets about a tenth of a sampler's usual budget.
  [[nodiscard]] Options trial_options(double share = 1) const {
    const auto n = static_cast<double>(graph_.size());
    const double terms = (n + (graph_.edge_count() / 2.0)) * graph_.max_states();
    const double sweeps = std::max(400.0, share * std::min(1e9 / terms, 20'000.0));
    Options options = options_;
    if (!options.max_updates) options.max_updates = sweeps * n * chain_count(options_);
    return options;
  }

  /// Under a strong signal the chains all reach one state and stay, which no diagnostic can tell
  /// from being stuck. Message passing that ends in the same place can.
  std::optional<Answer> confirm(const Result& sampled) {
    if (!is_planted_and_unaided() || asks_for_chains(options_)) return std::nullopt;
    if (sampled.chains->watched.empty() || sampled.chains->marginal_error > tolerated_gap) {
      return std::nullopt;
    }
    Answer answer = pass_messages(options_);
    if (!answer.result.converged ||
        disagreement(problem_, sampled, answer.result) > tolerated_gap) {
      return std::nullopt;
    }
    because("but heat-bath, which hardly moves here, agrees with " + answer.method);
    return answer;
  }

  /// The best of eight runs, if it finds a signal, others end there too, and none has a rival.
  [[nodiscard]] std::optional<Answer> find_fixed_point() const {
    std::vector<Answer> runs;
    for (Options again = options_; runs.size() < 8; ++again.seed) {
      runs.push_back(pass_messages(again));
      if (runs.size() == 2 && !runs[0].result.converged && !runs[1].result.converged) break;
    }
    const Answer& best = *std::ranges::min_element(runs, is_better, &Answer::result);
    if (!best.result.converged || !is_polarized(best.result.marginals)) return std::nullopt;
    const Problem up_to_images = best.chose_image ? *without_pins(problem_) : problem_;
    int arrivals = 0;
    for (const Answer& run : runs) {
      if (!run.result.converged) continue;
      const double lead = best.result.log_z.value_or(0) - run.result.log_z.value_or(0);
      if (disagreement(up_to_images, best.result, run.result) <= tolerated_gap) {
        ++arrivals;
      } else if (lead < decisive_log_z) {
        return std::nullopt;
      }
    }
    return arrivals >= 3 ? std::optional(best) : std::nullopt;
  }

  const std::optional<Answer>& fixed_point() {
    if (!std::exchange(sought_fixed_point_, true)) fixed_point_ = find_fixed_point();
    return fixed_point_;
  }

  /// Chains that are stuck on a planted model would be stuck under tempering too, only for longer.
  Answer fall_back(const Result& sampled) {
    if (std::optional<Answer> confirmed = confirm(sampled)) return std::move(*confirmed);
    because("heat-bath did not mix");
    because(fmt::format("{} ends at one fixed point from several starts, which no chain confirmed",
                        fixed_point()->method));
    return *fixed_point();
  }

  const Problem& problem_;
  const FactorGraph& graph_;
  const Options& options_;
  std::optional<Answer> trial_;
  std::optional<Answer> fixed_point_;
  bool sought_fixed_point_ = false;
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
