#include "planted/study/thermalization.hpp"

#include <cmath>

#include "tests/support/catch.hpp"
#include "tests/support/fixtures.hpp"

namespace planted {
namespace {

using testing::registry;

/// A gap of exp(−t/20), which reaches 0.05 at 20 ln 20, under independent noise.
StartCurves decaying(int pairs, int length, double noise, Rng& rng) {
  StartCurves curves{.random = StartCurves::Curves(pairs), .planted = StartCurves::Curves(pairs)};
  for (int t = 0; t < length; ++t) {
    curves.sweeps.push_back(t);
    for (int pair = 0; pair < pairs; ++pair) {
      curves.random[pair].push_back(1 - std::exp(-t / 20.0) + (noise * rng.normal()));
      curves.planted[pair].push_back(1);
    }
  }
  return curves;
}

const double decay_time = 20 * std::log(20);

TEST_CASE("the meeting is found between two records, or not at all") {
  Rng rng(1, Stream::Repeats);
  const Thermalization found = thermalization(decaying(1, 200, 0, rng));
  CHECK(*found.sweeps == Approx(decay_time).margin(0.01));
  CHECK_FALSE(found.error);
  CHECK_FALSE(thermalization(decaying(1, 50, 0, rng)).sweeps);
  CHECK_FALSE(thermalization(decaying(1, 62, 0, rng)).sweeps);
  CHECK(thermalization(decaying(1, 50, 0, rng), 2).sweeps == 0);
  CHECK_THROWS_AS(thermalization({}), InputError);
}

TEST_CASE("an early dip and a late excursion do not move it") {
  Rng rng(1, Stream::Repeats);
  StartCurves curves = decaying(1, 200, 0, rng);
  curves.random[0][10] = 1;
  curves.random[0][150] = 0.5;
  CHECK(*thermalization(curves).sweeps == Approx(decay_time).margin(0.01));
}

TEST_CASE("under noise it is unbiased, and its error is the scatter between runs") {
  Rng rng(1, Stream::Repeats);
  Moments times;
  Moments errors;
  for (int run = 0; run < 60; ++run) {
    const Thermalization found = thermalization(decaying(16, 200, 0.1, rng));
    times.add(*found.sweeps);
    errors.add(*found.error);
  }
  CHECK(std::abs(times.mean() - decay_time) < 4 * times.standard_error());
  CHECK(errors.mean() / times.deviation() == Approx(1).margin(0.4));
}

TEST_CASE("free spins forget a planted start at the known rate") {
  // Under random-site Metropolis each step flips a free spin, so the overlap is exp(−2 sweeps);
  // a random start's |overlap| is √(2/πn).
  const Instance instance =
      generate(registry(), "noisy-edges", {{"n", "20000"}, {"rho", "0.5"}}, 1);
  Request request = testing::request("metropolis");
  request.options.steps = 60000;
  request.options.burn_in_steps = 0;
  request.options.chains = 15;
  request.trace = TraceRequest{.max_points = 60};
  const Thermalization found =
      measure_thermalization(registry(), instance, pose(registry(), instance, request), request);
  const double expected = -std::log(meeting_gap + std::sqrt(2 / (M_PI * 20000))) / 2;
  CHECK(*found.error < 0.05);
  CHECK(std::abs(*found.sweeps - expected) < 4 * *found.error);

  CHECK_THROWS_AS(from_both_starts({}, request), InputError);
}

}  // namespace
}  // namespace planted
