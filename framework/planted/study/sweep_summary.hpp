#pragma once

#include <span>
#include <string>
#include <vector>

#include "planted/core/statistics.hpp"
#include "planted/study/sweep.hpp"

namespace planted {

/// One method at one point, over the repeats. Unconverged runs count in the means; failed ones
/// have nothing to add.
struct SweepCell {
  Parameters parameters;
  std::size_t method = 0;
  Moments overlap;
  Moments mse;
  Moments energy;
  Moments seconds;
  int unconverged = 0;
  int failed = 0;
  std::string error;  ///< of the first run that failed
};

/// By point, then method.
std::vector<SweepCell> summarize(const SweepPlan& plan, std::span<const SweepRow> rows);

std::string summary_csv(const SweepPlan& plan, std::span<const SweepCell> cells);

/// A mean overlap against a parameter, at one size.
struct SizedCurve {
  double size = 0;
  std::vector<double> overlap;
  std::vector<double> error;
};

/// At a mean-field transition the overlap falls with the size n as n^(−1/6). It stays finite on
/// one side and falls as n^(−1/2) on the other, so curves scaled by this factor cross there.
double critical_scale(double size);

struct Crossing {
  double at = 0;
  double error = 0;  ///< from redrawing the curves within their errors
};

/// Where two scaled curves cross, if they clearly lie on opposite sides of each other before and
/// after. `x` ascends.
std::optional<Crossing> find_crossing(std::span<const double> x, const SizedCurve& smaller,
                                      const SizedCurve& larger);

}  // namespace planted
