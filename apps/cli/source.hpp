#pragma once

// SOURCE: the words and flags that say which instance `infer` and `compare` work on.

#include "apps/cli/command.hpp"
#include "planted/study/load.hpp"

namespace planted::cli {

/// Adds --data and the other flags that name input files.
void add_source_flags(Command& command);

/// Draws or reads the instance, and adds to `request` what --init and --reveal name in files.
Loaded load_source(const Call& call, Request& request);

/// A shell line that gives the same numbers again. It leaves out what only shapes the output.
std::string repeat_line(const Call& call, std::string_view command, std::uint64_t seed);

}  // namespace planted::cli
