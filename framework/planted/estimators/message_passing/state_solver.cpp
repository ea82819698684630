#include <algorithm>
#include <cmath>

#include "planted/core/instruction_set.hpp"
#include "planted/estimators/message_passing/node_terms.hpp"
#include "planted/estimators/message_passing/propagation.hpp"
#include "planted/estimators/message_passing/state_couplings.hpp"
#include "planted/estimators/message_passing/state_kernel.hpp"
#include "planted/graph/assortative.hpp"
#include "planted/graph/builder.hpp"
#include "planted/graph/constraints.hpp"
#include "planted/graph/strengths.hpp"

namespace planted::message_passing {
namespace {

class StateSolver final : public Solver {
 public:
  StateSolver(const FactorGraph& graph, MessageLayout layout, StateCouplings couplings,
              const std::vector<bool>& possible, const Monitor& monitor, bool pair_marginals)
      : graph_(graph),
        monitor_(monitor),
        pair_marginals_(pair_marginals),
        states_(graph.max_states()),
        stride_(padded_states(states_)),
        layout_(std::move(layout)),
        couplings_(std::move(couplings)),
        cavities_(layout_.slots() * stride_),
        beliefs_(graph.size() * stride_),
        mean_field_(stride_),
        totals_(states_),
        moved_(layout_.tasks() * moved_step()),
        squares_(layout_.tasks()) {
    store_fields(possible);
    if (graph.all_pairs()) store_all_pairs(*graph.all_pairs());
    arrays_ = {.states = states_,
               .stride = stride_,
               .slots = layout_.slots(),
               .first_slots = layout_.group_slots.data(),
               .reverse = layout_.reverse.data(),
               .strengths = couplings_.strengths.empty() ? nullptr : couplings_.strengths.data(),
               .table_of_slot = couplings_.table_of_slot.data(),
               .cavities = cavities_.data(),
               .profile = couplings_.profile.data(),
               .tables = couplings_.tables.data(),
               .fields = fields_.data(),
               .field_step = fields_.size() > stride_ ? stride_ : 0,
               .weights = weights_.empty() ? nullptr : weights_.data(),
               .beliefs = beliefs_.data(),
               .all_pairs = all_pairs_.data(),
               .mean_field = mean_field_.data()};
  }

  void reset(const Marginals& beliefs) override {
    for_each_position([&](std::size_t position, Variable i) {
      float* belief = &beliefs_[position * stride_];
      std::ranges::copy(beliefs[i], belief);
      for (std::size_t k = 0; k < graph_.degree(i); ++k) {
        std::copy_n(belief, stride_, &cavities_[(layout_.group_slots[position] + k) * stride_]);
      }
    });
    count_totals();
  }

  double sweep(double damping) override {
    double squares = 0;
    const auto update = [&](std::size_t task, std::size_t begin, std::size_t end) {
      float* moved = &moved_[task * moved_step()];
      std::fill_n(moved, stride_, 0);
      squares_[task] = update_states(arrays_, begin, end, damping, moved);
    };
    layout_.for_each_stage(monitor_, update, [&](std::size_t first, std::size_t last) {
      for (std::size_t task = first; task < last; ++task) {
        squares += squares_[task];
        for (std::size_t a = 0; a < states_; ++a) totals_[a] += moved_[(task * moved_step()) + a];
      }
      refresh_mean_field();
    });
    return squares;
  }

  Result measure(bool edge_agreement) override {
    Buffer<float> agreements(edge_agreement ? layout_.slots() : 0);
    std::vector<EdgeSums> sums(layout_.tasks());
    std::vector<double> log_z(layout_.tasks());
    layout_.for_each_task(monitor_, [&](std::size_t task, std::size_t begin, std::size_t end) {
      sums[task] =
          measure_edges(couplings_, arrays_, layout_.group_slots[begin], layout_.group_slots[end],
                        edge_agreement ? agreements.data() : nullptr);
      log_z[task] = measure_states(arrays_, begin, end) - sums[task].log_z;
    });
    count_totals();
    Result result{.marginals = Marginals(graph_.size(), graph_.max_states()),
                  .kernel = (couplings_.tables.empty() ? "potts/" : "states/") + instruction_set()};
    for_each_position([&](std::size_t position, Variable i) {
      std::copy_n(&beliefs_[position * stride_], states_, result.marginals[i].begin());
      normalize(result.marginals[i]);
    });

    result.log_z =
        graph_.constant() + couplings_.log_scale + mean_node_terms(graph_, result.marginals);
    result.energy = -*result.log_z;
    least_fit_ = 1;
    *result.log_z += std::accumulate(log_z.begin(), log_z.end(), 0.0);
    for (const EdgeSums& part : sums) {
      *result.energy -= part.log_weight;
      least_fit_ = std::min(least_fit_, part.least_fit);
    }
    if (edge_agreement) list_edges(agreements, result);
    return result;
  }

