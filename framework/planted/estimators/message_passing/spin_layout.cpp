#include "planted/estimators/message_passing/spin_layout.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace planted::message_passing {
namespace {

constexpr int max_colors = 63;
constexpr std::size_t slots_per_task = 1 << 15;

/// Classes without an edge inside. Variable i is in block i mod `blocks`, a power of two, and each
/// block is coloured greedily on its own. Empty if that needs too many colours.
std::vector<std::uint16_t> color(const SymmetricMatrix& matrix, Variable blocks) {
  std::vector<std::uint8_t> colors(matrix.size(), max_colors);
  for (Variable i = 0; i < matrix.size(); ++i) {
    std::uint64_t taken = 0;
    matrix.for_each_in_row(i, [&](Variable j, double /*entry*/) {
      taken |= std::uint64_t{((i ^ j) & (blocks - 1)) == 0} << colors[j];
    });
    colors[i] = std::countr_one(taken);
    if (colors[i] >= max_colors) return {};
  }
  const int per_block = std::ranges::max(colors) + 1;
  std::vector<std::uint16_t> classes(matrix.size());
  for (Variable i = 0; i < matrix.size(); ++i) {
    classes[i] = ((i & (blocks - 1)) * per_block) + colors[i];
  }
  return classes;
}

/// A mean field must balance the messages, so both must be equally fresh. Within a large colour
/// class they are not, and the sweep oscillates; a stronger field therefore needs more blocks.
Variable block_count(std::span<const double> feedback) {
  const double total = std::accumulate(feedback.begin(), feedback.end(), 0.0);
  return std::bit_ceil(static_cast<Variable>(std::clamp(3 * total, 1.0, 64.0)));
}

/// The variables by colour and then by degree, with a counting sort.
Buffer<Variable> sort_variables(const SymmetricMatrix& matrix,
                                std::span<const std::uint16_t> colors) {
  constexpr std::size_t degrees = 512;
  const auto key = [&](Variable i) {
    return (colors[i] * degrees) + std::min(matrix.degree(i), degrees - 1);
  };
  std::vector<std::uint32_t> next(((std::ranges::max(colors) + 1) * degrees) + 1);
  for (Variable i = 0; i < matrix.size(); ++i) ++next[key(i) + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  Buffer<Variable> order(matrix.size());
  for (Variable i = 0; i < matrix.size(); ++i) order[next[key(i)]++] = i;
  return order;
}

}  // namespace

std::optional<SpinLayout> arrange_spins(const SymmetricMatrix& matrix,
                                        std::span<const double> feedback) {
  constexpr std::size_t lanes = SpinLayout::lanes;
  const std::vector<std::uint16_t> colors = color(matrix, block_count(feedback));
  if (colors.empty()) return std::nullopt;
  const Buffer<Variable> order = sort_variables(matrix, colors);
  const std::size_t most_slots = std::min<std::size_t>(8 * matrix.pairs(), INT32_MAX);

  SpinLayout layout;
  layout.first_slot.resize(matrix.size());
  layout.variables.reserve(matrix.size() + (lanes * max_colors));
  std::size_t slots = 0;
  double stage_feedback = 0;
  for (std::size_t next = 0; next < order.size();) {
    const std::uint16_t group_color = colors[order[next]];
    const bool new_color = next == 0 || colors[order[next - 1]] != group_color;
    std::size_t degree = 0;
    double group_feedback = 0;
    for (std::size_t lane = 0; lane < lanes && next < order.size(); ++lane, ++next) {
      const Variable i = order[next];
      const double more = feedback.empty() ? 0 : feedback[i];
      if (colors[i] != group_color || (lane > 0 && group_feedback + more > 1)) break;
      group_feedback += more;
      degree = std::max(degree, matrix.degree(i));
      layout.variables.push_back(i);
      layout.first_slot[i] = slots + lane;
    }
    layout.variables.resize(round_up(layout.variables.size(), lanes), no_variable);

    const bool new_stage = new_color || stage_feedback + group_feedback > 1;
    stage_feedback = group_feedback + (new_stage ? 0 : stage_feedback);
    if (new_stage) layout.stage_tasks.push_back(layout.task_groups.size());
    if (new_stage || slots - layout.group_slots[layout.task_groups.back()] >= slots_per_task) {
      layout.task_groups.push_back(layout.group_slots.size());
    }
    layout.group_slots.push_back(slots);
    slots += degree * lanes;
    if (slots > most_slots) return std::nullopt;
  }
  layout.stage_tasks.push_back(layout.task_groups.size());
  layout.task_groups.push_back(layout.group_slots.size());
  layout.group_slots.push_back(slots);
  return layout;
}

}  // namespace planted::message_passing
