#pragma once

#include "planted/io/network.hpp"

namespace planted {

/// Whether the first line that is not a `c` comment is `p edge n m` or `p col n m`.
bool is_dimacs(std::string_view text);

/// The graphs of the colouring benchmarks: that line, and then `e i j`, with or without a weight.
Network read_dimacs(const Input& input);

}  // namespace planted
