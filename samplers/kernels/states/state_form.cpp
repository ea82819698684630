#include "samplers/kernels/states/state_form.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "planted/core/parallel.hpp"

namespace planted::kernels::states {

namespace {

/// Beside a larger term, a float would misplace a term of order 1 by more than a thousandth.
constexpr double largest_term = 1e4;

/// The same bound for a whole dense row, whose sum has 30 bits.
constexpr double largest_row = 1e5;

double largest_magnitude(std::span<const double> values) {
  double largest = 0;
  for (const double value : values) largest = std::max(largest, std::abs(value));
  return largest;
}

std::optional<PairForm> product_form(const Table& table) {
  const int q = table.rows();
  int pivot = 0;
  for (int a = 1; a < q; ++a) {
    if (std::abs(table(a, a)) > std::abs(table(pivot, pivot))) pivot = a;
  }
  PairForm form{.shape = PairForm::Shape::Product, .gain = table(pivot, pivot)};
  if (form.gain == 0) return std::nullopt;
  for (int a = 0; a < q; ++a) {
    const double value = table(pivot, a) / form.gain;
    for (int b = 0; b < q; ++b) {
      const double error = table(a, b) - (value * table(pivot, b));
      if (std::abs(error) > 1e-12 * std::abs(form.gain)) return std::nullopt;
    }
    form.values.push_back(static_cast<float>(value));
  }
  return form;
}

/// The table is symmetric and finite.
PairForm pair_form(const Table& table) {
  if (table.is_potts()) return {.offset = table(0, 1), .gain = table(0, 0) - table(0, 1)};
  if (auto form = product_form(table)) return *form;
  PairForm form{.shape = PairForm::Shape::General, .gain = largest_magnitude(table.entries())};
  for (const double entry : table.entries()) {
    form.values.push_back(static_cast<float>(entry / form.gain));
  }
  return form;
}

bool read_table(const Table& table, StateForm& form) {
  if (!table.is_hard()) {
    form.coupling = pair_form(table);
    return true;
  }
  form.constraint = table(0, 0) == forbidden ? Constraint::Differ : Constraint::Agree;
  form.coupling.offset = std::max(table(0, 0), table(0, 1));
  return table.is_potts() && form.coupling.offset != forbidden;
}

/// Sets the unit, and returns the sum of the entries above the diagonal.
double read_sparse(const SymmetricMatrix& matrix, StateForm& form) {
  const auto& values = matrix.rows().values;
  if (values.empty()) return 0;
  form.weighted =
      std::adjacent_find(values.begin(), values.end(), std::not_equal_to()) != values.end();
  form.unit = form.weighted ? largest_magnitude(values) : values.front();
  return std::reduce(values.begin(), values.end()) / 2;
}

/// The same for a dense matrix.
double read_dense(const SymmetricMatrix& matrix, StateForm& form) {
  const std::size_t n = matrix.size();
  std::vector<double> sums(n);
  std::vector<double> magnitudes(n);
  parallel_ranges(n, 256, [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) {
      const float* row = matrix.dense_row(static_cast<Variable>(i));
      const auto size = [](float entry) { return std::abs(entry); };
      const auto larger = [](float x, float y) { return std::max(x, y); };
      const float total = std::transform_reduce(row, row + n, 0.0F, std::plus(), size);
      const float largest = std::transform_reduce(row, row + n, 0.0F, larger, size);
      magnitudes[i] = std::max<double>(total, largest / largest_dense_weight);
      if (form.coupling.offset != 0) sums[i] = std::accumulate(row, row + n, 0.0);
    }
  });
  form.weighted = true;
  if (const double largest = largest_magnitude(magnitudes); largest > 0) form.unit = largest;
  return std::reduce(sums.begin(), sums.end()) / 2;
}

double largest_finite_field(const FactorGraph& graph) {
  double largest = 0;
  for (Variable i = 0; graph.structure().has_fields && i < graph.size(); ++i) {
    for (int a = 0; a < graph.max_states(); ++a) {
      if (graph.field(i, a) != forbidden) largest = std::max(largest, std::abs(graph.field(i, a)));
    }
  }
  return largest;
}

bool pair_terms_fit(const StateForm& form) {
  const FactorGraph& graph = form.graph;
  if (form.all_pairs) {
    const double u = largest_magnitude(graph.all_pairs()->weights);
    if (u > largest_term || std::abs(form.all_pairs->gain) * u * u > largest_term) return false;
  }
  const double limit = graph.structure().complete ? largest_row : largest_term;
  return std::abs(form.coupling.gain) <= limit;
}

}  // namespace

std::optional<StateForm> state_form(const FactorGraph& graph) {
  const Structure& structure = graph.structure();
  const int q = graph.max_states();
  if (!structure.same_states || q < 2 || q > max_states || structure.infinite_couplings) return {};

  StateForm form{.graph = graph, .states = q};
  if (graph.edge_count() > 0 &&
      (graph.tables().size() != 1 || !read_table(graph.tables().front(), form))) {
    return {};
  }
  const SymmetricMatrix& matrix = *graph.couplings();
  const double sum = matrix.is_dense() ? read_dense(matrix, form) : read_sparse(matrix, form);
  if (form.constraint != Constraint::None && form.weighted) return {};
  form.constant = graph.constant() + (graph.scale() * sum * form.coupling.offset);
  form.coupling.gain *= graph.scale() * form.unit;
  if (graph.all_pairs()) form.all_pairs = pair_form(graph.all_pairs()->table);
  const double field = largest_finite_field(graph);
  form.soft_fields = field > 0;
  if (field > largest_term || !pair_terms_fit(form)) return {};
  return form;
}

}  // namespace planted::kernels::states
