// A Potts edge weighs equal states 1 + gain times as much as different ones, so a cavity belief p
// reaches the other end as the factor 1 + gain × p(a).

#include <algorithm>
#include <cmath>

#include "planted/estimators/message_passing/node_terms.hpp"
#include "planted/estimators/message_passing/propagation.hpp"

namespace planted::message_passing {
namespace {

/// A float32 belief resolves 1 − p down to about this, so it stands in for a colouring's zero.
constexpr double least_factor = 0x1p-23;
constexpr double strongest_repulsion = -10;
constexpr double strongest_attraction = 30;

/// ln(1 + gain).
double coupling(const Edge& edge) { return edge.log_weight(0, 0) - edge.log_weight(0, 1); }

/// `Fixed` is the number of states if loops over them are to be unrolled, and otherwise 0.
template <int Fixed>
class PottsSolver final : public Solver {
 public:
  PottsSolver(const FactorGraph& graph, const Monitor& monitor, double largest_coupling)
      : graph_(graph),
        monitor_(monitor),
        safe_run_(static_cast<std::size_t>(300 / std::max(largest_coupling, 1e-6))),
        slots_(graph),
        beliefs_(graph),
        cavities_(slots_.reverse.size() * states()),
        field_(states()),
        belief_(states()) {
    gains_.reserve(slots_.reverse.size());
    double weight = infinity;
    float gain = 0;
    std::size_t max_degree = 0;
    for (Variable i = 0; i < graph.size(); ++i) {
      max_degree = std::max(max_degree, graph.degree(i));
      graph.for_each_neighbor(i, [&](const Edge& edge) {
        if (edge.weight != weight) gain = std::max(std::expm1(coupling(edge)), least_factor - 1);
        weight = edge.weight;
        gains_.push_back(gain);
      });
    }
    factors_.resize(max_degree * states());
  }

  void reset(const Marginals& beliefs) override {
    beliefs_.reset(beliefs);
    for (Variable i = 0; i < graph_.size(); ++i) {
      for (std::size_t slot = slots_.first[i]; slot < slots_.first[i + 1]; ++slot) {
        std::ranges::copy(beliefs[i], cavity(slot));
      }
    }
  }

  double sweep(double damping) override {
    const std::size_t interval = poll_interval(graph_, states());
    double squares = 0;
    for (std::size_t begin = 0; begin < graph_.size(); begin += interval) {
      monitor_.throw_if_stopped();
      for (Variable i = begin; i < std::min(graph_.size(), begin + interval); ++i) {
        receive(i);
        send(i, damping);
        squares += beliefs_.replace(i, belief_);
      }
    }
    return squares;
  }

  Result measure(bool edge_agreement) override {
    Result result{.marginals = beliefs_.marginals(), .kernel = "potts"};
    const double all_pairs = beliefs_.mean_all_pairs();
    double log_z = graph_.constant() - all_pairs;
    double log_weight = graph_.constant() + all_pairs + beliefs_.mean_fields();
    for (Variable i = 0; i < graph_.size(); ++i) {
      const Normalizer normalizer = receive(i);
      log_z += normalizer.log_scale + std::log(normalizer.sum);
      for (std::size_t k = 0; k < graph_.degree(i); ++k) {
        const Edge edge = graph_.edge(i, k);
        if (edge.to < i) continue;
        const std::size_t slot = slots_.first[i] + k;
        const double equal = cavity_agreement(slot);
        const double edge_z = std::max(1 + (gains_[slot] * equal), least_factor);
        const bool hard = coupling(edge) == forbidden;
        const double agreement = hard ? 0 : (1.0 + gains_[slot]) * equal / edge_z;
        log_z += edge.log_weight(0, 1) - std::log(edge_z);
        log_weight += edge.log_weight(0, 1) + (hard ? 0 : agreement * coupling(edge));
        if (edge_agreement) result.edge_agreement.push_back(agreement);
      }
    }
    result.log_z = log_z;
    result.energy = -log_weight;
    return result;
  }

 private:
  struct Normalizer {
    double log_scale;
    double sum;
  };

  [[nodiscard]] int states() const { return Fixed > 0 ? Fixed : graph_.max_states(); }
  float* cavity(std::size_t slot) { return &cavities_[slot * states()]; }

