#include "planted/graph/spin_form.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace planted {
namespace {

// T(s, s') = constant + row s + column s' + product s s'.
struct Expansion {
  double constant;
  double row;
  double column;
  double product;

  explicit Expansion(const Table& t)
      : constant((t(0, 0) + t(0, 1) + t(1, 0) + t(1, 1)) / 4),
        row(((t(1, 1) - t(0, 0)) + (t(1, 0) - t(0, 1))) / 4),
        column(((t(1, 1) - t(0, 0)) - (t(1, 0) - t(0, 1))) / 4),
        product(((t(0, 0) + t(1, 1)) - (t(0, 1) + t(1, 0))) / 4) {}
};

/// A table that is more than a product expands into terms that cancel. Up to this size, their
/// rounding leaves the energy right to 10^−7.
bool expands_safely(const FactorGraph& graph, const Table& table) {
  constexpr double largest_cancelled = 1e9;
  const Expansion parts(table);
  const double cancelled = std::abs(parts.constant) + std::abs(parts.row) + std::abs(parts.column);
  if (cancelled == 0) return true;
  const double weight = std::abs(graph.scale()) * std::sqrt(graph.couplings()->sum_of_squares());
  return cancelled * weight < largest_cancelled * std::sqrt(graph.edge_count() + 1.0);
}

void add_fields(const FactorGraph& graph, SpinForm& form) {
  if (graph.structure().hard_fields) form.pinned.resize(graph.size());
  for (Variable i = 0; i < graph.size(); ++i) {
    const double down = graph.field(i, 0);
    const double up = graph.field(i, 1);
    if (down == forbidden || up == forbidden) {
      form.pinned[i] = static_cast<std::int8_t>(down == forbidden ? 1 : -1);
      form.constant += std::max(down, up);
    } else {
      form.fields[i] += (up - down) / 2;
      form.constant += (up + down) / 2;
    }
  }
}

void add_couplings(const FactorGraph& graph, SpinForm& form) {
  const bool shared = graph.tables().size() == 1;
  if (shared) {
    const Expansion table(graph.tables()[0]);
    form.couplings = graph.couplings();
    form.scale = graph.scale() * table.product;
    if (table.constant == 0 && table.row == 0) return;
  }
  std::vector<SymmetricMatrix::Entry> entries;
  graph.for_each_edge([&](const Edge& edge) {
    const Expansion table(*edge.table);
    form.constant += edge.weight * table.constant;
    form.fields[edge.from] += edge.weight * table.row;
    form.fields[edge.to] += edge.weight * table.column;
    if (!shared) entries.push_back({edge.from, edge.to, edge.weight * table.product});
  });
  if (!shared) form.couplings = SymmetricMatrix::sparse(graph.size(), entries);
}

void add_all_pairs(const AllPairs& term, SpinForm& form) {
  const Expansion table(term.table);
  const double total = std::accumulate(term.weights.begin(), term.weights.end(), 0.0);
  for (std::size_t i = 0; i < term.weights.size(); ++i) {
    const double with_others = term.weights[i] * (total - term.weights[i]);
    form.fields[i] += table.row * with_others;
    form.constant += table.constant * with_others / 2;
  }
  form.all_pairs = table.product;
}

}  // namespace

std::optional<SpinForm> spin_form(const FactorGraph& graph) {
  const Structure& structure = graph.structure();
  if (!structure.binary || structure.hard_couplings) return std::nullopt;
  if (!std::ranges::all_of(graph.tables(),
                           [&](const Table& table) { return expands_safely(graph, table); }))
    return std::nullopt;
  SpinForm form{.fields = std::vector<double>(graph.size()), .constant = graph.constant()};
  if (structure.has_fields) add_fields(graph, form);
  add_couplings(graph, form);
  if (graph.all_pairs()) add_all_pairs(*graph.all_pairs(), form);
  if (std::ranges::all_of(form.fields, [](double h) { return h == 0; })) {
    form.fields = std::vector<double>();
  }
  return form;
}

}  // namespace planted
