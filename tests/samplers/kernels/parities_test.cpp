#include <utility>

#include "planted/graph/energy.hpp"
#include "samplers/kernels/local_kernel.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/enumeration.hpp"
#include "tests/support/kernel_checks.hpp"
#include "tests/support/mixed_factors.hpp"

using namespace planted;
using namespace planted::testing;
using namespace planted::kernels;

TEST_CASE("the parity kernel follows the enumerated distribution") {
  const LocalDynamics dynamics{.rule = GENERATE(Rule::HeatBath, Rule::Metropolis),
                               .order = GENERATE(Order::Sweep, Order::Random),
                               .chains = GENERATE(1, 11, 70),
                               .varying_beta = true};
  Rng rng(dynamics.chains, Stream::Instance);
  const FactorGraph graph = mixed_parities(6, 6, 0.6, 0, rng).pinned(std::array{Pin{2, 1}});
  for_each_instruction_set([&] {
    const auto kernel = local_kernel(graph, dynamics);
    REQUIRE_THAT(kernel->name(), ContainsSubstring("parities"));
    const Trial trial{.chains = dynamics.chains, .betas = {1.2, 0, 0.5}, .gap = 25};
    CHECK(distribution_p_value(graph, *kernel, trial) > significance);
    CHECK(worst_energy_error(graph, *kernel, {.chains = dynamics.chains, .samples = 200}) < 1e-6);
  });
}

namespace {

/// All of one weight, so that 64 chains count them in bytes. Variable 0 is in `hub` more of them.
FactorGraph equal_parities(double weight, int hub = 0) {
  Rng rng(3, Stream::Instance);
  GraphBuilder builder(6, 2);
  for (int k = 0; k < 7; ++k)
    builder.add_parity(random_scope(6, 3 + (k % 2), rng), rng.coin(), weight);
  for (int k = 0; k < hub; ++k)
    builder.add_parity(std::array<Variable, 3>{0, 1, 3}, k % 2 == 0, weight);
  return builder.build().pinned(std::array{Pin{2, 1}});
}

}  // namespace

TEST_CASE("parities of equal weight follow the enumerated distribution") {
  const LocalDynamics dynamics{.rule = GENERATE(Rule::HeatBath, Rule::Metropolis),
                               .order = GENERATE(Order::Sweep, Order::Random),
                               .chains = GENERATE(11, 70),
                               .varying_beta = true};
  const FactorGraph graph = equal_parities(0.3125, GENERATE(0, 110, 140));
  const Trial trial{.chains = dynamics.chains,
                    .betas = GENERATE(std::vector{1.3}, std::vector{1.3, 0.4}),
                    .gap = 25};
  for_each_instruction_set([&] {
    const auto kernel = local_kernel(graph, dynamics);
    CHECK(distribution_p_value(graph, *kernel, trial) > significance);
    CHECK(worst_energy_error(graph, *kernel, {.chains = dynamics.chains, .samples = 200}) < 1e-6);
  });
}

TEST_CASE("that test fails on equal parities that are a fifth too strong") {
  const auto kernel = local_kernel(equal_parities(0.48), {.chains = 64});
  CHECK(distribution_p_value(equal_parities(0.4), *kernel, {.chains = 64}) < significance);
}

TEST_CASE("the test of the distribution fails on parities that are a fifth too strong") {
  Rng rng(1, Stream::Instance);
  Rng same = rng;
  const auto kernel = local_kernel(mixed_parities(6, 6, 1.2, 0, rng), {.chains = 8});
  CHECK(distribution_p_value(mixed_parities(6, 6, 1, 0, same), *kernel, {}) < significance);
}

TEST_CASE("soft and hard clauses follow the enumerated distribution") {
  const LocalDynamics dynamics{.rule = GENERATE(Rule::HeatBath, Rule::Metropolis),
                               .order = GENERATE(Order::Sweep, Order::Random),
                               .chains = GENERATE(1, 11, 70),
                               .varying_beta = true};
  const auto [longest, strong] = GENERATE(std::pair(3, infinity), std::pair(6, 1000.0));
  Rng rng(dynamics.chains, Stream::Instance);
  const FactorGraph graph =
      mixed_clauses(7, 7, longest, 0.4, strong, rng).pinned(std::array{Pin{2, 0}});
  for_each_instruction_set([&] {
    const auto kernel = local_kernel(graph, dynamics);
    REQUIRE_THAT(kernel->name(), ContainsSubstring("clauses"));
    // At 0.001 the penalty of 1000 is mild, but Metropolis in a fixed order only flips to and fro.
    const bool periodic = dynamics.rule == Rule::Metropolis && dynamics.order == Order::Sweep;
    const Trial trial{
        .chains = dynamics.chains, .betas = {1.2, 0.5, periodic ? 0 : 0.001}, .gap = 40};
    CHECK(distribution_p_value(graph, *kernel, trial) > significance);
    CHECK(worst_energy_error(graph, *kernel, {.chains = dynamics.chains, .samples = 200}) < 1e-6);
  });
}

TEST_CASE("that test fails on clauses that are half as strong again") {
  const auto clauses = [](double penalty) {
    Rng rng(1, Stream::Instance);
    return mixed_clauses(6, 8, 3, 1, penalty, rng);
  };
  CHECK(distribution_p_value(clauses(1), *local_kernel(clauses(1.5), {.chains = 8}), {}) <
        significance);
}

TEST_CASE("chains keep count of long clauses, and never break more hard ones, even at beta = 0") {
  Rng rng(GENERATE(1, 2, 3), Stream::Instance);
  const FactorGraph graph = mixed_clauses(60, 500, GENERATE(4, 40), 0.5, infinity, rng);
  const int chains = GENERATE(3, 64);
  const auto kernel = local_kernel(graph, {.chains = chains, .varying_beta = true});
  const Trial trial{.chains = chains, .betas = {0, 1}, .samples = 20U * chains, .gap = 1};
  std::vector<std::int64_t> broken(chains, INT64_MAX);
  for_each_sample(graph, *kernel, trial, [&](const auto& states, const auto& energies) {
    for (int c = 0; c < chains; ++c) {
      const LogWeight weight = log_weight(graph, states[c]);
      CHECK(std::cmp_less_equal(weight.violations, std::exchange(broken[c], weight.violations)));
      // Each of some 700 penalties below 2 is rounded to a float.
      CHECK(energies[c] == Approx(weight.energy()).margin(700 * 0x1p-24));
    }
  });
}

TEST_CASE("chains of the parity kernel are independent") {
  Rng rng(2, Stream::Instance);
  const FactorGraph graph = (GENERATE(true, false) ? bits_in_fields(3, rng) : GraphBuilder(3, 2))
                                .add_parity(std::array<Variable, 3>{0, 1, 2}, true, 0.5)
                                .build();
  const int chains = GENERATE(16, 64);
  CHECK(independence_p_value(graph, *local_kernel(graph, {.chains = chains}), {.chains = chains}) >
        significance);
}
