#pragma once

#include "planted/io/edge_table.hpp"

namespace planted {

/// Nodes are named by `label` if all have a different one, and otherwise by `id`.
AttributedGraph parse_gml(const Input& input);

}  // namespace planted
