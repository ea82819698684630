#include "planted/estimators/spectral/sliced_rows.hpp"

#include <algorithm>
#include <cmath>

#include "planted/core/parallel.hpp"
#include "planted/graph/coloring.hpp"

namespace planted::spectral {
namespace {

void group_rows(const SymmetricMatrix& matrix, SlicedRows& rows) {
  std::vector<Variable> single;
  const std::vector<Variable> sorted = sorted_by_degree(matrix, Degrees::Ascending);
  rows.offsets = {0};
  for (auto next = sorted.begin(); next != sorted.end();) {
    const std::size_t degree = matrix.degree(*next);
    const std::span alike(next, std::partition_point(next, sorted.end(), [&](Variable i) {
                            return matrix.degree(i) == degree;
                          }));
    next += std::ssize(alike);
    const std::size_t slices = alike.size() / SlicedRows::height;
    const auto rest = alike.begin() + static_cast<std::ptrdiff_t>(slices * SlicedRows::height);
    rows.order.insert(rows.order.end(), alike.begin(), rest);
    single.insert(single.end(), rest, alike.end());
    for (std::size_t k = 0; k < slices; ++k) {
      rows.offsets.push_back(rows.offsets.back() + (degree * SlicedRows::height));
    }
    rows.slices += slices;
  }
  for (const Variable i : single) {
    rows.order.push_back(i);
    rows.offsets.push_back(rows.offsets.back() + matrix.degree(i));
  }
}

}  // namespace

SlicedRows::SlicedRows(const ScaledMatrix& matrix) {
  group_rows(*matrix.entries, *this);
  const SymmetricMatrix::Rows& source = matrix.entries->rows();
  auto& [magnitudes, diagonal] = std::get<0>(precisions);
  double least = infinity;
  double most = 0;
  for (const double value : source.values) {
    least = std::min(least, std::abs(value));
    most = std::max(most, std::abs(value));
  }
  scale = matrix.scale * most;
  if (least < most) magnitudes.resize(source.values.size());

  Buffer<Variable> position_of(order.size());
  for (Variable p = 0; p < order.size(); ++p) {
    position_of[order[p]] = p;
    if (!matrix.diagonal.empty()) diagonal.push_back(matrix.diagonal[order[p]]);
  }
  signed_columns.resize(source.columns.size());
  const auto copy_row = [&, weights = std::span(magnitudes)](std::size_t i) {
    const std::size_t p = position_of[i];
    const bool sliced = p < slices * height;
    std::size_t slot =
        sliced ? offsets[p / height] + (p % height) : offsets[p - (slices * (height - 1))];
    for (std::size_t k = source.offsets[i]; k < source.offsets[i + 1]; ++k) {
      signed_columns[slot] = (2 * position_of[source.columns[k]]) + (source.values[k] < 0 ? 1 : 0);
      if (!weights.empty()) weights[slot] = std::abs(source.values[k]) / most;
      slot += sliced ? height : 1;
    }
  };
  parallel_ranges(order.size(), 1 << 14, [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) copy_row(i);
  });
  std::get<1>(precisions) = {{magnitudes.begin(), magnitudes.end()},
                             {diagonal.begin(), diagonal.end()}};
}

}  // namespace planted::spectral
