#include <algorithm>
#include <numeric>

#include "planted/core/parallel.hpp"
#include "samplers/kernels/lanes.hpp"
#include "samplers/kernels/site_sequence.hpp"
#include "samplers/kernels/spins/sparse_updates.hpp"
#include "samplers/kernels/spins/spin_kernels.hpp"

namespace planted::kernels {
namespace {

/// Lone sites are listed this many at a time.
constexpr std::size_t site_list_size = 1024;

/// What all batches share.
struct SparseSetup {
  SparseLayout layout;
  SparseUpdates updates;
  LocalDynamics dynamics;
  std::size_t variables;
  std::vector<std::int8_t> pinned;
  double unit;
  double base_energy;
};

class SparseSampler final : public Sampler {
 public:
  SparseSampler(const SparseSetup& setup, int chains, const Rng& rng)
      : setup_(setup),
        layout_(setup.layout),
        spins_(round_up(layout_.words(), 8)),
        betas_(chains, 1),
        sequence_(setup.dynamics.order, setup.variables, rng.split(0)) {
    std::size_t workers = 1;
    for (const Stage& stage : layout_.stages) {
      workers = std::max(workers, stage.size());
      stage_sizes_.push_back(stage.size());
      for (const Chunk& chunk : stage) {
        if (chunk.is_narrow()) table_reach_ = std::max(table_reach_, chunk.reach);
        if (chunk.reach <= LaneTable::largest_reach)
          lane_reach_ = std::max(lane_reach_, chunk.reach);
      }
    }
    workers_.reserve(workers);
    for (std::size_t k = 1; k <= workers; ++k)
      workers_.emplace_back(setup.dynamics.rule, rng.split(k));

    pass_.spins = spins_.data();
    pass_.words = layout_.words();
    pass_.tie = tie_threshold(setup.dynamics);
    for (int bit = 0; bit < word_bits; ++bit) {
      pass_.active |= std::uint64_t{bit % layout_.lanes < chains} << bit;
    }
    set_pinned_spins();
  }

  void set_state(int chain, std::span<const State> state) override {
    if (target_.empty()) target_ = spins_;
    const std::size_t free_positions = layout_.first_lone + layout_.lone_sites;
    const std::size_t lanes = layout_.lanes;
    for (std::size_t word = 0, position = 0; position < free_positions; ++word) {
      std::uint64_t bits = target_[word];
      for (std::size_t bit = chain; bit < word_bits && position < free_positions; bit += lanes) {
        const Variable i = layout_.order[position++];
        if (i != no_variable) bits ^= (((bits >> bit) & 1) ^ state[i]) << bit;
      }
      target_[word] = bits;
    }
  }

  void set_beta(int chain, double beta) override {
    betas_[chain] = beta;
    betas_changed_ = true;
  }

  void advance(std::uint64_t updates) override {
    reach_target();
    if (betas_changed_) apply_betas();
    if (setup_.dynamics.site_by_site()) {
      update_one_by_one(updates);
    } else {
      for (std::uint64_t done = 0; done < updates; done += setup_.variables) sweep();
    }
  }

  StateBlock states() override {
    reach_target();
    return {.data = spins_.data(),
            .bits = 1,
            .lanes = layout_.lanes,
            .positions = layout_.order.size(),
            .order = layout_.order};
  }

  void energies(std::span<double> out) override {
    reach_target();
    for (std::size_t chain = 0; chain < betas_.size(); ++chain) {
      std::int64_t energy_steps = 0;
      for (const SparseWorker& worker : workers_) {
        for (std::size_t bit = chain; bit < word_bits; bit += layout_.lanes) {
          energy_steps += worker.energy_steps[bit];
        }
      }
      out[chain] = setup_.base_energy + (2 * setup_.unit * static_cast<double>(energy_steps));
    }
  }

  [[nodiscard]] std::optional<std::uint64_t> accepted() const override {
    return flips() - forced_flips_;
  }

 private:
  void set_pinned_spins() {
    const std::uint64_t all_chains = pass_.active >> (word_bits - layout_.lanes);
    for (std::size_t position = layout_.first_lone + layout_.lone_sites;
         position < layout_.order.size(); ++position) {
      const std::size_t bit = position * layout_.lanes;
      if (setup_.pinned[layout_.order[position]] > 0) {
        spins_[bit / word_bits] |= all_chains << (bit % word_bits);
      }
    }
  }

  [[nodiscard]] std::uint64_t flips() const {
    std::uint64_t count = 0;
    for (const SparseWorker& worker : workers_) count += worker.flips;
    return count;
  }

  /// One sweep of forced flips takes all chains to their new states, and finds their energies.
  void reach_target() {
    if (target_.empty()) return;
    const std::uint64_t before = flips();
    pass_.target = target_.data();
    sweep();
    pass_.target = nullptr;
    target_ = Buffer<std::uint64_t>();
    forced_flips_ += flips() - before;
  }

