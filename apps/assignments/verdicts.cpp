#include "apps/assignments/verdicts.hpp"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numbers>

#include "planted/core/random.hpp"
#include "planted/study/thermalization.hpp"

namespace planted::assignments {

using report::prose;
using report::Text;

double caution(std::size_t count) {
  const double tail = std::erfc(significance / std::numbers::sqrt2) / 2;
  const boost::math::students_t law(static_cast<double>(std::max<std::size_t>(count, 2) - 1));
  return -quantile(law, tail) / significance;
}

int direction(double difference, double error) {
  constexpr double rounding = 1e-6;  // of a float32 observation
  if (std::abs(difference) <= (significance * error) + rounding) return 0;
  return difference > 0 ? 1 : -1;
}

int direction(const Moments& measured, double expected) {
  if (measured.count() < 2) return 0;
  return direction(measured.mean() - expected,
                   caution(measured.count()) * measured.standard_error());
}

Text by_direction(int direction, Text below, Text level, Text above) {
  if (direction == 0) return level;
  return direction < 0 ? std::move(below) : std::move(above);
}

Text compared(int direction) {
  return by_direction(direction, "lies below", "agrees with", "lies above");
}

Text compared(const Moments& measured, double expected) {
  return compared(direction(measured, expected));
}

Text magnitude(double value) {
  if (value == 0) return "0";
  const int power = static_cast<int>(std::floor(std::log10(value)));
  return prose("${} × 10^{}$", report::fixed(std::ceil(10 * value / std::pow(10, power)) / 10, 1),
               Text(static_cast<double>(power)));
}

double chance_overlap(double n) { return std::sqrt(2 / (std::numbers::pi * n)); }

Text stretches(const std::vector<double>& grid, const std::function<bool(std::size_t)>& chosen) {
  Text text;
  for (std::size_t k = 0; k < grid.size(); ++k) {
    if (!chosen(k)) continue;
    text += prose(text.empty() ? "{}" : ", {}", grid[k]);
    std::size_t last = k;
    while (last + 1 < grid.size() && chosen(last + 1)) ++last;
    if (last < k + 2) continue;
    text += prose("–{}", grid[last]);
    k = last;
  }
  return text;
}

Transition locate_transition(const std::vector<Scan>& scans, Easy easy) {
  if (scans.size() < 2) return {};
  if (scans.front().x.size() < 2) return {.kind = Transition::Kind::Unclear};
  const Curve small = scans.front().curve("overlap");
  const Curve large = scans.back().curve("overlap");
  const double shrinkage = std::pow(scans.front().n / scans.back().n, critical_exponent);
  std::vector<double> x = small.x;
  if (easy == Easy::High) std::reverse(x.begin(), x.end());

  Rng rng(0, Stream::Repeats);
  const auto crossing = [&](double noise) {
    const auto draw = [&](const Moments& q) {
      return q.mean() + (noise * q.standard_error() * rng.normal());
    };
    std::vector<double> excess;
    for (std::size_t k = 0; k < x.size(); ++k) {
      const double expected = shrinkage * draw(small.y[k]);
      excess.push_back(draw(large.y[k]) - expected);
    }
    if (easy == Easy::High) std::reverse(excess.begin(), excess.end());
    return fitted_crossing(x, excess);
  };

  // The points are redrawn within their errors, and a verdict must hold in nine draws of ten.
  constexpr int draws = 400;
  constexpr int enough = draws * 9 / 10;
  const double widening = caution(small.y.front().count());
  Moments scatter;
  int at_easy_end = 0;
  int at_hard_end = 0;
  for (int round = 0; round < draws; ++round) {
    const double at = crossing(widening);
    scatter.add(at);
    at_easy_end += at == x.front() ? 1 : 0;
    at_hard_end += at == x.back() ? 1 : 0;
  }
  if (at_hard_end >= enough) return {.kind = Transition::Kind::SignalThroughout};
  if (at_easy_end >= enough) return {.kind = Transition::Kind::NoSignal};
  if (draws - at_easy_end - at_hard_end < enough) return {.kind = Transition::Kind::Unclear};
  return {Transition::Kind::Found, crossing(0), scatter.deviation()};
}

Text describe(const Transition& transition, const Text& symbol, std::optional<double> threshold) {
  const Text theory = threshold ? prose("the theory puts it at {} = {}", symbol, *threshold)
                                : Text("the theory has no threshold here");
  switch (transition.kind) {
    case Transition::Kind::Found:
      return prose("The sizes place a *transition at {} = {}*", symbol,
                   report::with_error(transition.at, transition.error)) +
             (threshold ? prose(", which {} the theory's {}.",
                                compared(direction(*transition.at - *threshold, *transition.error)),
                                *threshold)
                        : "; " + theory + ".");
    case Transition::Kind::SignalThroughout:
      return prose(
          "No transition shows in this range of {}: the overlap holds up as the size grows; {}.",
          symbol, theory);
    case Transition::Kind::NoSignal:
      return prose(
          "No transition shows in this range of {}: the overlap fades as the size grows; {}.",
          symbol, theory);
    case Transition::Kind::Unclear:
      return prose("These data are too few or too noisy to place a transition; {}.", theory);
    case Transition::Kind::OneSize:
      break;
  }
  return prose("One size alone cannot place a transition; {}.", theory);
}

}  // namespace planted::assignments
