#include <algorithm>
#include <atomic>
#include <cmath>

#include "planted/core/statistics.hpp"
#include "planted/graph/energy.hpp"
#include "planted/inference/relabeling.hpp"
#include "planted/inference/run_method.hpp"
#include "planted/inference/tied_labels.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/enumeration.hpp"
#include "tests/support/fixtures.hpp"

using namespace planted;
using namespace planted::testing;

namespace {

Instance noisy_edges(const char* n, const char* rho, std::uint64_t seed = 1) {
  return generate(registry(), "noisy-edges", {{"n", n}, {"rho", rho}}, seed);
}

}  // namespace

TEST_CASE("left to itself, a sampler stops at a trustworthy answer with honest errors") {
  Moments squared_score;
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    Rng rng(seed, Stream::Instance);
    const FactorGraph graph = spin_glass(10, 0.5, 0.6, 0.3, rng);
    const Result result = infer(registry(), plain(graph), request("heat-bath", {}, seed)).result;
    REQUIRE(result.converged());
    CHECK(*result.chains->r_hat < 1.01);
    CHECK(*result.chains->ess >= 400);
    const Enumeration exact(graph);
    squared_score.add(std::pow((*result.energy - exact.mean_energy) / *result.energy_error, 2));
    for (Variable i = 0; i < graph.size(); ++i) {
      CHECK(std::abs(result.marginals[i][1] - exact.marginals[i][1]) <
            allowed_errors * *result.marginal_error);
    }
  }
  CHECK(std::abs(squared_score.mean() - 1) < allowed_errors * std::sqrt(2.0 / 40));
}

TEST_CASE("the cap is counted in updates") {
  Request capped = request("heat-bath");
  capped.options.max_updates = 4'000'000;
  const Inference inference = infer(registry(), noisy_edges("1000", "0.23"), capped);
  CHECK(inference.failed());
  CHECK(inference.result.updates == 4'000'000);
  CHECK_THAT(inference.result.advice, ContainsSubstring("max-updates"));
}

TEST_CASE("chains in a glass give up long before their million sweeps") {
  const Instance glass = generate(registry(), "noisy-parities", {{"n", "400"}, {"alpha", "2"}}, 1);
  const Inference inference = infer(registry(), glass, request("heat-bath"));
  CHECK(inference.failed());
  CHECK(inference.result.updates < 1e6 / 4 * 400 * default_chains);
}

TEST_CASE("a run with a share of the effort goes on only if it has nearly converged") {
  const Instance pair = plain(spin_graph(matrix(2, {{0, 1, 2}}), 1, std::vector{0.1, 0.0}));
  const auto with_sweeps = [&](double sweeps) {
    const Request asked = request("heat-bath");
    return infer(registry(), pair, pose(registry(), pair, asked), asked, {.effort = sweeps / 1e6})
        .result;
  };
  const ChainSummary full = *with_sweeps(1e6).chains;
  const double needed = full.burn_in + full.sweeps;
  CHECK(with_sweeps(needed / 2).converged());
  CHECK(with_sweeps(needed / 50).chains->sweeps <= needed / 50);
}

TEST_CASE("one stuck pair among many free spins does not pass") {
  std::vector<SymmetricMatrix::Entry> bonds{{500, 501, 30}};
  for (Variable i = 0; i < 999; ++i) bonds.push_back({i, i + 1, 0.1});
  const FactorGraph graph = spin_graph(matrix(1000, bonds), 1, std::vector<double>(1000, 0.01));
  CHECK_FALSE(infer(registry(), plain(graph), request("heat-bath", 1000)).result.converged());
}

TEST_CASE("chains that all sit in one valley of a magnet pass only if the other is negligible") {
  constexpr std::size_t n = 100;
  const auto converges = [](double coupling, double field, State start) {
    const FactorGraph graph =
        spin_graph(clique(n), coupling / n, std::vector(n, field * n / coupling));
    Request one_start = request("heat-bath", 4000);
    one_start.options.starts = {Labels(n, start)};
    return infer(registry(), plain(graph), one_start).result.converged();
  };
  CHECK_FALSE(converges(2, 0.005, 1));  // the other valley has 28% of the weight
  CHECK_FALSE(converges(2, 0.05, 0));   // and here nearly all
  CHECK(converges(2, 0.05, 1));
  CHECK(converges(0.5, 0.005, 1));  // a paramagnet
}