  double cavity_agreement(std::size_t slot) {
    const float* other = cavity(slots_.reverse[slot]);
    double sum = 0;
    for (int a = 0; a < states(); ++a) sum += static_cast<double>(cavity(slot)[a]) * other[a];
    return sum;
  }

  /// Fills factors_ and belief_.
  Normalizer receive(Variable i) {
    constexpr std::size_t lookahead = 24;
    const int q = states();
    const std::size_t last = slots_.reverse.size() - 1;
    double* __restrict belief = belief_.data();
    double* __restrict factor = factors_.data();
    beliefs_.local_field(i, field_);
    for (std::size_t slot = slots_.first[i];;) {
      std::fill_n(belief, q, 1);
      const std::size_t end = std::min<std::size_t>(slots_.first[i + 1], slot + safe_run_);
      for (; slot < end; ++slot, factor += q) {
        const float* ahead = cavity(slots_.reverse[std::min(slot + lookahead, last)]);
        __builtin_prefetch(ahead);
        __builtin_prefetch(ahead + q - 1);
        const float* message = cavity(slots_.reverse[slot]);
        const double gain = gains_[slot];
        for (int a = 0; a < q; ++a) {
          factor[a] = 1 + (gain * message[a]);
          belief[a] *= factor[a];
        }
      }
      if (end == slots_.first[i + 1]) break;
      for (int a = 0; a < q; ++a) field_[a] += std::log(belief[a]);
    }
    const double top = std::ranges::max(field_);
    for (int a = 0; a < q; ++a) belief[a] *= std::exp(field_[a] - top);
    return {top, normalize(std::span(belief, q))};
  }

  void send(Variable i, double damping) {
    const int q = states();
    const double* __restrict belief = belief_.data();
    double* __restrict factor = factors_.data();
    for (std::size_t slot = slots_.first[i]; slot < slots_.first[i + 1]; ++slot, factor += q) {
      for (int a = 0; a < q; ++a) factor[a] = belief[a] / factor[a];
      const double scale = (1 - damping) / std::accumulate(factor, factor + q, 0.0);
      float* out = cavity(slot);
      for (int a = 0; a < q; ++a) out[a] = (scale * factor[a]) + (damping * out[a]);
    }
  }

  const FactorGraph& graph_;
  const Monitor& monitor_;
  std::size_t safe_run_;  ///< so many factors can be multiplied without overflow or underflow
  Slots slots_;
  Beliefs beliefs_;
  Buffer<float> gains_;
  Buffer<float> cavities_;

  std::vector<double> field_;
  std::vector<double> belief_;
  std::vector<double> factors_;
};

}  // namespace

std::unique_ptr<Solver> potts_solver(const FactorGraph& graph, const Monitor& monitor) {
  const Structure& structure = graph.structure();
  if (!structure.potts || !structure.same_states || graph.max_states() < 2) return nullptr;
  // Only logarithms tell a contradiction between pins from a very small weight.
  if (structure.hard_couplings && structure.hard_fields) return nullptr;
  double largest = 0;
  bool moderate = true;
  graph.for_each_edge([&](const Edge& edge) {
    const double value = coupling(edge);
    moderate &= value == forbidden || (value > strongest_repulsion && value < strongest_attraction);
    largest = std::max(largest, value == forbidden ? -std::log(least_factor) : std::abs(value));
  });
  if (!moderate) return nullptr;

  const double states = graph.max_states();
  require_memory((graph.edge_count() * (16 + (8 * states))) + (graph.size() * 24 * states),
                 "belief propagation");
  switch (graph.max_states()) {
    case 2:
      return std::make_unique<PottsSolver<2>>(graph, monitor, largest);
    case 3:
      return std::make_unique<PottsSolver<3>>(graph, monitor, largest);
    case 4:
      return std::make_unique<PottsSolver<4>>(graph, monitor, largest);
    case 5:
      return std::make_unique<PottsSolver<5>>(graph, monitor, largest);
    default:
      return std::make_unique<PottsSolver<0>>(graph, monitor, largest);
  }
}

}  // namespace planted::message_passing
