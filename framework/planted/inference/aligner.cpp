#include "planted/inference/aligner.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

namespace planted {
namespace {

template <class Word>
void repeat_bytes(const Reference& reference, std::uint8_t* labels, std::uint8_t* weights) {
  constexpr Word ones = static_cast<Word>(~Word{0}) / 255;
  for (std::size_t k = 0; k < reference.labels.size(); ++k) {
    const auto label = static_cast<Word>(ones * 255 * reference.labels[k]);
    const auto weight = static_cast<Word>(ones * reference.weights[k]);
    std::memcpy(labels + (k * sizeof(Word)), &label, sizeof(Word));
    std::memcpy(weights + (k * sizeof(Word)), &weight, sizeof(Word));
  }
}

}  // namespace

Aligner::Aligner(const StateBlock& layout, int chains, int states, Symmetry symmetry,
                 std::shared_ptr<const Reference> reference)
    : chains_(chains),
      states_(states),
      symmetry_(symmetry),
      reference_(std::move(reference)),
      total_weight_(std::max<std::uint64_t>(
          1,
          std::reduce(reference_->weights.begin(), reference_->weights.end(), std::uint64_t{0}))),
      agreements_(chains) {
  if (layout.bits == 1) {
    packed_ = PackedLayout(layout);
    pack_reference();
    return;
  }
  Relabeling identity(states);
  std::iota(identity.begin(), identity.end(), 0);
  relabelings_.assign(chains, identity);
  gain_.resize(symmetry == Symmetry::None ? 1 : static_cast<std::size_t>(states) * states);
  confusion_.resize(gain_.size() * chains);
}

void Aligner::pack_reference() {
  packed_labels_.resize(packed_.padded_bytes);
  packed_weights_.resize(packed_.cells());
  std::uint8_t* labels = packed_labels_.data();
  std::uint8_t* weights = packed_weights_.data();
  switch (packed_.per_position) {
    case 1:
      return repeat_bytes<std::uint8_t>(*reference_, labels, weights);
    case 2:
      return repeat_bytes<std::uint16_t>(*reference_, labels, weights);
    case 4:
      return repeat_bytes<std::uint32_t>(*reference_, labels, weights);
    case 8:
      return repeat_bytes<std::uint64_t>(*reference_, labels, weights);
    default:
      const PackedLayout layout = packed_;
      const std::span<const State> plain_labels = reference_->labels;
      const std::uint8_t* plain_weights = reference_->weights.data();
      for (std::size_t k = 0; k < plain_labels.size(); ++k) {
        labels[k / 8] |= plain_labels[k] << (k % 8);
        weights[layout.cell(k)] = plain_weights[k];
      }
  }
}

void Aligner::align(const StateBlock& block) {
  if (block.bits == 1) {
    align_packed(block);
  } else if (block.bits == 8) {
    align_labels<std::uint8_t>(block);
  } else {
    align_labels<State>(block);
  }
}

void Aligner::align_packed(const StateBlock& block) {
  const BitSums sums = sum_weighted_differences(packed_.view(block), packed_labels_.data(),
                                                packed_weights_.data(), packed_.plane);
  flipped_ = 0;
  for (int chain = 0; chain < chains_; ++chain) {
    std::uint64_t against = 0;
    for (std::size_t bit = chain; bit < sums.size(); bit += block.lanes) against += sums[bit];
    const auto disagreeing = static_cast<double>(against);
    const bool flip = symmetry_ != Symmetry::None && 2 * disagreeing > total_weight_;
    agreements_[chain] = (flip ? disagreeing : total_weight_ - disagreeing) / total_weight_;
    flipped_ |= std::uint64_t{flip} << chain;
  }
}

template <class Entry>
void Aligner::align_labels(const StateBlock& block) {
  const Labels& labels = reference_->labels;
  const std::size_t cells = gain_.size();
  const std::size_t chains = chains_;
  const std::size_t states = states_;
  std::ranges::fill(confusion_, 0);
  for (std::size_t position = 0; position < block.positions; ++position) {
    const Entry* entries = static_cast<const Entry*>(block.data) + (position * block.lanes);
    const std::uint32_t weight = reference_->weights[position];
    const State label = labels[position];
    for (std::size_t chain = 0; chain < chains; ++chain) {
      if (cells == 1) {
        confusion_[chain] += entries[chain] == label ? weight : 0;
      } else {
        confusion_[(chain * cells) + (entries[chain] * states) + label] += weight;
      }
    }
  }
  for (std::size_t chain = 0; chain < chains; ++chain) {
    std::copy_n(&confusion_[chain * cells], cells, gain_.begin());
    const double agreeing =
        cells == 1 ? gain_[0] : best_relabeling(symmetry_, states_, gain_, relabelings_[chain]);
    agreements_[chain] = agreeing / total_weight_;
  }
}

}  // namespace planted
