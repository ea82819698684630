#include "apps/assignments/verdicts.hpp"

#include <cmath>

#include "planted/core/random.hpp"
#include "tests/support/catch.hpp"

namespace planted::assignments {
namespace {

/// Overlaps in the finite-size scaling form of a transition at x = 0.3, with signal below it.
std::vector<Scan> scaling_form(double low, double high, double noise, Rng& rng, double mirror = 1) {
  std::vector<Point> points;
  for (const double n : {500.0, 4000.0}) {
    for (int step = 0; step <= 10; ++step) {
      const double x = std::lerp(low, high, step / 10.0);
      const double scaled = (0.3 - x) * std::cbrt(n);
      const double overlap = std::sqrt(scaled + std::hypot(scaled, 0.3)) / std::pow(n, 1.0 / 6) / 2;
      Point& point = points.emplace_back();
      point.runs.resize(1);
      point.parameters.set("n", n);
      point.parameters.set("x", mirror * x);
      for (int repeat = 0; repeat < 20; ++repeat) {
        point.runs[0].push_back({{"overlap", overlap + (noise * rng.normal())}});
      }
    }
  }
  return by_size(points, "x");
}

TEST_CASE("a transition is placed without bias, and its error is the scatter between runs") {
  const double mirror = GENERATE(1, -1);
  Rng rng(1, Stream::Repeats);
  Moments places;
  Moments errors;
  for (int run = 0; run < 50; ++run) {
    const Crossing found = locate_transition(scaling_form(0.15, 0.4, 0.01, rng, mirror));
    REQUIRE(found.kind == Crossing::Kind::Found);
    places.add(mirror * *found.at);
    errors.add(*found.error);
  }
  CHECK(std::abs(places.mean() - 0.3) < 4 * places.standard_error());
  CHECK(errors.mean() / places.deviation() == Approx(1).margin(0.5));
}

TEST_CASE("no transition is claimed outside the range or in noise") {
  Rng rng(1, Stream::Repeats);
  const auto kind = [&](double low, double high, double noise) {
    return locate_transition(scaling_form(low, high, noise, rng)).kind;
  };
  CHECK(kind(0.1, 0.2, 0.02) == Crossing::Kind::SignalThroughout);
  CHECK(kind(0.4, 0.5, 0.01) == Crossing::Kind::NoSignal);
  int found = 0;
  for (int run = 0; run < 40; ++run) found += kind(0.1, 0.2, 1) == Crossing::Kind::Found ? 1 : 0;
  CHECK(found <= 8);
}

TEST_CASE("neighbouring values are named as a stretch") {
  const std::vector<double> grid{1, 2, 3, 4, 5, 6};
  CHECK(stretches(grid, [](std::size_t k) { return k != 3; }).plain() == "1–3, 5, 6");
  CHECK(stretches(grid, [](std::size_t) { return false; }).empty());
}

TEST_CASE("a false claim is as rare with three instances as with many") {
  CHECK(compared(direction(0.31, 0.1)).plain() == "lies above");
  CHECK(compared(direction(-0.29, 0.1)).plain() == "agrees with");
  Rng rng(1, Stream::Repeats);
  constexpr int trials = 20000;
  int claims = 0;
  for (int trial = 0; trial < trials; ++trial) {
    claims += std::abs(direction(moments_of({rng.normal(), rng.normal(), rng.normal()}), 0));
  }
  const double expected = 0.0027 * trials;
  CHECK(std::abs(claims - expected) < 4 * std::sqrt(expected));
}

}  // namespace
}  // namespace planted::assignments