  /// An entry that was raised matters once its edge fits hardly better than that.
  [[nodiscard]] bool lost_precision() const override {
    return couplings_.floored && least_fit_ < 1e4 * std::exp(-table_log_range);
  }

 private:
  /// Each task has its own cache lines.
  [[nodiscard]] std::size_t moved_step() const { return round_up(stride_, 32); }

  template <class Visit>
  void for_each_position(Visit visit) {
    layout_.for_each_task(monitor_, [&](std::size_t /*task*/, std::size_t begin, std::size_t end) {
      for (std::size_t position = begin; position < end; ++position) {
        visit(position, layout_.variables[position]);
      }
    });
  }

  /// Puts what was measured by slot into the order of the graph's edges.
  void list_edges(const Buffer<float>& agreements, Result& result) {
    const std::size_t cells = pair_marginals_ ? states_ * states_ : 0;
    std::vector<std::size_t> edges_before(graph_.size() + 1);
    graph_.for_each_edge([&](const Edge& edge) { ++edges_before[edge.from + 1]; });
    std::partial_sum(edges_before.begin(), edges_before.end(), edges_before.begin());
    result.edge_agreement.resize(graph_.edge_count());
    result.pair_marginals.resize(graph_.edge_count() * cells);
    for_each_position([&](std::size_t position, Variable i) {
      // Positions are in another order than edges, so each variable's place is fetched ahead.
      const Variable later =
          layout_.variables[std::min<std::size_t>(position + 6, graph_.size() - 1)];
      __builtin_prefetch(result.edge_agreement.data() + edges_before[later], 1);
      for (std::size_t k = edges_before[later] * cells; k < edges_before[later + 1] * cells; k += 8)
        __builtin_prefetch(&result.pair_marginals[k], 1);
      // A row's higher neighbours come last.
      std::size_t slot = layout_.group_slots[position + 1];
      for (std::size_t edge = edges_before[i + 1]; edge-- > edges_before[i];) {
        result.edge_agreement[edge] = agreements[--slot];
        if (cells > 0) write_joint(arrays_, slot, &result.pair_marginals[edge * cells]);
      }
    });
  }

  void store_fields(const std::vector<bool>& possible) {
    const bool alike = !graph_.structure().has_fields &&
                       std::find(possible.begin(), possible.end(), false) == possible.end();
    const std::size_t rows = alike ? 1 : graph_.size();
    fields_.assign(rows * stride_, impossible_field);
    for (std::size_t position = 0; position < rows; ++position) {
      const Variable i = layout_.variables[position];
      const auto field = [&](std::size_t a) {
        return possible[(i * states_) + a] ? graph_.field(i, a) : forbidden;
      };
      double top = forbidden;
      for (std::size_t a = 0; a < states_; ++a) top = std::max(top, field(a));
      if (top == forbidden) throw contradiction(i);
      for (std::size_t a = 0; a < states_; ++a) {
        fields_[(position * stride_) + a] = std::max<double>(field(a) - top, impossible_field);
      }
    }
  }

  void store_all_pairs(const AllPairs& term) {
    for (const Variable i : layout_.variables) weights_.push_back(term.weights[i]);
    if (couplings_.tables.empty()) {
      all_pairs_.assign(stride_, 0);
      std::ranges::copy(diagonal_excess(term.table), all_pairs_.begin());
      return;
    }
    all_pairs_.resize(states_ * stride_);
    for (std::size_t b = 0; b < states_; ++b) {
      for (std::size_t a = 0; a < states_; ++a) all_pairs_[(b * stride_) + a] = term.table(a, b);
    }
  }

  void count_totals() {
    std::ranges::fill(totals_, 0);
    for (std::size_t position = 0; position < weights_.size(); ++position) {
      for (std::size_t a = 0; a < states_; ++a) {
        totals_[a] += weights_[position] * beliefs_[(position * stride_) + a];
      }
    }
    refresh_mean_field();
  }

