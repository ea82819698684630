#include "samplers/kernels/vector_kernels.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <optional>

#include "planted/core/instruction_set.hpp"
#include "planted/graph/bit_terms.hpp"
#include "planted/inference/simple_kernel.hpp"
#include "samplers/kernels/parities/parity_layout.hpp"
#include "samplers/kernels/parities/parity_updates.hpp"
#include "samplers/kernels/parities/single_chain.hpp"
#include "samplers/kernels/site_sequence.hpp"

namespace planted::kernels {
namespace {

/// Any β is raised to this, at which a hard constraint of cost_factor(∞) still holds, and no weak
/// term has an effect.
constexpr double least_beta = 1e-20;

template <class Word>
class ParitySampler final : public Sampler {
 public:
  static constexpr int lanes = 8 * sizeof(Word);

  ParitySampler(const ParityLayout& layout, const LocalDynamics& dynamics, int chains,
                const Rng& rng)
      : noise_(dynamics.rule, rng),
        digits_(rng.split(VectorRngState::lanes + 1)),
        rng_(rng.split(VectorRngState::lanes + 2)),
        layout_(layout),
        dynamics_(dynamics),
        sites_(dynamics.order, layout.order.size(), rng.split(VectorRngState::lanes)),
        failed_(layout.fails_at_zero.size()),
        high_digits_(failed_.size() * layout.high_digits),
        states_(round_up(layout.order.size(), 8)),
        chains_{layout.first.data(),
                layout.around.data(),
                layout.has_only_weak_parities() ? nullptr : layout.memberships.data(),
                layout.penalties,
                layout.strong_terms,
                failed_,
                high_digits_.data(),
                layout.high_digits,
                states_.data(),
                betas_.data(),
                static_cast<Word>(~std::uint64_t{0} >> (64 - chains)),
                tie_threshold(dynamics)},
        in_bytes_(layout.has_only_weak_parities() && layout.shared_penalty > 0 &&
                  loops_.count_failures != nullptr) {
    betas_.fill(1);
  }

  void set_state(int chain, std::span<const State> state) override {
    const auto bit = static_cast<Word>(Word{1} << chain);
    for (std::size_t position = 0; position < state.size(); ++position)
      states_[position] = (states_[position] & ~bit) | (state[layout_.order[position]] * bit);
    stale_ = true;
  }

  void set_beta(int chain, double beta) override {
    betas_[chain] = cost_factor(std::max(beta, least_beta));
    betas_changed_ = true;
  }

  void advance(std::uint64_t updates) override {
    refresh();
    if (std::exchange(betas_changed_, false)) fill_table();
    std::array<Variable, 256> buffer{};
    for (std::uint64_t done = 0; done < updates; done += buffer.size()) {
      auto positions =
          std::span(buffer).first(std::min<std::uint64_t>(buffer.size(), updates - done));
      sites_.fill(positions);
      if (!layout_.pinned.empty()) {
        const auto is_pinned = [&](Variable position) { return layout_.pinned[position]; };
        positions =
            positions.first(positions.size() - std::ranges::remove_if(positions, is_pinned).size());
      }
      accepted_ += by_table_ ? loops_.update_by_table(chains_, positions, table_, digits_, rng_)
                             : loops_.update(chains_, positions, noise_);
    }
  }

  StateBlock states() override {
    return {states_.data(), 1, lanes, layout_.order.size(), layout_.order};
  }

  void energies(std::span<double> out) override {
    refresh();
    std::array<double, lanes> sums{};
    in_bytes_ ? loops_.count_failures(failed_, sums.data())
              : loops_.sum_penalties(chains_, sums.data());
    for (std::size_t chain = 0; chain < out.size(); ++chain)
      out[chain] = layout_.least_energy + (sums[chain] * (in_bytes_ ? layout_.shared_penalty : 1));
  }

  [[nodiscard]] std::optional<std::uint64_t> accepted() const override { return accepted_; }

 private:
  /// Works out which terms fail, once for all the states that were set.
  void refresh() {
    if (!std::exchange(stale_, false)) return;
    for (std::size_t term = 0; term < failed_.size(); ++term)
      failed_[term] = layout_.fails_at_zero[term] ? chains_.live : 0;
    std::ranges::fill(high_digits_, 0);
    for (std::size_t position = 0; position < layout_.order.size(); ++position) {
      const Word state = states_[position];
      for (std::size_t k = layout_.first[position]; k < layout_.first[position + 1]; ++k) {
        if (layout_.has_only_weak_parities()) {
          failed_[layout_.around[k]] ^= state;
        } else {
          chains_.flip(k, 0, chains_.truth(k, state) & chains_.live);
        }
      }
    }
  }

  /// A table takes half of the ties, which Metropolis does only in a fixed order.
  void fill_table() {
    const auto betas = std::span(betas_).first(std::popcount(chains_.live));
    const double gain = betas[0] * layout_.shared_penalty;
    by_table_ = in_bytes_ && layout_.most_terms <= byte_reach && gain > tie_width &&
                std::ranges::min(betas) == std::ranges::max(betas) &&
                (dynamics_.rule == Rule::HeatBath || dynamics_.order == Order::Sweep);
    if (by_table_) table_.fill(dynamics_.rule, gain, layout_.most_terms);
  }

  Noise noise_;
  VectorRngState digits_;
  FlipTable table_;
  Rng rng_;
  const ParityLayout& layout_;
  LocalDynamics dynamics_;
  SiteSequence sites_;
  std::vector<Word> failed_;
  std::vector<Word> high_digits_;
  std::vector<Word> states_;
  std::array<float, lanes> betas_{};
  ParityChains<Word> chains_;
  ParityUpdates<Word> loops_ = std::get<ParityUpdates<Word>>(parity_updates());
  std::uint64_t accepted_ = 0;
  bool in_bytes_;  ///< failures are counted, since all cost the same
  bool by_table_ = false;
  bool betas_changed_ = true;
  bool stale_ = true;
};

}  // namespace

std::unique_ptr<Kernel> parity_kernel(const FactorGraph& graph, const LocalDynamics& dynamics) {
  const auto is_weak_parity = [](const BitTerm& term) {
    return !term.is_clause() && term.penalty <= ParityLayout::strongest_summed;
  };
  KernelTraits traits{"parities/" + instruction_set(), 1, dynamics.site_by_site()};
  if (dynamics.chains == 1 && has_only_bit_terms(graph, is_weak_parity)) {
    return simple_kernel(
        traits, [=](int /*chains*/, Rng rng) { return single_parity_chain(graph, dynamics, rng); });
  }
  if (!ParityLayout::fits(graph)) return nullptr;
  ParityLayout layout(graph);
  if (layout.high_digits > 0) traits.name = "clauses/" + instruction_set();
  const int batch = traits.batch_size = dynamics.chains <= 32 ? 16 : Kernel::max_batch;
  return simple_kernel(
      traits, [=, layout = std::move(layout)](int chains, Rng rng) -> std::unique_ptr<Sampler> {
        if (batch == 16)
          return std::make_unique<ParitySampler<std::uint16_t>>(layout, dynamics, chains, rng);
        return std::make_unique<ParitySampler<std::uint64_t>>(layout, dynamics, chains, rng);
      });
}

}  // namespace planted::kernels
