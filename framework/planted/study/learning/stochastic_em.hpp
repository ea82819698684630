#pragma once

#include "planted/study/learning.hpp"
#include "planted/study/learning/likelihood_search.hpp"

namespace planted {

/// A parameter that is being learned.
struct Unknown {
  std::string name;
  SearchAxis axis;
};

/// The likelihood's slope is that of the mean energy. So if chains do not find the energy of
/// `point`, the fixed point at these parameters, its maximum is not the likelihood's. This then
/// moves them to where the chains' own states are likeliest (stochastic EM).
void correct_by_chains(const Posing& pose, std::span<const Unknown> unknowns, const Result& point,
                       const Run& run, Parameters& parameters);

}  // namespace planted