  void apply_betas() {
    for (std::size_t chain = 0; chain < betas_.size(); ++chain) {
      const float gain = cost_factor(2 * setup_.unit * betas_[chain]);
      for (std::size_t bit = chain; bit < word_bits; bit += layout_.lanes) pass_.gains[bit] = gain;
    }
    const bool one_beta = std::equal(betas_.begin() + 1, betas_.end(), betas_.begin());
    pass_.table = one_beta && pass_.gains[0] > tie_width ? &table_ : nullptr;
    if (pass_.table != nullptr) {
      table_.fill(setup_.dynamics.rule, 2 * setup_.unit * betas_[0], table_reach_);
    } else if (lane_reach_ >= 0 && setup_.dynamics.rule == LaneTable::rule &&
               pass_.words >= LaneTable::fewest_words) {
      if (!lane_table_) lane_table_ = std::make_unique<LaneTable>(layout_.lanes, lane_reach_);
      pass_.lane_table = lane_table_.get();
      for (int chain = 0; chain < std::ssize(betas_); ++chain)
        lane_table_->set_gain(chain, 2 * setup_.unit * betas_[chain]);
    }
    betas_changed_ = false;
  }

  void sweep() {
    parallel_stages(stage_sizes_, [this](std::size_t index, std::size_t k) {
      const Stage& stage = layout_.stages[index];
      setup_.updates.chunk(stage[k], pass_, workers_[k * workers_.size() / stage.size()]);
    });
    for (std::size_t first = 0; first < layout_.lone_sites; first += site_list_size) {
      const auto sites =
          std::span(sites_).first(std::min(site_list_size, layout_.lone_sites - first));
      std::iota(sites.begin(), sites.end(), first);
      setup_.updates.lone(layout_, sites, pass_, workers_[0]);
    }
  }

  void update_one_by_one(std::uint64_t updates) {
    const auto is_pinned = [free = layout_.lone_sites](Variable site) { return site >= free; };
    while (updates > 0) {
      auto sites = std::span(sites_).first(std::min<std::uint64_t>(site_list_size, updates));
      sequence_.fill(sites);
      updates -= sites.size();
      if (layout_.lone_sites < setup_.variables) {
        sites = {sites.begin(), std::remove_if(sites.begin(), sites.end(), is_pinned)};
      }
      if (!sites.empty()) setup_.updates.lone(layout_, sites, pass_, workers_[0]);
    }
  }

  SparsePass pass_;
  FlipTable table_;
  std::unique_ptr<LaneTable> lane_table_;
  const SparseSetup& setup_;
  const SparseLayout& layout_;
  Buffer<std::uint64_t> spins_;
  Buffer<std::uint64_t> target_;  ///< states that were set and not yet reached, or empty
  std::vector<double> betas_;
  std::vector<SparseWorker> workers_;  ///< each serves the same part of every stage
  std::vector<std::size_t> stage_sizes_;
  SiteSequence sequence_;
  std::array<std::uint32_t, site_list_size> sites_{};
  std::uint64_t forced_flips_ = 0;
  int table_reach_ = 0;
  int lane_reach_ = -1;  ///< the largest that suits a LaneTable, if any does
  bool betas_changed_ = true;
};

/// One lane needs colours that fill its words. It then wins wherever gathers are not the whole
/// cost, and on graphs whose spins would not stay in cache at a byte each.
bool one_lane_pays(const FactorGraph& graph) {
  constexpr std::size_t smallest = 128;
  constexpr std::size_t in_cache = 500'000;
  constexpr std::size_t high_degree = 10;
  const std::size_t n = graph.size();
  return n >= smallest &&
         (n <= spins_in_registers || n > in_cache || 2 * graph.edge_count() < high_degree * n);
}

int choose_lanes(const FactorGraph& graph, const LocalDynamics& dynamics) {
  if (dynamics.chains == 1) return !dynamics.site_by_site() && one_lane_pays(graph) ? 1 : 8;
  // Two batches of half the width cost little more than one, and can have a thread each.
  const int batch = dynamics.varying_beta ? dynamics.chains : (dynamics.chains + 1) / 2;
  return lanes_for(std::clamp(batch, 2, Kernel::max_batch));
}

}  // namespace

std::unique_ptr<Kernel> sparse_spin_kernel(const FactorGraph& graph, const SpinForm& form,
                                           const LocalDynamics& dynamics) {
  const int lanes = choose_lanes(graph, dynamics);
  const std::optional<SparseUpdates> updates = sparse_updates(lanes, dynamics.chains);
  if (!updates) return nullptr;
  const std::optional<FixedPoint> fixed = FixedPoint::of(form);
  if (!fixed) return nullptr;
  SparseSetup setup{.layout = SparseLayout(graph, form, *fixed, dynamics.site_by_site(), lanes),
                    .updates = *updates,
                    .dynamics = dynamics,
                    .variables = graph.size(),
                    .pinned = form.pinned,
                    .unit = fixed->unit(),
                    .base_energy = fixed->base_energy()};
  return simple_kernel(spin_kernel_traits("sparse", std::min(lanes, dynamics.chains), dynamics),
                       [setup = std::move(setup)](int chains, Rng rng) {
                         return std::make_unique<SparseSampler>(setup, chains, rng);
                       });
}

}  // namespace planted::kernels
