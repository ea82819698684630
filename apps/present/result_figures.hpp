#pragma once

// The main plots of one result. Their size does not grow with the number of nodes.

#include <optional>
#include <string>
#include <vector>

#include "apps/report/figure.hpp"
#include "planted/study/infer.hpp"

namespace planted::present {

/// What to ask for so that a sampler's run can be plotted.
inline constexpr TraceRequest plotted_trace{.max_points = 400};

/// The observation, or a factor graph's edges, with the nodes sorted by their estimated label.
report::Figure matrix_figure(const Instance& instance, const Inference& inference);

/// These give nothing unless the method found what they show.
std::optional<report::Figure> confidence_figure(const Inference& inference);
std::optional<report::Figure> energy_figure(const Inference& inference);
std::optional<report::Figure> overlap_figure(const Inference& inference);
std::optional<report::Figure> eigenvector_figure(const Inference& inference);
std::optional<report::Figure> spectrum_figure(const Inference& inference);

/// All of the above that apply.
std::vector<report::Figure> result_figures(const Instance& instance, const Inference& inference);

/// The names that those figures may have.
const std::vector<std::string>& result_figure_names();

}  // namespace planted::present
