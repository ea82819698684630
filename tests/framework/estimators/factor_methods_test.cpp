// bp, anneal and auto on factors of more than two variables.

#include <cmath>
#include <numeric>

#include "planted/estimators/decoding.hpp"
#include "planted/estimators/selection/parts.hpp"
#include "planted/graph/greedy_labels.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/enumeration.hpp"
#include "tests/support/fixtures.hpp"
#include "tests/support/kernel_checks.hpp"
#include "tests/support/mixed_factors.hpp"

using namespace planted;
using namespace planted::testing;

namespace {

Result solved_by(const std::string& method, const FactorGraph& graph) {
  return infer(registry(), plain(graph), request(method)).result;
}

double largest_gap(const Marginals& one, const Marginals& other) {
  double gap = 0;
  for (std::size_t k = 0; k < one.values().size(); ++k)
    gap = std::max(gap, std::abs(one.values()[k] - other.values()[k]));
  return gap;
}

void check_against_enumeration(const Result& found, const FactorGraph& graph, double margin) {
  const Enumeration truth(graph);
  CHECK(found.converged());
  CHECK(found.log_z.value() == Approx(truth.log_z).margin(margin));
  CHECK(found.energy.value() == Approx(truth.mean_energy).margin(margin));
  CHECK(largest_gap(found.marginals, truth.marginals) < margin);
}

}  // namespace

TEST_CASE("bp is exact on a tree of tables, parities and clauses") {
  Rng rng(GENERATE(range(0, 60)), Stream::Instance);
  constexpr Variable n = 12;
  GraphBuilder builder = bits_in_fields(n, rng);
  for (Variable next = 1; next < n;) {
    std::vector<Variable> scope{static_cast<Variable>(rng.below(next))};
    for (auto more = 1 + rng.below(3); more > 0 && next < n; --more) scope.push_back(next++);
    add_any_factor(builder, scope, rng.coin(), rng);
  }
  const FactorGraph tree = builder.build().pinned(std::array{Pin{n - 1, 0}});
  check_against_enumeration(solved_by("bp", tree), tree, 1e-5);
}

TEST_CASE("greedy labels weigh every kind of factor as the energy does") {
  Rng rng(GENERATE(range(0, 30)), Stream::Instance);
  constexpr Variable n = 12;
  GraphBuilder builder = bits_in_fields(n, rng);
  for (Variable k = 0; k + 6 < n; ++k)
    add_any_factor(builder, std::vector<Variable>{k + 4, k, k + 6, k + 1}, false, rng);
  const FactorGraph graph = builder.build();
  std::vector<Variable> all(n);
  std::iota(all.begin(), all.end(), 0);
  const auto by_field = [&](Variable i, State a) { return graph.field(i, a); };
  GreedyLabels greedy(graph, Labels(n));
  greedy.grow(all, by_field);
  for (State& label : greedy.labels) label = rng.below(2);
  greedy.climb(all, by_field, 100);
  CHECK(greedy.candidate(all).total.energy() - graph.constant() ==
        Approx(energy(graph, greedy.labels)));
  for (const Variable i : all) CHECK(flip_energy_change(graph, greedy.labels, i) > -1e-6);
}

TEST_CASE("the tied labels of a clause and a parity of any length satisfy them") {
  constexpr Variable n = 100'000;
  std::vector<Literal> literals(n);
  std::vector<Variable> scope(n);
  for (Variable i = 0; i < n; ++i) {
    literals[i] = {i, static_cast<State>(i % 2)};
    scope[i] = n + i;
  }
  GraphBuilder builder(std::size_t{2} * n, 2);
  builder.add_clause(literals, infinity).add_parity(scope, GENERATE(false, true), infinity);
  const FactorGraph graph = builder.build();
  CHECK(energy(graph, solved_by("bp", graph).estimate) == 0);
}

TEST_CASE("bp passes tables of unequal states, and weights far beyond a double's range") {
  Rng rng(GENERATE(range(0, 10)), Stream::Instance);
  const double scale = GENERATE(1.0, 3000.0);
  const auto entries = [&](std::size_t count) {
    std::vector<double> values(count);
    for (double& value : values) value = scale * rng.uniform();
    return values;
  };
  const FactorGraph tree = GraphBuilder(std::vector{2, 3, 4, 2, 5})
                               .add_factor(std::array<Variable, 3>{2, 0, 1}, entries(24))
                               .add_factor(std::array<Variable, 3>{4, 2, 3}, entries(40))
                               .add_field(2, entries(4))
                               .build();
  check_against_enumeration(solved_by("bp", tree), tree, 1e-6);
}

