#pragma once

// The rows of an edge list or of a Matrix Market file, once their layout is known.

#include <functional>
#include <optional>

#include "planted/io/network.hpp"
#include "planted/io/rows.hpp"

namespace planted {

struct EdgeRows {
  std::string_view text;
  Dialect dialect;
  std::size_t source = 0;  ///< these three are columns
  std::size_t target = 1;
  std::optional<std::size_t> weight;
  std::size_t width = 2;  ///< a row with more fields is refused
};

/// Entries whose indices are the ids as written.
struct NumberedEdges {
  EntryPieces pieces;
  std::size_t count = 0;
  Variable lowest = no_variable;
  Variable highest = 0;
};

/// In parallel. Nothing if some node is not written as a plain number below 2^32 − 1.
std::optional<NumberedEdges> read_numbered_edges(const Input& input, const EdgeRows& rows);

/// Entries whose indices are those of `nodes`, to which the names are added.
EntryPieces read_named_edges(const Input& input, const EdgeRows& rows, NameIndex& nodes);

/// The first node field that passes a test, for saying where something is wrong.
std::string_view find_node(const Input& input, const EdgeRows& rows,
                           const std::function<bool(std::string_view)>& test);

/// The column of a header, or the key among attributes, that holds the weights.
std::optional<std::size_t> find_weight(const Row& names);

}  // namespace planted
