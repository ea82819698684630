#pragma once

#include <span>
#include <vector>

#include "planted/graph/types.hpp"

namespace planted::clusters {

struct Link {
  Variable low;
  Variable high;
};

/// Makes the connected components of `links` the trees of `parent`, each rooted at its first
/// variable. No parent comes after its child, so one pass in order hands a root's value to its
/// whole tree. The links are overwritten.
void grow_forest(std::span<Link> links, std::vector<Variable>& parent);

/// Makes each variable's parent its root.
void flatten(std::vector<Variable>& parent);

}  // namespace planted::clusters
