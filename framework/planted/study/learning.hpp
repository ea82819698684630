#pragma once

#include <span>
#include <string>
#include <vector>

#include "planted/plugin/registry.hpp"

namespace planted {

struct Learned {
  Parameters values;
  std::vector<std::string> notes;
};

/// Finds the model's learnable parameters that `known` lacks, from the data and the pins alone.
Learned learn(const Registry& registry, const Model& model, const Observation& data,
              const Parameters& known, std::span<const Pin> pins, const Options& options);

}  // namespace planted
