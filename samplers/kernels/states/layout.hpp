#pragma once

#include <vector>

#include "planted/core/memory.hpp"
#include "samplers/kernels/states/state_form.hpp"

namespace planted::kernels::states {

/// The most floats in a vector. Arrays that are read by the vector have this much slack.
inline constexpr std::size_t max_lanes = 16;

/// The sites in the order of their updates, as rows of `width` positions that share no edge.
struct Layout {
  std::size_t width = 1;
  std::vector<Variable> order;  ///< `no_variable` pads the end of a row

  /// Sparse graphs only. Entry k × width + lane of a row is that lane's k-th neighbour, as a
  /// position. Lanes with fewer neighbours point one past the last position.
  Buffer<std::size_t> row_starts;
  Buffer<std::int32_t> neighbors;
  Buffer<float> edge_weights;  ///< beside `neighbors`; empty if all are 1

  std::size_t stride = 0;       ///< the positions, and slack
  Buffer<float> fields;         ///< state × stride + position; empty if there are none
  Buffer<float> pair_weights;   ///< the all-pairs term's u, by position; 0 for padding
  Buffer<std::uint8_t> filled;  ///< per row, the lanes that hold a site

  [[nodiscard]] std::size_t positions() const { return order.size(); }
  [[nodiscard]] std::size_t rows() const { return order.size() / width; }
};

/// The order for rows of one site: by degree, so that loop lengths are predictable. Equal degrees
/// keep the order of the variables, so in a dense graph a position is a variable.
std::vector<Variable> order_by_degree(const FactorGraph& graph);

/// The order for wider rows: colour classes, each padded to whole rows.
std::vector<Variable> order_by_color(const FactorGraph& graph, std::size_t width);

Layout lay_out(const StateForm& form, std::vector<Variable> order, std::size_t width);

}  // namespace planted::kernels::states
