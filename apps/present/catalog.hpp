#pragma once

// What a registry holds, for people and as JSON.

#include <string>

#include "apps/report/table.hpp"
#include "planted/plugin/registry.hpp"

namespace planted::present {

/// Name and default, help, and allowed values, one parameter a row.
report::Table parameter_table(const ParameterTable& parameters);

/// The summary and parameters of the one with this name, or a line for each if it is empty.
std::string describe_models(const Registry& registry, const std::string& name, bool json);
std::string describe_methods(const Registry& registry, const std::string& name, bool json);

}  // namespace planted::present
