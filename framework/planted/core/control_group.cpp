#include "planted/core/control_group.hpp"

#include <algorithm>
#include <fstream>
#include <string>

namespace planted {
namespace {

/// Takes the limits that one group's folder has. "max" and −1 stand for none.
void tighten(ControlGroupLimits& limits, const std::filesystem::path& group) {
  for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
    if (double bytes = 0; std::ifstream(group / name) >> bytes)
      limits.bytes = std::min(limits.bytes, bytes);
  }
  double quota = 0;
  double period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (quota > 0 && period > 0) limits.cores = std::min(limits.cores, quota / period);
}

}  // namespace

ControlGroupLimits control_group_limits(const std::filesystem::path& root) {
  ControlGroupLimits limits;
  std::ifstream groups(root / "proc/self/cgroup");
  // Each line is number:controllers:/group, and version 2 names no controllers.
  for (std::string line; std::getline(groups, line);) {
    const std::size_t begin = line.find(':') + 1;
    const std::string controllers = line.substr(begin, line.find(':', begin) - begin);
    const bool limiting = controllers.empty() || controllers == "memory" || controllers == "cpu" ||
                          controllers.starts_with("cpu,");
    if (!limiting) continue;
    for (std::filesystem::path group = line.substr(line.find('/') + 1);;
         group = group.parent_path()) {
      tighten(limits, root / "sys/fs/cgroup" / controllers / group);
      if (!group.has_relative_path()) break;
    }
  }
  return limits;
}

}  // namespace planted
