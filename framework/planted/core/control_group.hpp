#pragma once

#include <filesystem>
#include <limits>

namespace planted {

/// What a container or a batch system allows this process; infinite where it sets no limit.
struct ControlGroupLimits {
  double bytes = std::numeric_limits<double>::infinity();
  double cores = std::numeric_limits<double>::infinity();
};

/// The tightest limits of this process's control groups and of those above them, in either version
/// of Linux's interface. `root` is where `proc` and `sys` lie.
ControlGroupLimits control_group_limits(const std::filesystem::path& root = "/");

}  // namespace planted
