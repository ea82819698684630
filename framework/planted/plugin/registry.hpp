#pragma once

#include <map>
#include <string>
#include <string_view>

#include "planted/plugin/method.hpp"
#include "planted/plugin/model.hpp"

namespace planted {

/// The models and methods that can be asked for by name.
class Registry {
 public:
  /// Both throw InputError for a name that is taken or malformed, or a missing function.
  void add(Model model);
  void add(Method method);

  /// Both throw InputError, with the nearest name, if there is none.
  [[nodiscard]] const Model& model(std::string_view name) const;
  [[nodiscard]] const Method& method(std::string_view name) const;

  [[nodiscard]] const auto& models() const { return models_; }
  [[nodiscard]] const auto& methods() const { return methods_; }

 private:
  std::map<std::string, Model, std::less<>> models_;
  std::map<std::string, Method, std::less<>> methods_;
};

/// Everything that is built in. The build generates its definition from the list of plugins.
Registry builtin_registry();

}  // namespace planted
