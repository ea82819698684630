#include "samplers/thermal/exchange.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "samplers/thermal/ladder.hpp"

namespace planted::thermal {

Exchange::Exchange(const Kernel& local, std::size_t variables, std::vector<double> betas,
                   double ceiling, Rng rng)
    : variables_(variables),
      batch_size_(local.batch_size()),
      ceiling_(ceiling),
      rng_(rng.split(0)),
      betas_(std::move(betas)),
      replica_at_(betas_.size()),
      energy_at_(betas_.size()),
      energy_of_(betas_.size()),
      leg_of_(betas_.size(), Leg::Unstarted),
      swaps_(betas_.size() - 1),
      stones_(betas_) {
  for (std::size_t first = 0; first < betas_.size(); first += batch_size_) {
    const auto replicas = static_cast<int>(std::min(batch_size_, betas_.size() - first));
    batches_.push_back(local.start(replicas, rng.split(first + 1)));
  }
  std::iota(replica_at_.begin(), replica_at_.end(), 0);
  for (std::size_t rung = 0; rung < betas_.size(); ++rung) apply_beta(rung);
}

void Exchange::set_state(int /*chain*/, std::span<const State> state) {
  for (std::size_t replica = 0; replica < betas_.size(); ++replica) {
    batches_[replica / batch_size_]->set_state(static_cast<int>(replica % batch_size_), state);
  }
  read_energies();
}

void Exchange::advance(std::uint64_t updates) {
  for (std::uint64_t done = 0; done < updates; done += variables_) {
    for (const auto& batch : batches_) batch->advance(variables_);
    read_energies();
    swap_neighbors();
    count_round_trips();
    ++sweeps_in_round_;
    if (keeping_) {
      stones_.add(energy_at_);
      broke_constraints_ |= energy_at_.back() > ceiling_;
    } else if (sweeps_in_round_ == round_length_) {
      tune();
      round_length_ *= 2;
    }
  }
}

StateBlock Exchange::states() {
  const std::size_t replica = replica_at_.back();
  const StateBlock all = batches_[replica / batch_size_]->states();
  const auto lane = static_cast<int>(replica % batch_size_);
  shown_.resize(all.positions);
  for (std::size_t position = 0; position < all.positions; ++position) {
    shown_[position] = all.at(position, lane);
  }
  return {.data = shown_.data(), .positions = all.positions, .order = all.order};
}

void Exchange::energies(std::span<double> out) {
  out[0] = energy_at_.back() > ceiling_ ? infinity : energy_at_.back();
}

void Exchange::begin_keeping() {
  if (sweeps_in_round_ >= shortest_round) tune();
  keeping_ = true;
  sweeps_in_round_ = 0;
  swaps_.assign(swaps_.size(), {});
  round_trips_ = 0;
  stones_ = SteppingStones(betas_);
  broke_constraints_ = false;
}

void Exchange::read_energies() {
  for (std::size_t first = 0; first < betas_.size(); first += batch_size_) {
    batches_[first / batch_size_]->energies(
        std::span(energy_of_).subspan(first, std::min(batch_size_, betas_.size() - first)));
  }
  for (std::size_t rung = 0; rung < betas_.size(); ++rung) {
    energy_at_[rung] = energy_of_[replica_at_[rung]];
  }
}

void Exchange::swap_neighbors() {
  for (std::size_t hot = first_gap_; hot + 1 < betas_.size(); hot += 2) {
    const std::size_t cold = hot + 1;
    const double log_odds = (betas_[cold] - betas_[hot]) * (energy_at_[cold] - energy_at_[hot]);
    const double probability = log_odds >= 0 ? 1 : std::exp(log_odds);
    swaps_[hot].add(probability);
    if (!rng_.chance(probability)) continue;
    std::swap(replica_at_[hot], replica_at_[cold]);
    std::swap(energy_at_[hot], energy_at_[cold]);
    apply_beta(hot);
    apply_beta(cold);
  }
  first_gap_ = 1 - first_gap_;
}

void Exchange::count_round_trips() {
  Leg& hottest = leg_of_[replica_at_.front()];
  if (hottest == Leg::Heating) ++round_trips_;
  hottest = Leg::Cooling;
  Leg& coldest = leg_of_[replica_at_.back()];
  if (coldest == Leg::Cooling) coldest = Leg::Heating;
}

void Exchange::tune() {
  Barriers barriers{.betas = betas_};
  for (const Moments& swaps : swaps_) barriers.heights.push_back(1 - swaps.mean());
  betas_ = barriers.even_ladder(betas_.size());
  for (std::size_t rung = 0; rung < betas_.size(); ++rung) apply_beta(rung);
  swaps_.assign(swaps_.size(), {});
  sweeps_in_round_ = 0;
}

void Exchange::apply_beta(std::size_t rung) {
  const std::size_t replica = replica_at_[rung];
  batches_[replica / batch_size_]->set_beta(static_cast<int>(replica % batch_size_), betas_[rung]);
}

}  // namespace planted::thermal
