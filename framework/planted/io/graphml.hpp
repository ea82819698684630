#pragma once

#include "planted/io/edge_table.hpp"

namespace planted {

/// Nodes are named by their ids. Where those only count them, as n0 and n1 do, a `label` or `name`
/// is taken as in GML.
AttributedGraph parse_graphml(const Input& input);

}  // namespace planted
