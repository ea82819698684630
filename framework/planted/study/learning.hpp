#pragma once

#include <functional>
#include <string>
#include <vector>

#include "planted/plugin/registry.hpp"

namespace planted {

/// The posterior of the data, with any evidence, under a full set of parameters.
using Posing = std::function<Problem(const Parameters&)>;

struct Learned {
  Parameters values;
  std::vector<std::string> notes;
  /// On small data: full sets of parameters that the data make equally likely.
  std::vector<Parameters> plausible;
  bool cut_short = false;  ///< by the deadline
};

/// Finds the model's learnable parameters that `known` lacks, from the data and the evidence alone.
Learned learn(const Model& model, const Observation& data, const Parameters& known,
              const Posing& pose, const Run& run);

}  // namespace planted