TEST_CASE("the same holds with three states, and where a revealed label is the field") {
  constexpr std::size_t n = 100;
  const auto converges = [](double bond, const std::vector<double>& field) {
    GraphBuilder builder(n + 1, 3);
    for (Variable i = 0; i < n; ++i) {
      for (Variable j = 0; j < i; ++j) builder.add_edge(i, j, Table::potts(3, 1), 4.0 / n);
    }
    builder.add_edge(0, n, Table::potts(3, 1), bond).add_field(n, field);
    Request one_start = request("heat-bath", 2000);
    one_start.options.starts = {Labels(n + 1, 2)};
    return infer(registry(), plain(builder.build()), one_start).result.converged();
  };
  CHECK_FALSE(converges(1, {0, 0.1, 0.5}));
  CHECK_FALSE(converges(1, {forbidden, forbidden, 0}));  // the others weigh 2/e as much
  CHECK(converges(8, {forbidden, forbidden, 0}));
}

TEST_CASE("constraints that contradict each other are an error under every method") {
  GraphBuilder chain(3, 2);
  for (const Variable i : {0, 1}) chain.add_edge(i, i + 1, Table::potts(2, 0, forbidden));
  chain.add_field(0, std::vector{0.0, forbidden}).add_field(2, std::vector{forbidden, 0.0});
  const Instance instance = plain(chain.build());
  for (const char* method : {"heat-bath", "metropolis", "cluster", "tempering", "anneal"}) {
    CHECK_THROWS_WITH(infer(registry(), instance, request(method)),
                      ContainsSubstring("no state is possible"));
  }
}

TEST_CASE("a planted start makes no overlap out of pure noise") {
  Moments gain;
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const Instance noise =
        generate(registry(), "sbm", {{"n", "200"}, {"q", "6"}, {"eps", "1"}}, seed);
    Request run = request("heat-bath", 100, seed);
    run.options.chains = 32;
    const double by_chance = *infer(registry(), noise, run).scores.overlap;
    run.init = "planted";
    gain.add(*infer(registry(), noise, run).scores.overlap - by_chance);
  }
  CHECK(std::abs(gain.mean()) < allowed_errors * std::sqrt(gain.variance() / 20));
}

TEST_CASE("a move that only renames two colours is no sign of a trap") {
  const Instance instance =
      generate(registry(), "coloring", {{"n", "60"}, {"q", "3"}, {"c", "5"}}, 295);
  Request run = request("tempering", {}, 295);
  run.reveal_share = 0.02;
  run.options.max_updates = 1'000'000'000;
  CHECK(infer(registry(), instance, run).result.converged());
}

TEST_CASE("the size cannot be assumed") {
  Request run = request("bp");
  run.assumed = {{"n", "5"}};
  CHECK_THROWS_WITH(infer(registry(), noisy_edges("50", "0.1"), run),
                    ContainsSubstring("cannot be assumed"));
}

TEST_CASE("chains that are trapped beside a violation are freed") {
  const Instance instance = generate(registry(), "coloring", {{"q", "3"}, {"c", "3"}}, 1);
  const Result result = infer(registry(), instance, request("heat-bath", 400)).result;
  CHECK(result.energy);  // which is absent if any kept state was invalid
}

TEST_CASE("aligning makes nothing out of noise") {
  Moments overlaps;
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    const Inference inference =
        infer(registry(), noisy_edges("400", "0.5", seed), request("heat-bath", 200, seed));
    overlaps.add(*inference.scores.overlap);
  }
  const double chance = std::sqrt(2 / (std::acos(-1.0) * 400));
  CHECK(std::abs(overlaps.mean() - chance) < allowed_errors * overlaps.standard_error());
}

TEST_CASE("chains of either sign pool to the Bayes-optimal overlap, however short the burn-in") {
  const std::uint64_t burn_in = GENERATE(0, 300);
  Moments overlaps;
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    Request pooled = request("heat-bath", 1000, seed);
    pooled.options.burn_in = burn_in;
    overlaps.add(*infer(registry(), noisy_edges("2000", "0.1", seed), pooled).scores.overlap);
  }
  CHECK(std::abs(overlaps.mean() - 0.882) < allowed_errors * overlaps.standard_error());
}

TEST_CASE("a plain symmetric graph has uniform marginals") {
  const Result result =
      infer(registry(), plain(spin_graph(clique(8), 1)), request("heat-bath", 100)).result;
  CHECK_FALSE(result.aligned);
  CHECK(std::ranges::count(result.marginals.values(), 0.5) == 16);
}

