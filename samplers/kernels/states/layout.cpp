#include "samplers/kernels/states/layout.hpp"

#include <algorithm>

#include "samplers/kernels/color_classes.hpp"
#include "samplers/kernels/degree_order.hpp"

namespace planted::kernels::states {

namespace {

void add_site_terms(const StateForm& form, Layout& layout) {
  const FactorGraph& graph = form.graph;
  const bool has_fields = graph.structure().has_fields || graph.structure().hard_fields;
  layout.stride = round_up(layout.positions(), max_lanes) + max_lanes;
  layout.filled.resize(layout.rows());
  if (has_fields) layout.fields.resize(layout.stride * form.states);
  if (form.all_pairs) layout.pair_weights.resize(layout.stride);
  for (std::size_t position = 0; position < layout.positions(); ++position) {
    const Variable i = layout.order[position];
    if (i == no_variable) continue;
    ++layout.filled[position / layout.width];
    if (form.all_pairs) {
      layout.pair_weights[position] = static_cast<float>(graph.all_pairs()->weights[i]);
    }
    for (int a = 0; has_fields && a < form.states; ++a) {
      layout.fields[(a * layout.stride) + position] = static_cast<float>(graph.field(i, a));
    }
  }
}

void add_neighbors(const StateForm& form, Layout& layout) {
  const FactorGraph& graph = form.graph;
  const std::size_t width = layout.width;
  std::vector<std::int32_t> position_of(graph.size());
  layout.row_starts.resize(layout.rows() + 1);
  for (std::size_t row = 0; row < layout.rows(); ++row) {
    std::size_t degree = 0;
    for (std::size_t position = row * width; position < (row * width) + layout.filled[row];
         ++position) {
      position_of[layout.order[position]] = static_cast<std::int32_t>(position);
      degree = std::max(degree, graph.degree(layout.order[position]));
    }
    layout.row_starts[row + 1] = layout.row_starts[row] + (degree * width);
  }

  const std::size_t entries = layout.row_starts.back();
  require_memory(8.0 * static_cast<double>(entries), "the sampler's copy of the graph");
  layout.neighbors.assign(entries, static_cast<std::int32_t>(layout.positions()));
  if (form.weighted) layout.edge_weights.resize(entries);
  // By variable, which reads the graph in the order of its memory.
  for (Variable i = 0; i < graph.size(); ++i) {
    const auto position = static_cast<std::size_t>(position_of[i]);
    std::size_t entry = layout.row_starts[position / width] + (position % width);
    graph.couplings()->for_each_in_row(i, [&](Variable j, double value) {
      layout.neighbors[entry] = position_of[j];
      if (form.weighted) layout.edge_weights[entry] = static_cast<float>(value / form.unit);
      entry += width;
    });
  }
}

}  // namespace

std::vector<Variable> order_by_degree(const FactorGraph& graph) {
  return sorted_by_degree(graph, Degrees::Ascending);
}

std::vector<Variable> order_by_color(const FactorGraph& graph, std::size_t width) {
  std::vector<Variable> order;
  for (const auto& members : color_classes(graph)) {
    order.insert(order.end(), members.begin(), members.end());
    order.resize(round_up(order.size(), width), no_variable);
  }
  return order;
}

Layout lay_out(const StateForm& form, std::vector<Variable> order, std::size_t width) {
  Layout layout{.width = width, .order = std::move(order)};
  add_site_terms(form, layout);
  if (!form.graph.couplings()->is_dense()) add_neighbors(form, layout);
  return layout;
}

}  // namespace planted::kernels::states
