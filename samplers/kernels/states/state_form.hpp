#pragma once

#include <optional>
#include <vector>

#include "planted/graph/factor_graph.hpp"

namespace planted::kernels::states {

/// A state fits in a byte, with one value left over for padding.
inline constexpr int max_states = 255;

/// A symmetric table as offset + gain × shape(a, b), in the shape that is cheapest to apply.
struct PairForm {
  enum class Shape : std::uint8_t {
    Potts,    ///< 1 if a = b, otherwise 0
    Product,  ///< values[a] × values[b]
    General   ///< values[a × states + b]
  };

  Shape shape = Shape::Potts;
  double offset = 0;
  double gain = 0;
  std::vector<float> values;  ///< at most 1 in size
};

/// What a hard Potts coupling demands of its two ends.
enum class Constraint : std::int8_t { Differ = -1, None = 0, Agree = 1 };

/// A graph whose edges share one table, as the q-state kernels see it. An edge's weight is its
/// matrix entry divided by `unit`, and the rest of w_ij is in the coupling's gain.
struct StateForm {
  FactorGraph graph;
  int states = 0;
  PairForm coupling;
  Constraint constraint = Constraint::None;
  double unit = 1;
  bool weighted = false;     ///< some weight is not 1
  bool soft_fields = false;  ///< some field is neither 0 nor forbidden
  std::optional<PairForm> all_pairs;
  double constant = 0;  ///< the graph's, and the couplings' offsets

  /// Whether the couplings' sum is a whole number, which updates can track without rounding.
  [[nodiscard]] bool integral() const {
    return coupling.shape == PairForm::Shape::Potts &&
           (!weighted || graph.structure().equal_magnitudes);
  }
};

/// Nothing unless the graph has that form, and single precision resolves its terms.
std::optional<StateForm> state_form(const FactorGraph& graph);

/// The dense engine counts weights in integers, of which this many make 1. The unit is such that
/// no dense row sums to more than 1 in size, and no entry is above `largest_dense_weight`.
inline constexpr double dense_resolution = 1 << 30;
inline constexpr double largest_dense_weight = 0x1p-9;

}  // namespace planted::kernels::states
