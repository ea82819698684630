#include "planted/io/named_array.hpp"

#include <algorithm>

namespace planted {
namespace {

std::string_view place_of_row(const NamedArray& array, std::size_t row) {
  return array.row_places.empty() ? std::string_view() : array.row_places[row];
}

NameIndex index_once(const Input& input, std::span<const std::string> names) {
  NameIndex index;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (index.add(names[i]) != i) input.fail({}, "two nodes are named {}", excerpt(names[i]));
  }
  return index;
}

/// Leaves the nodes' names in `row_names`, and makes column j that of the node of row j.
void match_columns(const Input& input, NamedArray& array) {
  std::vector<std::string>& rows = array.row_names;
  const std::vector<std::string>& names = array.column_names;
  if (rows.empty()) rows = names;
  index_once(input, rows);
  if (names.empty() || names == rows) return;
  const NameIndex columns = index_once(input, names);
  std::vector<Variable> column_of =
      columns.find_all(std::vector<std::string_view>(rows.begin(), rows.end()));
  const std::size_t stray = std::ranges::find(column_of, no_variable) - column_of.begin();
  if (stray == array.n) {
    array.read = [read = std::move(array.read), column_of = std::move(column_of)](
                     std::size_t row, std::size_t column, std::span<double> out) {
      for (double& value : out) read(row, column_of[column++], {&value, 1});
    };
  } else if (rows == numbered_names(array.n, 0)) {  // as pandas numbers what has no names
    rows = names;
  } else if (names != numbered_names(array.n, 0)) {
    input.fail(place_of_row(array, stray),
               "rows and columns must name the same nodes, but no column is {}",
               excerpt(rows[stray]));
  }
}

/// The matrix with node i moved to position[i].
Matrix permuted(const SymmetricMatrix& matrix, std::span<const Variable> position) {
  const std::size_t n = matrix.size();
  if (matrix.is_dense()) {
    std::vector<Variable> source(n);
    for (Variable i = 0; i < n; ++i) source[position[i]] = i;
    return SymmetricMatrix::dense(n, [&](Variable i, std::span<float> out) {
      for (std::size_t k = 0; k < out.size(); ++k) {
        out[k] = static_cast<float>(matrix(source[i], source[i + k]));
      }
    });
  }
  Buffer<Entry> entries;
  for (Variable i = 0; i < n; ++i) {
    entries.push_back({position[i], position[i], matrix(i, i)});
    matrix.for_each_in_row(i, [&](Variable j, double value) {
      if (j < i) entries.push_back({position[i], position[j], value});
    });
  }
  return SymmetricMatrix::sparse(n, entries);
}

}  // namespace

Network read_array(const Input& input, NamedArray array, const ReadOptions& options) {
  const bool has_rows = !array.row_names.empty();
  const bool has_columns = !array.column_names.empty();
  match_columns(input, array);
  Network network;
  try {
    network = {merge_array(array.n, array.read, options.merging())};
  } catch (const EntryError& error) {
    input.fail(place_of_row(array, error.row), "{}", error.what());
  } catch (const InputError& error) {
    input.fail({}, "{}", error.what());
  }
  network.nodes = std::move(array.row_names);
  const std::vector<Variable> position = order_nodes(network.nodes);
  if (!std::ranges::is_sorted(position)) network.matrix = permuted(*network.matrix, position);
  network.reading.form = "a matrix";
  if (has_rows || has_columns) {
    network.reading.roles = fmt::format("nodes named by its {}", !has_rows     ? "header"
                                                                 : has_columns ? "header and rows"
                                                                               : "rows");
  }
  return network;
}

}  // namespace planted
