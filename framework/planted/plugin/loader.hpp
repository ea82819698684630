#pragma once

#include <filesystem>
#include <span>
#include <string_view>
#include <vector>

#include "planted/core/error.hpp"
#include "planted/plugin/registry.hpp"

namespace planted {

/// A plugin could not be loaded, or its code threw something other than an InputError.
class PluginError : public InputError {
 public:
  using InputError::InputError;
};

/// Adds the models and methods of a shared library, or nothing if it throws PluginError. `file` is
/// a path, never a name for the system to search for. The library stays loaded.
void load_plugin(Registry& registry, const std::filesystem::path& file);

/// The plugins in a list of files and folders, separated by colons. A folder stands for its .so
/// files, by name. Empty entries are skipped and bare names refused, so that the current folder is
/// read only if it is written out, as "." or "./…".
std::vector<std::filesystem::path> plugins_on_path(std::string_view list);

/// Loads the plugins on PLANTED_PLUGIN_PATH and then `files`, each once however often it is named.
void load_plugins(Registry& registry, std::span<const std::string> files = {});

}  // namespace planted