TEST_CASE("every method keeps the smaller components consistent, and says they are undetermined") {
  // A ring of nine, an equal pair, an unequal pair, a lone node, and five with one wrong sign.
  std::vector<SymmetricMatrix::Entry> edges{{9, 10, 1}, {11, 12, -1}};
  for (Variable i = 0; i < 9; ++i) edges.push_back({i, (i + 1) % 9, 1});
  for (Variable i = 14; i < 19; ++i) {
    for (Variable j = 14; j < i; ++j) edges.push_back({i, j, i == 15 ? -1.0 : 1.0});
  }
  const Instance instance =
      observe(registry(), "noisy-edges", {{"rho", "0.15"}}, {matrix(19, edges)});
  for (const auto& [name, method] : registry().methods()) {
    for (std::uint64_t seed = 0; seed < 3; ++seed) {
      CAPTURE(name, seed);
      const Request asked = request(name, {}, seed);
      Options options = asked.options;
      options.method = choose_method(registry(), name).options;
      const Run run{options, {.registry = &registry()}};
      if (assess(method, posterior(registry(), instance), run).refusal) continue;
      const Result result = infer(registry(), instance, asked).result;
      const Labels& s = result.estimate;
      CHECK(s[9] == s[10]);
      CHECK(s[11] != s[12]);
      CHECK(std::count(s.begin() + 14, s.end(), s[14]) == 5);
      if (!result.marginals.empty()) CHECK(result.marginals[9][0] == 0.5);
      CHECK_THAT(result.notes.back(), ContainsSubstring("5 components"));
    }
  }
}

TEST_CASE("small frustrated components get most probable labels without a run on each") {
  constexpr Variable size = 6;
  constexpr Variable n = 50 * size;
  Rng rng(1, Stream::Instance);
  std::vector<SymmetricMatrix::Entry> edges;
  for (Variable i = 0; i < n; ++i) {
    for (Variable j = i / size * size; j < i; ++j) edges.push_back({i, j, rng.coin() ? 1.0 : -1.0});
  }
  const Problem problem = posterior(
      registry(), observe(registry(), "noisy-edges", {{"rho", "0.2"}}, {matrix(n, edges)}));
  Result result{.estimate = Labels(n)};
  const Labels& found = result.estimate;
  const Labeler unwanted = [](const Problem&) -> Labels { throw std::logic_error("a run"); };
  settle_tied_labels(problem, unwanted, result);
  const double reached = energy(problem.graph, found);
  for (Variable first = 0; first < n; first += size) {
    if (problem.graph.components().of[first] == problem.graph.components().largest) continue;
    Labels other = found;
    for (unsigned bits = 0; bits < 1U << size; ++bits) {
      for (Variable k = 0; k < size; ++k) other[first + k] = (bits >> k) & 1;
      REQUIRE(energy(problem.graph, other) > reached - 1e-9);
    }
  }
}

TEST_CASE("a caller can keep every visited state") {
  const Instance game = generate(registry(), "cards", {{"n", "20"}}, 1);
  Request steps = request("metropolis");
  steps.options.chains = 1;
  steps.options.steps = 700;
  steps.options.burn_in_steps = 300;
  steps.init = "planted";
  steps.trace = {.states = true};
  const Inference inference = infer(registry(), game, steps);
  const ChainTrace& trace = inference.trace.at(0);
  REQUIRE(trace.updates.size() == 1001);
  CHECK(inference.result.updates == 1000);
  const auto state = [&](std::size_t t) { return trace.states.record(t); };
  CHECK(std::ranges::equal(state(0), game.truth));
  for (std::size_t t = 1; t <= 1000; ++t) {
    REQUIRE(trace.updates[t] == t);
    REQUIRE(signed_overlap(spin_values(), state(t), state(t - 1)) >= 0.9);
    REQUIRE(trace.overlap[t] ==
            Approx(signed_overlap(spin_values(), state(t), game.truth)).margin(1e-12));
    REQUIRE(trace.energy[t] ==
            Approx(energy(inference.posed.problem.graph, state(t))).margin(1e-3));
  }
  steps.trace = {.max_points = 100};
  const ChainTrace thinned = infer(registry(), game, steps).trace.at(0);
  REQUIRE(thinned.updates.size() == 63);
  CHECK(thinned.energy[62] == trace.energy[992]);
}

