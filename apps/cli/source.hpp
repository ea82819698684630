#pragma once

// SOURCE: the words and flags that say which instance `infer` and `compare` work on.

#include "apps/cli/command.hpp"
#include "planted/study/request.hpp"

namespace planted::cli {

/// Adds --data and the other flags that name input files.
void add_source_flags(Command& command);

/// Draws or reads the instance, and adds to `request` what --init and --reveal name in files.
Instance read_source(const Call& call, Request& request);

}  // namespace planted::cli
