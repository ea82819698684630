#pragma once

#include <vector>

#include "planted/estimators/exact/junction_tree.hpp"

namespace planted::exact {

/// Where an elimination keeps its numbers, in units of one double.
///
/// Messages live on two stacks, for cliques of even and odd depth, so none is ever moved. If the
/// tables are too many to keep, the cliques are cut into segments that share one buffer, and each
/// segment is recomputed on the way back from a copy of the stacks.
struct Storage {
  /// Tables of up to this many entries, 128 MB, are all kept. Beyond that, recomputing them
  /// costs no more than fresh memory does.
  static constexpr double usual_room = 0x1p24;

  /// Drawing samples needs every table at once, and so infinite room.
  Storage(const JunctionTree& tree, double room);

  [[nodiscard]] std::size_t segment_count() const { return segments.size() - 1; }
  [[nodiscard]] double bytes() const;

  std::vector<std::size_t> message_of;  ///< per clique
  std::vector<std::size_t> table_of;    ///< per clique
  std::vector<std::size_t> segments;    ///< each one's first clique, and then the end
  std::size_t messages = 0;
  double tables = 0;
};

}  // namespace planted::exact
