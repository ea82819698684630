#pragma once

#include <optional>
#include <string>
#include <vector>

#include "planted/io/edge_rows.hpp"

namespace planted {

/// Where an edge list's rows start, and what their columns mean.
struct EdgeLayout {
  EdgeRows rows;
  std::size_t first_row = 0;  ///< in the preview
  std::vector<std::string> notes;
};

/// The row of the preview that names a source and a target column, if there is one.
std::optional<std::size_t> find_edge_header(const Preview& preview);

/// The first row that is neither a title nor a header. It may be a line `n m`.
std::size_t first_data_row(const Preview& preview);

/// The layout of a list whose edges start at this row.
EdgeLayout find_edge_layout(const Input& input, const Preview& preview, std::size_t first_row);

}  // namespace planted
