#include <algorithm>
#include <cmath>

#include "planted/core/instruction_set.hpp"
#include "planted/estimators/message_passing/node_terms.hpp"
#include "planted/estimators/message_passing/potts_kernel.hpp"
#include "planted/estimators/message_passing/propagation.hpp"

namespace planted::message_passing {
namespace {

/// A float32 belief resolves 1 − p down to about this, so it stands in for a colouring's zero.
constexpr double least_factor = 0x1p-23;
constexpr double strongest_repulsion = -10;
constexpr double strongest_attraction = 30;

/// ln(1 + gain).
double coupling(const Edge& edge) { return edge.log_weight(0, 0) - edge.log_weight(0, 1); }

std::size_t padded(int states) { return states == 2 ? 2 : round_up(states, 4); }

class PottsSolver final : public Solver {
 public:
  PottsSolver(const FactorGraph& graph, const Monitor& monitor, double largest_coupling)
      : graph_(graph),
        monitor_(monitor),
        safe_run_(static_cast<std::size_t>(300 / std::max(largest_coupling, 1e-6))),
        states_(graph.max_states()),
        stride_(padded(graph.max_states())),
        kernel_(potts_kernel(stride_)),
        slots_(graph),
        beliefs_(graph),
        cavities_(slots_.reverse.size() * stride_),
        field_(states_),
        product_(stride_),
        belief_(stride_) {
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
    factors_.resize(max_degree * stride_);
    arrays_ = {stride_, gains_.size(), slots_.reverse.data(), gains_.data(), cavities_.data()};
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
    const std::size_t interval = poll_interval(graph_, states_);
    double squares = 0;
    for (std::size_t begin = 0; begin < graph_.size(); begin += interval) {
      monitor_.throw_if_stopped();
      for (Variable i = begin; i < std::min(graph_.size(), begin + interval); ++i) {
        receive(i);
        kernel_.send(arrays_, slots_.first[i], slots_.first[i + 1], factors_.data(), belief_.data(),
                     damping);
        squares += beliefs_.replace(i, std::span(belief_).first(states_), damping);
      }
    }
    return squares;
  }

  Result measure(bool edge_agreement) override {
    Result result{.marginals = beliefs_.marginals(), .kernel = "potts/" + instruction_set()};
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

  float* cavity(std::size_t slot) { return &cavities_[slot * stride_]; }

  double cavity_agreement(std::size_t slot) {
    const float* other = cavity(slots_.reverse[slot]);
    double sum = 0;
    for (std::size_t a = 0; a < states_; ++a)
      sum += static_cast<double>(cavity(slot)[a]) * other[a];
    return sum;
  }

  /// Fills factors_ and belief_.
  Normalizer receive(Variable i) {
    const std::size_t first = slots_.first[i];
    const std::size_t last = slots_.first[i + 1];
    beliefs_.local_field(i, field_);
    for (std::size_t begin = first;; begin += safe_run_) {
      const std::size_t end = std::min(last, begin + safe_run_);
      kernel_.receive(arrays_, begin, end, factors_.data() + ((begin - first) * stride_),
                      product_.data());
      if (end == last) break;
      for (std::size_t a = 0; a < states_; ++a) field_[a] += std::log(product_[a]);
    }
    const double top = std::ranges::max(field_);
    for (std::size_t a = 0; a < states_; ++a) belief_[a] = product_[a] * std::exp(field_[a] - top);
    return {top, normalize(std::span(belief_).first(states_))};
  }

  const FactorGraph& graph_;
  const Monitor& monitor_;
  std::size_t safe_run_;  ///< so many factors can be multiplied without overflow or underflow
  std::size_t states_;
  std::size_t stride_;
  PottsKernel kernel_;
  Slots slots_;
  Beliefs beliefs_;
  Buffer<float> gains_;
  Buffer<float> cavities_;
  PottsArrays arrays_;

  std::vector<double> field_;
  std::vector<double> product_;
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

  const auto states = static_cast<double>(padded(graph.max_states()));
  require_memory((graph.edge_count() * (16 + (8 * states))) + (graph.size() * 24 * states),
                 "belief propagation");
  return std::make_unique<PottsSolver>(graph, monitor, largest);
}

}  // namespace planted::message_passing
