#pragma once

// Files with a value for each node: true, revealed or starting labels, and fields.

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "planted/io/network.hpp"
#include "planted/io/rows.hpp"

namespace planted {

/// The nodes that a file may refer to.
struct NodeNames {
  std::size_t size = 0;
  std::span<const std::string> names;  ///< empty if nodes are just numbered from 0
  std::span<const std::string> ids;    ///< as in Network
};

/// One value a line, `node,value` rows, a one-dimensional .npy array, or a GML file's values.
class NodeValues {
 public:
  /// With `complete`, every node must have a value, so one row of two is two nodes' values.
  NodeValues(std::unique_ptr<const Input> input, const NodeNames& nodes, bool complete);

  [[nodiscard]] const Input& input() const { return *input_; }
  [[nodiscard]] std::size_t size() const { return values_.size(); }

  /// The number of values, if they are given by position and not by name.
  [[nodiscard]] std::optional<std::size_t> length() const;

  /// The nodes that the file names and `nodes` lacks, each once.
  [[nodiscard]] std::vector<std::string> strangers(const NodeNames& nodes) const;

  /// Each node's value, as a view into the file; null for a node that is left out. Throws
  /// InputError for a wrong length, or a node that is unknown or given twice.
  [[nodiscard]] std::vector<std::string_view> by_node(const NodeNames& nodes) const;

  /// The same as finite numbers, with 0 for a node that is left out.
  [[nodiscard]] std::vector<double> numbers(const NodeNames& nodes) const;

 private:
  void read_gml(const NodeNames& nodes);
  void read_column(const Preview& preview, std::size_t n);
  void read_pairs(const Preview& preview, const NodeNames& nodes, bool complete);
  [[nodiscard]] std::vector<Variable> locate(const NodeNames& nodes) const;

  std::unique_ptr<const Input> input_;
  Dialect dialect_;
  std::vector<std::string> keys_;  ///< empty if values go by position
  std::vector<std::string_view> values_;
};

}  // namespace planted
