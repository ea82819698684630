#pragma once

#include <optional>
#include <string>
#include <vector>

#include "planted/plugin/model.hpp"

namespace planted {

/// What happens as n → ∞ at one point. A member is absent where no theory gives it.
struct Prediction {
  std::optional<double> overlap;          ///< that message passing reaches from a random start
  std::optional<double> planted_overlap;  ///< that it keeps from a planted start
  std::optional<double> pca_overlap;
  std::optional<double> mmse;
};

Prediction predict(const TheoryInput& input);

/// Above 1 exactly where a random start finds the signal. It costs next to nothing.
double signal_to_noise(const TheoryInput& input);

/// The values of one parameter, ascending, at which signal_to_noise crosses 1, the others fixed.
std::vector<double> thresholds(const Model& model, const Parameters& parameters,
                               const std::string& varied);

}  // namespace planted
