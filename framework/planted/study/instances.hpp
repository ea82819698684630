#pragma once

#include <string_view>

#include "planted/plugin/registry.hpp"

namespace planted {

/// The model's checked and completed parameters for drawing an instance.
Parameters generating_parameters(const Model& model, const Assignments& given);

/// Draws an instance of the model.
Instance generate(const Registry& registry, std::string_view model, const Assignments& parameters,
                  std::uint64_t seed);

/// Reads `data` under a model. Learnable parameters that are left out stay unset.
Instance observe(const Registry& registry, std::string_view model, const Assignments& parameters,
                 Observation data);

/// The instance's posterior under these parameters, without evidence or revealed labels.
Problem posterior(const Registry& registry, const Instance& instance, const Parameters& parameters);

/// The same under the instance's own parameters.
Problem posterior(const Registry& registry, const Instance& instance);

}  // namespace planted
