#include "planted/graph/structure.hpp"

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <cmath>
#include <numeric>

#include "planted/graph/factor_graph.hpp"

namespace planted {
namespace {

// Tables made with exp, log or cos agree only to rounding.
bool close(double a, double b) {
  return a == b || std::abs(a - b) <= 1e-12 * std::min(1 + std::abs(a), 1 + std::abs(b));
}

bool table_is_invariant(const Table& table, std::span<const int> image) {
  for (int a = 0; a < table.rows(); ++a) {
    for (int b = 0; b < table.columns(); ++b) {
      if (!close(table(a, b), table(image[a], image[b]))) return false;
    }
  }
  return true;
}

bool terms_are_invariant(const FactorGraph& graph, std::span<const int> image, bool has_fields) {
  for (const Table& table : graph.tables()) {
    if (!table_is_invariant(table, image)) return false;
  }
  if (graph.all_pairs() && !table_is_invariant(graph.all_pairs()->table, image)) return false;
  for (Variable i = 0; has_fields && i < graph.size(); ++i) {
    for (int a = 0; a < graph.max_states(); ++a) {
      if (!close(graph.field(i, a), graph.field(i, image[a]))) return false;
    }
  }
  return true;
}

// It is enough to try the group's generators.
bool group_is_invariant(const FactorGraph& graph, const Structure& structure, Symmetry symmetry) {
  if (symmetry == Symmetry::None) return true;
  if (!structure.same_states || graph.max_states() < 2) return false;
  std::vector<int> image(graph.max_states());
  std::iota(image.begin(), image.end(), 0);
  if (symmetry == Symmetry::Flip) {
    std::ranges::reverse(image);
    return terms_are_invariant(graph, image, structure.has_fields);
  }
  std::ranges::rotate(image, image.begin() + 1);
  if (!terms_are_invariant(graph, image, structure.has_fields)) return false;
  std::swap(image[0], image[1]);
  return symmetry == Symmetry::Cyclic || terms_are_invariant(graph, image, structure.has_fields);
}

Symmetry largest_symmetry(const FactorGraph& graph, const Structure& structure) {
  for (const Symmetry symmetry : {Symmetry::Permutation, Symmetry::Cyclic, Symmetry::Flip}) {
    if (structure.binary && symmetry != Symmetry::Flip) continue;  // all three are the same group
    if (group_is_invariant(graph, structure, symmetry)) return symmetry;
  }
  return Symmetry::None;
}

// Signed so that the last state of largest magnitude is positive, as +1 is for spins.
std::vector<double> product_values(const Table& table) {
  int pivot = 0;
  for (int a = 0; a < table.rows(); ++a) {
    if (table(a, a) >= table(pivot, pivot)) pivot = a;
  }
  if (table.is_hard() || table(pivot, pivot) <= 0) return {};
  std::vector<double> values(table.rows());
  for (int a = 0; a < table.rows(); ++a)
    values[a] = table(a, pivot) / std::sqrt(table(pivot, pivot));
  if (!std::ranges::equal(Table::product(values).entries(), table.entries(), close)) return {};
  return values;
}

}  // namespace

Structure find_structure(const FactorGraph& graph) {
  Structure structure;
  structure.same_states = true;
  for (Variable i = 0; i < graph.size(); ++i) {
    structure.same_states &= graph.states(i) == graph.max_states();
    for (int a = 0; a < graph.states(i); ++a) {
      structure.has_fields |= graph.field(i, a) != 0;
      structure.hard_fields |= graph.field(i, a) == forbidden;
    }
  }
  structure.binary = structure.same_states && graph.max_states() == 2;
  structure.complete = graph.couplings()->is_dense();
  if (!structure.complete) {
    const auto& values = graph.couplings()->rows().values;
    structure.equal_magnitudes =
        std::ranges::all_of(values, [&](double w) { return std::abs(w) == std::abs(values[0]); });
  }
  structure.infinite_couplings = std::isinf(graph.scale());
  structure.hard_couplings = std::ranges::any_of(graph.tables(), &Table::is_hard);
  if (structure.same_states && graph.tables().size() == 1) {
    structure.potts = graph.tables()[0].is_potts();
    structure.product_values = product_values(graph.tables()[0]);
  }
  structure.symmetry = largest_symmetry(graph, structure);
  return structure;
}

bool is_invariant(const FactorGraph& graph, Symmetry symmetry) {
  return group_is_invariant(graph, graph.structure(), symmetry);
}

Components find_components(const FactorGraph& graph) {
  const auto n = static_cast<Variable>(graph.size());
  if (graph.structure().complete) return {.of = std::vector<std::uint32_t>(n), .sizes = {n}};

  // Disjoint sets read the edges in storage order, where a search would jump through them.
  std::vector<std::uint8_t> ranks(n);
  Buffer<Variable> parents(n);
  std::iota(parents.begin(), parents.end(), 0);
  boost::disjoint_sets sets(ranks.data(), parents.data());
  for (Variable i = 0; i < n; ++i) {
    graph.couplings()->for_each_in_row(i, [&](Variable j, double /*weight*/) {
      if (j > i) sets.union_set(i, j);
    });
  }

  Components components{.of = std::vector<std::uint32_t>(n, no_variable)};
  for (Variable i = 0; i < n; ++i) {
    std::uint32_t& number = components.of[sets.find_set(i)];
    if (number == no_variable) {
      number = static_cast<std::uint32_t>(components.count());
      components.sizes.push_back(0);
    }
    components.of[i] = number;
    ++components.sizes[number];
  }
  components.largest = std::ranges::max_element(components.sizes) - components.sizes.begin();
  return components;
}

}  // namespace planted
