#pragma once

#include "planted/io/network.hpp"

namespace planted {

/// Whether the first line that is not a `c` comment states a problem, as `p edge n m` does.
bool is_dimacs(std::string_view text);

/// The graphs of the colouring benchmarks: that line, and then `e i j`, with or without a weight.
Network read_dimacs(const Input& input, const ReadOptions& options);

}  // namespace planted