TEST_CASE("the vector kernel for parities and clauses finds the fixed point of the general one") {
  Rng rng(GENERATE(range(0, 12)), Stream::Instance);
  const double hard_share = rng.coin() ? 0.3 : 0;
  const bool clauses = GENERATE(false, true);
  const FactorGraph graph = (clauses ? mixed_clauses(300, 400, 5, 2 * hard_share, infinity, rng)
                                     : mixed_parities(300, 130, 1.5, hard_share, rng))
                                .pinned(std::array{Pin{7, 0}});
  const Problem problem{.graph = graph, .origin = Origin::Planted};
  const auto run = [&](const std::string& method) {
    return infer(registry(), plain(graph), {problem}, request(method)).result;
  };
  const Result general = run("bp:kernel=tables");
  REQUIRE(general.converged());
  for_each_instruction_set([&] {
    const Result fast = run("bp");
    CHECK_THAT(fast.kernel, ContainsSubstring(clauses ? "clauses" : "parities"));
    CHECK(fast.converged());
    CHECK(largest_gap(fast.marginals, general.marginals) < 1e-4);
    CHECK(*fast.log_z == Approx(*general.log_z).margin(1e-3));
    CHECK(*fast.energy == Approx(*general.energy).margin(1e-3));
  });
}

TEST_CASE("bp follows a long chain of implications to its end") {
  constexpr Variable n = 400;
  GraphBuilder builder(n, 2);
  for (Variable i = 0; i + 2 < n; ++i)
    builder.add_clause(std::array<Literal, 3>{{{i, 0}, {i + 1, 0}, {i + 2, 1}}});
  const Result bp = solved_by("bp", builder.build().pinned(std::array{Pin{0, 1}, Pin{1, 1}}));
  CHECK(bp.converged());
  CHECK(bp.marginals[n - 1][0] == 0);
  CHECK(bp.log_z.value() == Approx(0).margin(1e-6));
}

TEST_CASE("bp does not pass as converged where deterministic factors mislead it") {
  // Two checks that differ in one member tie those members together, which no message shows.
  const FactorGraph graph = GraphBuilder(4, 2)
                                .add_parity(std::array<Variable, 3>{0, 1, 2}, false)
                                .add_parity(std::array<Variable, 3>{0, 1, 3}, false)
                                .add_field(2, std::array{0.0, 3.0})
                                .build();
  const Result bp = solved_by("bp", graph);
  CHECK(largest_gap(bp.marginals, Enumeration(graph).marginals) > 0.4);
  CHECK_FALSE(bp.converged());
  check_against_enumeration(solved_by("auto", graph), graph, 1e-9);
}

TEST_CASE("parts with factors that are solved apart give the whole graph's answer") {
  Rng rng(GENERATE(range(0, 60)), Stream::Instance);
  const FactorGraph free = mixed_factors(13, 4 + rng.below(5), 0.3, rng);
  std::vector<Pin> pins;
  for (Variable i = 0; i < free.size(); ++i) {
    if (rng.chance(0.15)) pins.push_back({i, 0});
  }
  const Problem problem{without_fixed_members(free.pinned(pins))};
  const Run run{{}, {.registry = &registry()}};
  const selection::Split parts = selection::split(problem, run, rng.below(100));
  const auto found = selection::solve_in_parts(problem, parts, run);
  // It declines only where a state of a shared variable is forbidden.
  REQUIRE((found || problem.graph.structure().hard_couplings));
  if (found) check_against_enumeration(found->result, free.pinned(pins), 1e-9);
}