TEST_CASE("the truth changes the scores and nothing else") {
  Instance instance = noisy_edges("300", "0.1");
  Request traced = request("heat-bath", 50);
  traced.trace.emplace();
  const Inference with_truth = infer(registry(), instance, traced);
  instance.truth.clear();
  const Inference without = infer(registry(), instance, traced);
  CHECK(with_truth.result.marginals == without.result.marginals);
  CHECK(with_truth.result.estimate == without.result.estimate);
  CHECK_FALSE(without.scores.overlap);
}

TEST_CASE("half the chains start from an estimator's answer") {
  Request warm = request("heat-bath:init=pca", 1);
  warm.trace.emplace();
  const Trace trace =
      infer(registry(), generate(registry(), "cards", {{"delta", "0.1"}}, 1), warm).trace;
  CHECK(std::ranges::count_if(
            trace, [](const auto& chain) { return std::abs(chain.overlap[0]) > 0.9; }) == 4);
  CHECK(std::ranges::count_if(
            trace, [](const auto& chain) { return std::abs(chain.overlap[0]) < 0.2; }) == 4);
}

TEST_CASE("revealed labels are kept, and remove the symmetry") {
  const Instance instance = noisy_edges("1000", "0.1");
  Request revealing = request("heat-bath", 500);
  revealing.reveal_share = 0.1;
  const Inference inference = infer(registry(), instance, revealing);
  CHECK(inference.posed.revealed == 100);
  CHECK_FALSE(inference.result.aligned);
  CHECK(signed_overlap(spin_values(), inference.result.estimate, instance.truth) > 0.8);
  revealing.reveal_share = 1;
  const Inference all = infer(registry(), instance, revealing);
  CHECK(all.result.estimate == instance.truth);
  CHECK(all.result.converged());
}

TEST_CASE("groups without a revealed member are still aligned and scored among themselves") {
  const Instance instance =
      generate(registry(), "sbm", {{"n", "600"}, {"q", "4"}, {"c", "16"}, {"eps", "0.1"}}, 1);
  for (const char* method : {"bp", "heat-bath"}) {
    Request asked = request(method, 300);
    const double unaided = *infer(registry(), instance, asked).scores.overlap;
    for (Variable i = 0; i < 200; ++i) {
      if (instance.truth[i] == 2) asked.revealed.push_back({i, 2});
    }
    const Inference inference = infer(registry(), instance, asked);
    CHECK(Group(inference.posed.problem).only.alike == std::vector<Labels>{{0, 1, 3}});
    CHECK(inference.result.aligned);
    CHECK(inference.result.marginals[asked.revealed[0].variable][2] == 1);
    CHECK(*inference.scores.overlap == Approx(unaided).margin(0.01));
  }
}

TEST_CASE("an assumed parameter changes the posterior, not the instance") {
  Request assuming;
  assuming.assumed = {{"rho", "0.25"}};
  const Posed posed = pose(registry(), noisy_edges("50", "0.1"), assuming);
  CHECK(posed.problem.graph.scale() == Approx(std::log(3.0) / 2));
  CHECK(posed.assumed.to_text() == "rho=0.25");
}

TEST_CASE("fewer groups can be assumed than there are") {
  const Instance instance =
      generate(registry(), "sbm", {{"n", "2000"}, {"q", "4"}, {"c", "20"}, {"eps", "0.02"}}, 1);
  Request fewer = request("heat-bath", 200);
  fewer.assumed = {{"q", "2"}};
  fewer.options.chains = 1;
  fewer.trace = TraceRequest{};
  const Inference found = infer(registry(), instance, fewer);
  // Each group found is two true ones, of which one counts: (1/2 − 1/4)/(1 − 1/4).
  CHECK(*found.scores.overlap == Approx(1.0 / 3).margin(0.05));
  CHECK(found.trace.at(0).overlap.back() == Approx(1.0 / 3).margin(0.05));
  fewer.init = "planted";
  CHECK_THROWS_WITH(infer(registry(), instance, fewer), ContainsSubstring("the planted start"));
}

TEST_CASE("an endless run stops when asked, with what it has if that is wanted") {
  std::atomic<int> polls = 0;
  Request endless = request("heat-bath", 1'000'000'000'000);
  endless.options.burn_in = 10;
  endless.options.monitor.stop_requested = [&] { return ++polls > 500; };
  const Instance instance = noisy_edges("300", "0.1");
  CHECK_THROWS_AS(infer(registry(), instance, endless), Interrupted);
  polls = 0;
  endless.options.partial_on_stop = true;
  const Inference partial = infer(registry(), instance, endless);
  CHECK(partial.result.termination == Termination::Interrupted);
  CHECK(*partial.scores.overlap > 0.6);
}
