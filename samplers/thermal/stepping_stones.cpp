#include "samplers/thermal/stepping_stones.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "planted/core/statistics.hpp"

namespace planted::thermal {
namespace {

/// The variance of the mean of a correlated series, from a few long stretches of it.
double variance_of_mean(std::span<const double> series) {
  constexpr std::size_t stretches = 8;
  const std::size_t length = series.size() / stretches;
  Moments means;
  for (std::size_t k = 0; k < stretches && length > 0; ++k) {
    const auto stretch = series.subspan(k * length, length);
    means.add(std::accumulate(stretch.begin(), stretch.end(), 0.0) / static_cast<double>(length));
  }
  return means.variance() / stretches;
}

}  // namespace

SteppingStones::SteppingStones(std::span<const double> betas) {
  for (std::size_t rung = 0; rung + 1 < betas.size(); ++rung) {
    gaps_.push_back(
        {.step = betas[rung + 1] - betas[rung], .sums = std::vector<double>(max_blocks)});
  }
}

void SteppingStones::add(std::span<const double> energies) {
  if (sweeps_ == max_blocks * block_length_) merge_blocks();
  const std::size_t block = sweeps_ / block_length_;
  for (std::size_t rung = 0; rung < gaps_.size(); ++rung) {
    Gap& gap = gaps_[rung];
    const double energy = energies[rung];
    if (sweeps_ == 0) gap.lowest = energy;
    if (energy < gap.lowest) {
      const double shrink = std::exp(gap.step * (energy - gap.lowest));
      for (double& sum : gap.sums) sum *= shrink;
      gap.lowest = energy;
    }
    gap.sums[block] += std::exp(gap.step * (gap.lowest - energy));
  }
  ++sweeps_;
}

void SteppingStones::merge_blocks() {
  for (Gap& gap : gaps_) {
    for (std::size_t block = 0; block < max_blocks / 2; ++block) {
      gap.sums[block] = gap.sums[2 * block] + gap.sums[(2 * block) + 1];
    }
    std::fill(gap.sums.begin() + (max_blocks / 2), gap.sums.end(), 0.0);
  }
  block_length_ *= 2;
}

std::vector<double> SteppingStones::blocks() const {
  std::vector<double> values(sweeps_ / block_length_);
  const auto length = static_cast<double>(block_length_);
  for (const Gap& gap : gaps_) {
    const double mean =
        std::accumulate(gap.sums.begin(), gap.sums.end(), 0.0) / static_cast<double>(sweeps_);
    // The logarithm of a noisy mean is too low by half its relative variance.
    const double bias =
        variance_of_mean(std::span(gap.sums).first(values.size())) / std::pow(length * mean, 2) / 2;
    const double log_ratio = std::log(mean) + bias - (gap.step * gap.lowest);
    // Blocks enter to first order about the mean.
    for (std::size_t block = 0; block < values.size(); ++block) {
      values[block] += log_ratio + (gap.sums[block] / (length * mean)) - 1;
    }
  }
  return values;
}

}  // namespace planted::thermal