TEST_CASE("without exact sums, what auto calls converged on factors is right") {
  Registry methods;
  for (const auto& [name, method] : registry().methods()) {
    if (method.capability != Capability::Elimination) methods.add(method);
  }
  int converged = 0;
  for (int seed = 0; seed < 24; ++seed) {
    Rng rng(seed, Stream::Instance);
    const FactorGraph graph = mixed_factors(12, 10, (seed % 3) / 2.0, rng);
    const Result found = infer(methods, plain(graph), request("auto")).result;
    INFO(seed << ": " << std::get<std::string>(found.details[1].value));
    converged += static_cast<int>(found.converged());
    // A converged sampler has an effective sample size of at least 400.
    if (found.converged())
      CHECK(largest_gap(found.marginals, Enumeration(graph).marginals) < allowed_errors * 0.025);
  }
  CHECK(converged >= 16);  // those without hard factors, and half of the others
}

namespace {

FactorGraph formula(std::size_t n, std::initializer_list<std::array<int, 3>> clauses) {
  GraphBuilder builder(n, 2);
  for (const auto& clause : clauses) {
    std::vector<Literal> literals;
    literals.reserve(clause.size());
    for (const int literal : clause)
      literals.push_back({static_cast<Variable>(std::abs(literal) - 1), literal > 0});
    builder.add_clause(literals);
  }
  return builder.build();
}

}  // namespace

TEST_CASE("chains that all keep to one cluster of a formula's solutions have not converged") {
  // No single flip leads from five of its solutions to the other two.
  const FactorGraph graph =
      formula(4, {{2, 1, -4}, {-1, -3, -2}, {2, 3, 4}, {1, 4, 2}, {-4, -3, -3}, {-3, -4, 2}});
  Request asked = request("heat-bath");
  asked.options.starts = {Labels{0, 1, 0, 0}};
  CHECK_FALSE(infer(registry(), plain(graph), asked).result.converged());
}

TEST_CASE("tempering counts the solutions of a formula") {
  Rng rng(GENERATE(1, 2, 3), Stream::Instance);
  GraphBuilder builder(12, 2);
  for (int k = 0; k < 36; ++k) {
    std::vector<Literal> literals;
    for (const Variable i : random_scope(12, 3, rng))
      literals.push_back({i, static_cast<State>(!literals.empty() && rng.coin())});
    builder.add_clause(literals);
  }
  const FactorGraph graph = builder.build();
  const Result found = solved_by("tempering", graph);
  CHECK(found.converged());
  CHECK(found.energy == 0);
  CHECK(std::abs(found.log_z.value() - Enumeration(graph).log_z) < 5 * found.log_z_error.value());
}

TEST_CASE("anneal finds the best state under factors") {
  Rng rng(GENERATE(range(0, 12)), Stream::Instance);
  const FactorGraph graph = mixed_factors(12, 12, 0.3, rng);
  CHECK(solved_by("anneal", graph).best_energy.value() ==
        Approx(std::ranges::min(Enumeration(graph).energies)));
}

TEST_CASE("methods for pairs refuse factors, and name one that works") {
  Rng rng(1, Stream::Instance);
  const FactorGraph graph = mixed_parities(8, 8, 1, 0, rng);
  for (const std::string method : {"amp", "cluster", "block-gibbs", "pca", "bethe-hessian"})
    CHECK_THROWS_WITH(solved_by(method, graph), ContainsSubstring("use auto"));
}

TEST_CASE("a batch of syndromes of a code without loops is decoded to the likeliest flips") {
  // A repetition code. Its syndrome leaves a word and its complement, of which the lighter wins.
  constexpr Variable n = 9;
  std::vector<std::uint32_t> starts{0};
  std::vector<Variable> members;
  for (Variable i = 0; i + 1 < n; ++i) {
    members.insert(members.end(), {i, i + 1});
    starts.push_back(members.size());
  }
  std::vector<std::uint8_t> syndromes;
  for (int word = 0; word < 1 << (n - 1); ++word) {
    for (Variable k = 0; k + 1 < n; ++k) syndromes.push_back((word >> k) & 1);
  }
  for_each_instruction_set([&] {
    const Decoded decoded = decode({n, starts, members}, syndromes, std::vector(n, 0.1), 50);
    for (std::size_t row = 0; row < decoded.solved.size(); ++row) {
      const auto flips = std::span(decoded.flips).subspan(row * n, n);
      CHECK(decoded.solved[row] == 1);
      CHECK(std::ranges::count(flips, 1) <= n / 2);
      for (Variable k = 0; k + 1 < n; ++k) CHECK((flips[k] ^ flips[k + 1]) == ((row >> k) & 1));
    }
  });
}
