#include <algorithm>
#include <cmath>
#include <map>

#include "planted/core/instruction_set.hpp"
#include "planted/estimators/message_passing/node_terms.hpp"
#include "planted/estimators/message_passing/parity_kernel.hpp"
#include "planted/estimators/message_passing/propagation.hpp"
#include "planted/graph/bit_terms.hpp"
#include "planted/graph/constraints.hpp"

namespace planted::message_passing {
namespace {

/// No sum of messages outweighs this field, and a double still holds them beside it.
constexpr double pinned_log_odds = 1e9;

/// Stronger terms could be felt beside a message that was cut off.
constexpr double strongest_parity = max_parity_log_odds / 2;

double minority_of(double log_odds) { return 1 / (1 + std::exp(std::abs(log_odds))); }

class ParitySolver final : public Solver {
 public:
  ParitySolver(const FactorGraph& graph, const Monitor& monitor)
      : graph_(graph),
        monitor_(monitor),
        totals_(round_up(graph.size() + 1, parity_lanes)),
        chances_(totals_.size()) {
    struct Place {
      std::size_t count = 0;
      std::size_t first_term = 0;
      std::size_t first_slot = 0;
    };
    std::map<std::pair<bool, std::size_t>, Place> places;
    const auto place_of = [&](const BitTerm& term) -> Place& {
      return places[{term.is_clause(), term.scope.size()}];
    };
    for_each_bit_term(graph, [&](const BitTerm& term) { ++place_of(term).count; });
    std::size_t slots = 0;
    for (auto& [shape, place] : places) {
      const auto [is_clause, size] = shape;
      const std::size_t groups = ceil_div(place.count, parity_lanes);
      place = {0, sizes_.size() * parity_lanes, slots};
      sizes_.insert(sizes_.end(), groups, size);
      if (!is_clause) parity_groups_ = sizes_.size();
      slots += groups * parity_lanes * size;
    }
    require_memory((10.0 * slots) + (40.0 * graph.size()), "belief propagation");
    // Spare lanes hold terms that say nothing, on a variable past the last.
    members_.assign(slots, graph.size());
    messages_.resize(slots);
    noise_.assign(sizes_.size() * parity_lanes, 0.5F);
    for_each_bit_term(graph, [&](const BitTerm& term) {
      Place& place = place_of(term);
      const std::size_t lane = place.count % parity_lanes;
      std::size_t slot = place.first_slot + ((place.count - lane) * term.scope.size()) + lane;
      for (std::size_t k = 0; k < term.scope.size(); ++k, slot += parity_lanes) {
        members_[slot] = term.scope[k];
        if (term.is_clause() && term.negated[k] == 0) messages_[slot] = -0.0F;
      }
      noise_[place.first_term + place.count++] =
          std::copysign(minority_of(term.penalty), term.odd ? -1 : 1);
      best_log_weight_ += term.held;
    });
  }

  void reset(const Marginals& beliefs) override {
    std::vector<double> cavities(totals_.size());
    std::ranges::fill(totals_, 0);
    for (Variable i = 0; i < graph_.size(); ++i) {
      cavities[i] = bounded(std::log(beliefs[i][0] / beliefs[i][1]));
      totals_[i] = field(i);
      chances_[i] = beliefs[i][1];
    }
    for (float& message : messages_) message = std::copysign(0.0F, message);
    update_parities(groups(), totals_.data(), 0, cavities.data());
  }

  double sweep(double damping) override {
    monitor_.throw_if_stopped();
    update_parities(groups(), totals_.data(), damping);
    return 2 * update_chances(totals_, chances_.data());
  }

