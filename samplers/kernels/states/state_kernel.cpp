#include "samplers/kernels/states/state_kernel.hpp"

#include <algorithm>
#include <bit>

#include "planted/core/instruction_set.hpp"
#include "samplers/kernels/lanes.hpp"
#include "samplers/kernels/states/state_sampler.hpp"

namespace planted::kernels {

namespace {

using namespace states;

class StateKernel final : public Kernel {
 public:
  StateKernel(Plan plan, int batch_size) : plan_(std::move(plan)), batch_size_(batch_size) {}

  [[nodiscard]] std::string name() const override {
    return fmt::format("{}/{}", plan_.engine.name, instruction_set());
  }
  [[nodiscard]] int batch_size() const override { return batch_size_; }
  [[nodiscard]] bool single_steps() const override {
    return plan_.dynamics.single_steps || plan_.dynamics.order == Order::Random;
  }

  [[nodiscard]] std::unique_ptr<Sampler> start(int chains, Rng rng) const override {
    return state_sampler(plan_, chains, rng);
  }

 private:
  Plan plan_;
  int batch_size_;
};

/// A row of sites costs about three vectors of chains, but its chains can run on separate threads.
constexpr double row_cost = 1.8;

/// In random order, more chains than this are faster side by side in a vector.
constexpr int most_chains_for_drawn_sites = 2;

bool sites_are_faster(std::size_t n, std::size_t rows, int chains) {
  const std::size_t vectors = n * ceil_div(chains, vector_lanes());
  return row_cost * static_cast<double>(rows * chains) < static_cast<double>(vectors);
}

}  // namespace

std::unique_ptr<Kernel> state_kernel(const FactorGraph& graph, const LocalDynamics& dynamics,
                                     StateLanes lanes) {
  const std::size_t width = vector_lanes();
  const std::optional<StateForm> form = width > 1 ? state_form(graph) : std::nullopt;
  if (!form) return nullptr;
  const auto make = [&](Engine engine, Layout layout, std::size_t batch, std::size_t least) {
    Plan plan{*form, std::move(layout), dynamics, engine, lanes_for(std::max(batch, least))};
    return std::make_unique<StateKernel>(std::move(plan), static_cast<int>(batch));
  };
  const std::size_t n = graph.size();
  const auto chains = static_cast<std::size_t>(dynamics.chains);

  if (graph.couplings()->is_dense()) {
    // Chains of one batch share the rows that they read, and batches share out the threads.
    const std::size_t batch = std::clamp<std::size_t>(chains / 4, 1, 16);
    return make(dense_engine(), lay_out(*form, order_by_degree(graph), 1), batch, 1);
  }
  if (dynamics.order == Order::Random &&
      (lanes == StateLanes::Sites ||
       (lanes == StateLanes::Fastest && dynamics.chains <= most_chains_for_drawn_sites))) {
    return make(drawn_sites_engine(), lay_out(*form, order_by_degree(graph), 1), 1, 1);
  }
  if (dynamics.order == Order::Sweep && !dynamics.single_steps && lanes != StateLanes::Chains) {
    const auto worthwhile = [&](std::size_t positions) {
      return lanes == StateLanes::Sites ||
             sites_are_faster(n, ceil_div(positions, width), dynamics.chains);
    };
    if (worthwhile(n)) {
      std::vector<Variable> order = order_by_color(graph, width);
      if (worthwhile(order.size())) {
        return make(site_lanes_engine(), lay_out(*form, std::move(order), width), 1, 1);
      }
    }
  }
  const std::size_t batch = std::min<std::size_t>(chains, chains < 64 ? max_lanes : 32);
  return make(chain_lanes_engine(), lay_out(*form, order_by_degree(graph), 1), batch, width);
}

}  // namespace planted::kernels
