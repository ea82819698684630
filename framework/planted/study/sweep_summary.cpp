#include "planted/study/sweep_summary.hpp"

#include <algorithm>
#include <cmath>

#include "planted/io/csv.hpp"
#include "planted/study/sweep_csv.hpp"

namespace planted {
namespace {

// Where `gap` goes from positive to negative. Noise may change its sign more than once, so this
// takes the change at which its running sum peaks.
std::optional<double> descent(std::span<const double> x, std::span<const double> gap) {
  double sum = 0;
  double peak = 0;
  std::size_t above = 0;
  for (std::size_t k = 0; k < gap.size(); ++k) {
    sum += gap[k];
    if (sum > peak) above = k + 1;
    peak = std::max(peak, sum);
  }
  if (above == 0 || above == gap.size()) return std::nullopt;
  return std::lerp(x[above - 1], x[above], gap[above - 1] / (gap[above - 1] - gap[above]));
}

}  // namespace

std::vector<SweepCell> summarize(const SweepPlan& plan, std::span<const SweepRow> rows) {
  const std::size_t methods = plan.methods.size();
  std::vector<SweepCell> cells(rows.empty() ? 0 : (rows.back().task.point + 1) * methods);
  for (const SweepRow& row : rows) {
    SweepCell& cell = cells[(row.task.point * methods) + row.method];
    cell.parameters = row.task.parameters;
    cell.method = row.method;
    if (!row.error.empty()) {
      if (cell.failed++ == 0) cell.error = row.error;
      continue;
    }
    cell.unconverged += row.converged ? 0 : 1;
    cell.seconds.add(row.seconds);
    if (row.scores.overlap) cell.overlap.add(*row.scores.overlap);
    if (row.scores.mse) cell.mse.add(*row.scores.mse);
    if (row.energy) cell.energy.add(*row.energy);
  }
  return cells;
}

std::string summary_csv(const SweepPlan& plan, std::span<const SweepCell> cells) {
  const ParameterColumns columns(cells[0].parameters,
                                 "method,runs,unconverged,failed,overlap,overlap_error,mse,"
                                 "mse_error,energy,energy_error,seconds,seconds_error");
  std::string text = columns.header() + '\n';
  for (const SweepCell& cell : cells) {
    text += fmt::format("{}{},{},{},{}", columns.cells(cell.parameters),
                        csv_text(plan.methods[cell.method]), cell.seconds.count() + cell.failed,
                        cell.unconverged, cell.failed);
    for (const Moments& found : {cell.overlap, cell.mse, cell.energy, cell.seconds}) {
      text += fmt::format(",{},{}", csv_number(found.count() > 0 ? found.mean() : NAN),
                          csv_number(found.count() > 1 ? found.standard_error() : NAN));
    }
    text += '\n';
  }
  return text;
}

double critical_scale(double size) { return std::pow(size, 1.0 / 6); }

std::optional<Crossing> find_crossing(std::span<const double> x, const SizedCurve& smaller,
                                      const SizedCurve& larger) {
  const double small_scale = critical_scale(smaller.size);
  const double large_scale = critical_scale(larger.size);
  std::vector<double> places;
  std::vector<double> gap;
  std::vector<double> error;
  for (std::size_t k = 0; k < x.size(); ++k) {
    const double difference =
        (large_scale * larger.overlap[k]) - (small_scale * smaller.overlap[k]);
    if (!std::isfinite(difference)) continue;
    places.push_back(x[k]);
    gap.push_back(difference);
    error.push_back(std::hypot(large_scale * larger.error[k], small_scale * smaller.error[k]));
  }
  if (gap.empty()) return std::nullopt;
  // The larger size lies above on the side with the signal, which may be either.
  if (std::ranges::max_element(gap) > std::ranges::min_element(gap)) {
    for (double& difference : gap) difference = -difference;
  }
  const auto at = descent(places, gap);
  if (!at) return std::nullopt;

  constexpr std::size_t redraws = 400;
  Rng rng(0, Stream::Repeats);
  Moments found;
  std::vector<double> redrawn(gap.size());
  for (std::size_t draw = 0; draw < redraws; ++draw) {
    for (std::size_t k = 0; k < gap.size(); ++k) redrawn[k] = gap[k] + (error[k] * rng.normal());
    if (const auto again = descent(places, redrawn)) found.add(*again);
  }
  if (found.count() < redraws * 9 / 10) return std::nullopt;
  return Crossing{*at, found.deviation()};
}

}  // namespace planted