  // With beliefs b and cavities c, Bethe's ln Z is the sum over variables of the mean field plus
  // the entropy of b, and over terms of ln Z_f plus each member's divergence of b from c.
  Result measure(bool /*edge_agreement*/) override {
    Result result{
        .marginals = Marginals(graph_.size(), 2),
        .kernel = (parity_groups_ < sizes_.size() ? "clauses/" : "parities/") + instruction_set()};
    std::vector<double> entropies(graph_.size());
    double log_z = 0;
    for (Variable i = 0; i < graph_.size(); ++i) {
      const double minority = minority_of(totals_[i]);
      result.marginals[i][totals_[i] < 0 ? 0 : 1] = minority;
      result.marginals[i][totals_[i] < 0 ? 1 : 0] = 1 - minority;
      log_z += entropies[i] = (minority * std::abs(totals_[i])) - std::log1p(-minority);
    }
    double log_weight =
        graph_.constant() + best_log_weight_ + mean_node_terms(graph_, result.marginals);
    log_z += log_weight;
    saturated_ = false;
    std::size_t first = 0;
    for (std::size_t term = 0; term < noise_.size(); ++term) {
      const std::size_t size = sizes_[term / parity_lanes];
      const std::size_t end = first + (size * parity_lanes);
      const std::size_t own = first + (term % parity_lanes);
      if ((term + 1) % parity_lanes == 0) first = end;
      if (members_[own] == graph_.size()) continue;
      bool fails = std::signbit(noise_[term]);
      double wrong = 0;    // the chance that the members' likeliest parity is not theirs
      double holds = 0;    // the chance that some literal is true
      double product = 1;  // of the likelier states' chances, which is logged now and then
      for (std::size_t slot = own; slot < end; slot += parity_lanes) {
        const Variable i = members_[slot];
        const double cavity = totals_[i] - messages_[slot];
        const double minority = minority_of(cavity);
        fails ^= cavity < 0;
        wrong += minority * (1 - (2 * wrong));
        holds +=
            (1 - holds) * ((cavity < 0) == std::signbit(messages_[slot]) ? 1 - minority : minority);
        log_z += (result.marginals[i][cavity < 0 ? 0 : 1] * std::abs(cavity)) - entropies[i];
        product *= 1 - minority;
        if (product < 1e-200) log_z -= std::log(std::exchange(product, 1));
        saturated_ |=
            cavity * messages_[slot] < 0 &&
            std::min<double>(std::abs(cavity), std::abs(messages_[slot])) > strongest_parity;
      }
      const double noise = std::abs(noise_[term]);
      const double penalty = noise / (1 - noise);
      if (term / parity_lanes >= parity_groups_) {
        fails = true;
        wrong = holds;
      }
      const double failing = (fails ? 1 - wrong : wrong) * penalty;
      const double sum = failing + (fails ? wrong : 1 - wrong);
      log_z += std::log(sum / product);
      if (failing > 0) log_weight += failing / sum * std::log(penalty);
    }
    result.log_z = log_z;
    result.energy = -log_weight;
    return result;
  }

  [[nodiscard]] bool lost_precision() const override { return saturated_; }

 private:
  static double bounded(double log_odds) {
    return std::clamp(log_odds, -pinned_log_odds, pinned_log_odds);
  }
  [[nodiscard]] double field(Variable i) const {
    return bounded(graph_.field(i, 0) - graph_.field(i, 1));
  }
  ParityGroups groups() {
    return {sizes_, parity_groups_, members_.data(), messages_.data(), noise_.data()};
  }

  FactorGraph graph_;
  const Monitor& monitor_;
  std::vector<std::uint32_t> sizes_;
  std::size_t parity_groups_ = 0;
  Buffer<Variable> members_;
  Buffer<float> messages_;
  Buffer<float> noise_;
  std::vector<double> totals_;
  std::vector<float> chances_;
  double best_log_weight_ = 0;  ///< if no term failed
  bool saturated_ = false;      ///< two messages that may have been cut off oppose each other
};

}  // namespace

std::unique_ptr<Solver> parity_solver(const FactorGraph& graph, const Monitor& monitor) {
  const auto is_resolved = [](const BitTerm& term) {
    return term.penalty <= strongest_parity || std::isinf(term.penalty);
  };
  if (!has_only_bit_terms(graph, is_resolved)) return nullptr;
  // A message that is cut off would fade along a chain of implications, so logic follows those.
  return std::make_unique<ParitySolver>(arc_consistent(graph), monitor);
}

}  // namespace planted::message_passing
