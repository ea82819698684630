#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "planted/graph/matrix.hpp"

namespace planted::message_passing {

/// A sparse graph arranged for updating many variables at once.
///
/// A *group* is up to `lanes` variables of like degree, one to a lane; the k-th slots of its
/// variables lie side by side. A *stage* is a run of groups with no edge among them, so they can
/// be updated in place, in any order and on any thread, with the same result. A *task* is the
/// part of a stage that one thread takes.
struct SpinLayout {
  static constexpr std::size_t lanes = 16;

  Buffer<Variable> variables;              ///< per position, `no_variable` in an unused lane
  Buffer<std::uint32_t> first_slot;        ///< per variable; its k-th slot is k × lanes further
  std::vector<std::uint32_t> group_slots;  ///< where each group's slots begin, and the end
  std::vector<std::uint32_t> task_groups;  ///< where each task's groups begin, and the end
  std::vector<std::uint32_t> stage_tasks;  ///< where each stage's tasks begin, and the end

  [[nodiscard]] std::size_t slots() const { return group_slots.back(); }
};

/// `feedback` is empty, or says how strongly each variable moves a mean field that is refreshed
/// between stages. Within a stage it adds up to at most 1, so that the field cannot overshoot.
/// Returns nothing if most lanes would be idle.
std::optional<SpinLayout> arrange_spins(const SymmetricMatrix& matrix,
                                        std::span<const double> feedback);

}  // namespace planted::message_passing
