#pragma once

#include <vector>

#include "planted/io/network.hpp"

namespace planted {

/// Nodes are named by `label` if all have a different one, and otherwise by `id`.
Network read_gml(const Input& input);

struct GmlValue {
  std::string name;
  std::string_view id;
  std::string_view value;  ///< empty, but still within the file, if the node has none
};

/// Each node's `value`, in the file's order.
std::vector<GmlValue> read_gml_values(const Input& input);

}  // namespace planted
