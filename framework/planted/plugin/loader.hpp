#pragma once

#include <filesystem>
#include <span>
#include <string>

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

/// Loads the plugins on PLANTED_PLUGIN_PATH and then `files`, each once however often it is named.
void load_plugins(Registry& registry, std::span<const std::string> files = {});

}  // namespace planted