  /// The mean field is held relative to that on state 0, which keeps it small enough for float32.
  void refresh_mean_field() {
    if (weights_.empty()) return;
    const Table& table = graph_.all_pairs()->table;
    const auto field_on = [&](std::size_t a) {
      if (couplings_.tables.empty()) return (table(a, a) - table(0, 1)) * totals_[a];
      return std::inner_product(totals_.begin(), totals_.end(), &table.entries()[a * states_], 0.0);
    };
    const double first = field_on(0);
    for (std::size_t a = 0; a < states_; ++a) mean_field_[a] = field_on(a) - first;
  }

  const FactorGraph& graph_;
  const Monitor& monitor_;
  bool pair_marginals_;
  std::size_t states_;
  std::size_t stride_;
  MessageLayout layout_;
  StateCouplings couplings_;
  Buffer<float> cavities_;
  Buffer<float> beliefs_;
  Buffer<float> fields_;
  Buffer<float> weights_;
  Buffer<float> all_pairs_;
  Buffer<float> mean_field_;
  std::vector<double> totals_;  ///< Σ_i u_i × belief
  StateArrays arrays_;
  double least_fit_ = 1;

  // These are kept for each task, so that sums ignore the thread count.
  Buffer<float> moved_;
  std::vector<double> squares_;
};

/// Whether padding every variable to the most states would cost more than vectors gain.
bool has_uneven_states(const FactorGraph& graph) {
  if (graph.structure().same_states) return false;
  double entries = 0;
  graph.for_each_edge([&](const Edge& edge) { entries += edge.table->entries().size(); });
  return 1.0 * graph.edge_count() * graph.max_states() * graph.max_states() > 100 * entries;
}

/// How far the all-pairs table's rows differ, on average over the prior. Small groups may have
/// large entries, which little weight ever multiplies.
double typical_range(const FactorGraph& graph) {
  std::vector<double> prior(graph.max_states());
  for (Variable i = 0; i < graph.size(); i += 1 + (graph.size() / 64)) {
    std::vector<double> own = fields_of(graph, i);
    softmax(own);
    std::ranges::transform(own, prior, prior.begin(), std::plus());
  }
  normalize(prior);
  std::vector<double> means(prior.size());
  for (std::size_t a = 0; a < means.size(); ++a) {
    for (std::size_t b = 0; b < means.size(); ++b)
      means[a] +=
          std::abs(graph.all_pairs()->table(a, b) - graph.all_pairs()->table(0, b)) * prior[b];
  }
  return std::ranges::max(means);
}

}  // namespace

std::unique_ptr<Solver> state_solver(const FactorGraph& graph, const Monitor& monitor,
                                     bool pair_marginals) {
  constexpr double strongest_mean_field = 1e6;
  const std::size_t states = graph.max_states();
  if (states < 2 || graph.edge_count() == 0 || has_uneven_states(graph)) return nullptr;
  const std::size_t stride = padded_states(states);
  const std::size_t work_per_slot = has_strengths(graph) ? stride : stride * states / 2;
  LayoutRequest request{.slots_per_task = 1 + (65536 / (work_per_slot + 8))};
  if (const auto& term = graph.all_pairs()) {
    const double range = range_of(term->table.entries());
    for (const double u : term->weights) request.feedback.push_back(u * u * range / states);
    const double weight = largest_magnitude(term->weights) * sum_of_magnitudes(term->weights);
    // A block model's entries are probabilities over two relative degrees, so below 1000 unless a
    // group's degrees are a thirtieth of the mean. Larger ones go with edges that fill states
    // however rare, and then the prior says nothing of the field.
    if (weight * (range < 1000 ? typical_range(graph) : range) > strongest_mean_field)
      return nullptr;
  }
  require_memory((graph.edge_count() * (16 + (8.0 * stride))) + (graph.size() * 32.0 * stride),
                 "belief propagation");
  const std::vector<bool> possible = possible_states(graph);
  std::optional<MessageLayout> layout = arrange(graph, request);
  if (!layout) return nullptr;
  std::optional<StateCouplings> couplings = state_couplings(graph, *layout);
  if (!couplings) return nullptr;
  return std::make_unique<StateSolver>(graph, std::move(*layout), std::move(*couplings), possible,
                                       monitor, pair_marginals);
}

}  // namespace planted::message_passing
