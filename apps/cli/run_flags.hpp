#pragma once

// The flags that `infer`, `compare` and `sweep` share.

#include "apps/cli/command.hpp"
#include "planted/study/request.hpp"

namespace planted::cli {

/// Adds the run settings, --init, --assume and --reveal.
void add_run_flags(Command& command);

/// Whether --reveal names a file rather than a share.
bool reveals_file(const Call& call);

/// The request that those flags describe, but for what --init and --reveal name in files.
Request read_request(const Call& call);

}  // namespace planted::cli
