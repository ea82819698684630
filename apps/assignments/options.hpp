#pragma once

#include <string_view>
#include <vector>

#include "planted/plugin/registry.hpp"

namespace planted::assignments {

inline constexpr const char* cards = "cards";
inline constexpr const char* noisy_edges = "noisy-edges";

/// The values of an option such as `rhos=0.1:0.4:13`, ascending and without repeats.
std::vector<double> grid_values(const Registry& registry, const Parameters& options,
                                std::string_view key);

/// Throws InputError for any value or combination that would stop one of the assignment's runs.
void check_options(const Registry& registry, const Parameters& options,
                   std::string_view assignment);

}  // namespace planted::assignments
