#include <cmath>
#include <numbers>
#include <numeric>

#include "planted/core/parallel.hpp"
#include "planted/core/statistics.hpp"
#include "planted/estimators/spectral/eigensolver.hpp"
#include "planted/plugin/draw.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/enumeration.hpp"
#include "tests/support/fixtures.hpp"
#include "tests/support/kernel_checks.hpp"

using namespace planted;
using namespace planted::testing;

namespace {

Result run(const std::string& method, const Problem& problem, std::uint64_t seed = 1) {
  const MethodChoice choice = choose_method(registry(), method);
  return choice.method->run(problem, {{.method = choice.options, .seed = seed}});
}

Problem spins(const Matrix& observed) {
  return {.graph = spin_graph(observed, 1),
          .observed = observed,
          .values = spin_values(),
          .symmetry = Symmetry::Flip};
}

Eigenpairs pairs_of(const Matrix& observed, const std::string& method = "pca") {
  const Result result = run(method, spins(observed));
  CHECK(result.converged());
  return *result.eigenpairs;
}

std::int64_t groups(const Result& result) {
  for (const Detail& detail : result.details) {
    if (detail.name == "groups") return std::get<std::int64_t>(detail.value);
  }
  return 0;
}

/// Checks A v = λ v and orthonormality with plain loops.
void check_pairs(const SymmetricMatrix& a, const Eigenpairs& pairs, double allowed) {
  for (std::size_t k = 0; k < pairs.values.size(); ++k) {
    const std::vector<double>& v = pairs.vectors[k];
    double squares = 0;
    for (Variable i = 0; i < a.size(); ++i) {
      double sum = (a(i, i) - pairs.values[k]) * v[i];
      a.for_each_in_row(i, [&](Variable j, double entry) { sum += entry * v[j]; });
      squares += sum * sum;
    }
    // Each of the n sums here is rounded by up to n ε of its size, and those sizes have norm |λ|.
    const double rounding = a.size() * 0x1p-53 * std::abs(pairs.values[k]);
    CHECK(std::sqrt(squares) <= pairs.residual + rounding + 1e-12);
    for (std::size_t l = 0; l <= k; ++l) {
      CHECK(std::inner_product(v.begin(), v.end(), pairs.vectors[l].begin(), 0.0) ==
            Approx(k == l ? 1 : 0).margin(1e-7));
    }
  }
  CHECK(pairs.residual < allowed);
}

struct Blocks {
  Problem problem;
  Labels truth;
};

Blocks blocks(std::size_t n, int q, double c_in, double c_out) {
  Rng rng(1, Stream::Instance);
  const Labels truth = draw_labels(n, q, rng);
  const double top = std::max(c_in, c_out);
  const Matrix edges = draw_sparse(n, top / n, rng, [&](Variable i, Variable j) {
    return rng.chance((truth[i] == truth[j] ? c_in : c_out) / top) ? 1 : 0;
  });
  return {{.graph = GraphBuilder(n, q).couple(edges, 1, Table::potts(q, 1)).build(),
           .observed = edges,
           .informative_end = c_in >= c_out ? SpectrumEnd::Largest : SpectrumEnd::Smallest,
           .symmetry = Symmetry::Permutation},
          truth};
}

/// Against a mean and deviation per instance that were found with other code.
void check_mean_overlap(const std::string& method, const std::string& model,
                        const Assignments& parameters, double expected, double deviation) {
  constexpr int repeats = 8;
  Moments overlaps;
  for (int seed = 0; seed < repeats; ++seed) {
    const Instance instance = generate(registry(), model, parameters, seed);
    overlaps.add(*infer(registry(), instance, request(method)).scores.overlap);
  }
  CHECK(overlaps.mean() ==
        Approx(expected).margin(allowed_errors * deviation / std::sqrt(repeats)));
}

}  // namespace

TEST_CASE("Lanczos finds the ends of the spectrum that LAPACK finds") {
  Rng rng(1, Stream::Instance);
  for (int trial = 0; trial < 60; ++trial) {
    const std::size_t n = 8 + rng.below(250);
    const auto k = static_cast<int>(1 + rng.below(8));
    const double degree = 0.5 + (8 * rng.uniform());
    const Matrix observed =
        trial % 3 == 0
            ? draw_spiked(draw_labels(n, 2, rng), spin_values(), 2 * rng.uniform(), true, rng)
            : draw_sparse(n, std::min(1.0, degree / n), rng, [&](Variable, Variable) {
                return trial % 3 == 1 ? rng.normal() : spin(rng.coin());
              });
    const bool largest = rng.coin();
    INFO("trial " << trial << ", n " << n << ", k " << k);
    const Eigenpairs pairs = pairs_of(observed, fmt::format("pca:spectrum=true,k={},which={}", k,
                                                            largest ? "largest" : "smallest"));
    check_pairs(*observed, pairs, 1e-4);
    REQUIRE(pairs.values.size() == static_cast<std::size_t>(k));
    for (int j = 0; j < k; ++j) {
      CHECK(pairs.values[j] ==
            Approx(pairs.spectrum[largest ? n - 1 - j : j]).margin(1e-7).epsilon(0));
    }
  }
}

TEST_CASE("many eigenpairs at once are those that LAPACK finds") {
  Rng rng(GENERATE(range(0, 10)), Stream::Instance);
  const std::size_t n = 300 + rng.below(200);
  const auto k = static_cast<int>(64 + rng.below(10));
  // A low degree gives many copies of a few eigenvalues, and cubed weights give a steep spectrum.
  const double degree = std::exp((4 * rng.uniform()) - 1.5);
  const int power = rng.coin() ? 3 : 0;
  const Matrix observed = draw_sparse(
      n, degree / n, rng, [&](Variable, Variable) { return std::pow(rng.normal(), power); });
  INFO("n " << n << ", k " << k << ", degree " << degree << ", power " << power);
  const Eigenpairs pairs =
      pairs_of(observed, fmt::format("pca:spectrum=true,k={},which=largest", k));
  check_pairs(*observed, pairs, 1e-7);
  REQUIRE(pairs.values.size() == static_cast<std::size_t>(k));
  for (int j = 0; j < k; ++j)
    CHECK(pairs.values[j] == Approx(pairs.spectrum[n - 1 - j]).margin(1e-7).epsilon(0));
}

TEST_CASE("a tight tolerance is reached when that takes restarts") {
  Rng rng(5, Stream::Instance);
  for (const double degree : {3, 20, 50, 200}) {
    const Matrix noise =
        draw_sparse(3000, degree / 3000, rng, [&](Variable, Variable) { return spin(rng.coin()); });
    check_pairs(*noise, pairs_of(noise, "pca:tolerance=1e-12"), 1e-10);
  }
}

TEST_CASE("the products are right on every instruction set, and ignore the thread count") {
  Rng rng(2, Stream::Instance);
  const Matrix dense = draw_spiked(draw_labels(1103, 2, rng), spin_values(), 0.3, true, rng);
  for_each_instruction_set([&] { check_pairs(*dense, pairs_of(dense), 1e-4); });
  const Matrix sparse = blocks(20'000, 2, 9, 1).problem.observed;
  for (const Matrix& observed : {dense, sparse}) {
    std::vector<Eigenpairs> found;
    for (const int threads : {1, 2})
      with_threads(threads, [&] { found.push_back(pairs_of(observed)); });
    CHECK(found[0].vectors == found[1].vectors);
    check_pairs(*observed, found[0], 1e-4);
  }
}

TEST_CASE("the full spectrum has the closed forms, up to rounding") {
  const auto check = [](const Matrix& observed, std::vector<double> expected) {
    std::ranges::sort(expected);
    const double norm = std::max(-expected.front(), expected.back());
    const auto found = spectral::full_spectrum(spectral::ScaledMatrix::of(observed), {});
    REQUIRE(found.size() == expected.size());
    double worst = 0;
    for (std::size_t k = 0; k < found.size(); ++k) {
      const double error = std::abs(found[k] - expected[k]);
      if (!(error <= worst)) worst = error;
    }
    // LAPACK promises a multiple of ε‖A‖ that grows with n, and its kernels round differently.
    const double roundings = 10 + static_cast<double>(found.size());
    CHECK(worst <= roundings * std::numeric_limits<double>::epsilon() * norm);
  };
  for (const std::size_t n : {3, 130}) {
    INFO("n " << n);
    for (const double weight : {1.0, 1e-200, -1e200}) {
      std::vector<double> waves(n);
      for (std::size_t k = 0; k < n; ++k)
        waves[k] = 2 * weight * std::cos(2 * std::numbers::pi * k / n);
      check(ring(n, weight), waves);
    }
    std::vector<double> complete(n, -1);
    complete[0] = n - 1.0;
    check(clique(n), complete);
    check(matrix(n, {}), std::vector<double>(n));
  }
  // The entries min(i, j) fill the matrix, and its size calls for two stages.
  constexpr std::size_t n = 1801;
  const Matrix full = SymmetricMatrix::dense(
      n, [](Variable i, std::span<float> row) { std::ranges::fill(row, i + 1); });
  std::vector<double> values(n);
  for (std::size_t k = 0; k < n; ++k) {
    values[k] = std::pow(2 * std::sin(std::numbers::pi * (k + 0.5) / ((2 * n) + 1)), -2);
  }
  check(full, values);
  // Of rank one, and a whole number of strips: the reflections meet nothing but rounding errors.
  std::vector<double> rank_one(1824);
  rank_one[0] = 1824;
  check(SymmetricMatrix::dense(1824,
                               [](Variable, std::span<float> row) { std::ranges::fill(row, 1); }),
        rank_one);
}

TEST_CASE("spectra may be asked for from several threads") {
  const auto circle = spectral::ScaledMatrix::of(ring(300));
  std::vector<std::vector<double>> spectra(6);
  parallel_for(spectra.size(),
               [&](std::size_t k) { spectra[k] = spectral::full_spectrum(circle, {}); });
  for (const auto& spectrum : spectra) CHECK(spectrum == spectra[0]);
}

TEST_CASE("the eigenvalues of a dense matrix scale with it") {
  const auto top = [](float factor) {
    const Matrix noise = SymmetricMatrix::dense(300, [&](Variable i, std::span<float> row) {
      Rng rng(i, Stream::Instance);
      for (float& entry : row.subspan(1)) entry = factor * static_cast<float>(spin(rng.coin()));
      row[0] = 0;
    });
    return pairs_of(noise).values[0] / factor;
  };
  for (const float factor : {1e-36F, 1e36F}) CHECK(top(factor) == Approx(top(1)).epsilon(1e-9));
}

TEST_CASE("matrices of low rank") {
  for (const std::size_t n : {5, 50, 400}) {
    Rng rng(n, Stream::Instance);
    const Labels truth = draw_labels(n, 2, rng);
    for (const bool diagonal : {true, false}) {
      const Problem problem =
          spins(SymmetricMatrix::dense(n, [&](Variable i, std::span<float> row) {
            for (std::size_t k = 0; k < row.size(); ++k)
              row[k] = spin(truth[i]) * spin(truth[i + k]);
            if (!diagonal) row[0] = 0;
          }));
      const Result result = run("pca:k=3", problem);
      CHECK(result.eigenpairs->values[0] == Approx(diagonal ? n : n - 1));
      CHECK(result.eigenpairs->values[2] == Approx(diagonal ? 0 : -1).margin(1e-8));
      check_pairs(*problem.observed, *result.eigenpairs, 1e-6);
      CHECK(overlap(problem, result.estimate, truth) == 1);
      CHECK(overlap(problem, run("bethe-hessian", problem).estimate, truth) == 1);
    }
  }
}

TEST_CASE("tiny, empty, slow and extreme matrices") {
  std::vector<SymmetricMatrix::Entry> identity;
  std::vector<SymmetricMatrix::Entry> path;
  for (Variable i = 0; i < 2000; ++i) {
    identity.push_back({i, i, 1});
    if (i > 0) path.push_back({i - 1, i, 1});
  }
  const std::vector<std::pair<Matrix, double>> cases{
      {matrix(2000, identity), 1},
      {matrix(1, {{0, 0, -3}}), -3},
      {matrix(2, {{0, 1, 1}}), 1},
      {matrix(100, {{0, 1, 1}}), 1},
      {matrix(3, {}), 0},
      {matrix(100, {}), 0},
      {matrix(2000, path), 2 * std::cos(std::numbers::pi / 2001)},
      {clique(3, -1), 1},
      {clique(60, -1), 1},
      {ring(100, 1e200), 2e200},
      {ring(100, 1e-200), 2e-200}};
  for (const auto& [observed, top] : cases) {
    INFO("n " << observed->size() << ", top eigenvalue " << top);
    CHECK(pairs_of(observed).values[0] == Approx(top).epsilon(1e-10));
    CHECK(std::isfinite(pairs_of(observed, "bethe-hessian").values[0]));
  }
}

TEST_CASE("a repeated eigenvalue is found as often as it occurs") {
  const Eigenpairs pairs = pairs_of(ring(200), "pca:k=5");
  for (int k = 0; k < 5; ++k) {
    const int waves = (k + 1) / 2;
    CHECK(pairs.values[k] == Approx(2 * std::cos(waves * std::numbers::pi / 100)).epsilon(1e-10));
  }
  CHECK_THROWS_WITH(pairs_of(ring(4), "pca:k=5"), ContainsSubstring("k=5"));
}

TEST_CASE("zeros are settled by a seeded coin, and the largest component is always labelled") {
  std::vector<SymmetricMatrix::Entry> entries{{0, 1, 5}};
  for (Variable i = 3; i < 12; ++i) entries.push_back({i - 1, i, -1});
  for (const std::size_t n : {40, 400}) {
    const Problem problem = spins(matrix(n, entries));
    const Result result = run("pca", problem);
    CHECK(result.eigenpairs->values[0] == Approx(5));
    CHECK(result.estimate[0] == result.estimate[1]);
    for (Variable i = 3; i < 12; ++i) CHECK(result.estimate[i] != result.estimate[i - 1]);
    const double ups = std::accumulate(result.estimate.begin() + 12, result.estimate.end(), 0.0);
    CHECK(ups == Approx((n - 12) / 2.0).margin(allowed_errors * std::sqrt(n - 12) / 2));
    CHECK(run("pca", problem).estimate == result.estimate);
    CHECK(run("pca", problem, 2).estimate != result.estimate);
  }
}

TEST_CASE("overlaps agree with independent computations") {
  check_mean_overlap("pca", "cards", {{"n", "1000"}, {"delta", "0.25"}}, 0.919, 0.015);
  for (const char* rho : {"0.1", "0.9"}) {
    const Assignments parameters{{"n", "2000"}, {"c", "4"}, {"rho", rho}};
    check_mean_overlap("pca", "noisy-edges", parameters, 0.805, 0.024);
    check_mean_overlap("bethe-hessian", "noisy-edges", parameters, 0.853, 0.017);
  }
  const Instance lying = generate(registry(), "noisy-edges", {{"n", "2000"}, {"rho", "0.9"}}, 1);
  CHECK(*infer(registry(), lying, request("pca:which=largest")).scores.overlap < 0.15);
}

TEST_CASE("the Bethe Hessian finds what PCA loses on a large sparse graph") {
  const Instance instance =
      generate(registry(), "noisy-edges", {{"n", "100000"}, {"c", "4"}, {"rho", "0.2"}}, 1);
  const Inference hessian = infer(registry(), instance, request("bethe-hessian"));
  CHECK(*hessian.scores.overlap == Approx(0.511).margin(0.04));
  CHECK(groups(hessian.result) == 2);
  CHECK(*infer(registry(), instance, request("pca")).scores.overlap < 0.2);
}

TEST_CASE("the Bethe Hessian of a regular graph has the closed form") {
  // Degree 59, so r² = 58, and the lowest eigenvalue is r² − 1 − 59 r + 59.
  for (const double weight : {1.0, 7.0}) {
    CHECK(pairs_of(clique(60, weight), "bethe-hessian").values[0] ==
          Approx(116 - (59 * std::sqrt(58))));
  }
}

TEST_CASE("the Bethe Hessian makes use of weights") {
  Rng rng(3, Stream::Instance);
  const Labels truth = draw_labels(10'000, 2, rng);
  const Matrix weighted = draw_sparse(10'000, 5e-4, rng, [&](Variable i, Variable j) {
    return (0.6 * spin(truth[i]) * spin(truth[j])) + rng.normal();
  });
  const auto found = [&](const Matrix& observed) {
    return overlap(spins(observed), run("bethe-hessian", spins(observed)).estimate, truth);
  };
  CHECK(found(weighted) > found(signs(weighted)) + 0.15);
}

TEST_CASE("groups are found and counted, whether they attract or repel") {
  for (const auto& [q, c_in, c_out] : {std::tuple(2, 14, 2), {3, 24, 2}, {7, 70, 2}, {3, 0, 21}}) {
    INFO("q " << q << ", c_in " << c_in);
    const auto [problem, truth] = blocks(3000, q, c_in, c_out);
    const Result hessian = run("bethe-hessian", problem);
    CHECK(groups(hessian) == q);
    CHECK(overlap(problem, hessian.estimate, truth) > 0.9);
    CHECK(overlap(problem, run("pca", problem).estimate, truth) > 0.9);
  }
  Blocks five = blocks(3000, 5, 40, 2);
  five.problem.graph =
      GraphBuilder(3000, 2).couple(five.problem.observed, 1, Table::spins()).build();
  CHECK(groups(run("bethe-hessian", five.problem)) == 5);
  CHECK(groups(run("bethe-hessian", blocks(3000, 2, 6, 6).problem)) == 1);
}

TEST_CASE("eighty groups are found and counted") {
  const Blocks many = blocks(4000, 80, 1200, 1);
  for (const std::string method : {"pca", "bethe-hessian:max-groups=100"}) {
    const Result result = run(method, many.problem);
    CHECK(result.converged());
    CHECK(overlap(many.problem, result.estimate, many.truth) > 0.98);
    if (method != "pca") CHECK(groups(result) == 80);
  }
}

TEST_CASE("pins name the groups") {
  auto [problem, truth] = blocks(1000, 4, 40, 2);
  std::vector<Pin> pins(40);
  for (Variable i = 0; i < pins.size(); ++i) pins[i] = {i, truth[i]};
  problem.graph = problem.graph.pinned(pins);
  problem.symmetry = Symmetry::None;
  CHECK(overlap(problem, run("pca", problem).estimate, truth) > 0.9);
}

TEST_CASE("a sparse signal keeps its zeros") {
  Rng rng(4, Stream::Instance);
  const std::vector<double> values{-1, 0, 1};
  const Labels truth = draw_labels(1000, std::vector{0.05, 0.9, 0.05}, rng);
  const Matrix observed = draw_spiked(truth, values, 0.002, false, rng);
  GraphBuilder builder(1000, 3);
  builder.couple(observed, 1, Table::product(values));
  builder.add_field(std::vector{std::log(0.05), std::log(0.9), std::log(0.05)});
  const Problem problem{builder.build(), observed, SpectrumEnd::Largest, values, Symmetry::Flip};
  const Labels estimate = run("pca", problem).estimate;
  CHECK(overlap(problem, estimate, truth) > 0.95);
  CHECK(std::count(estimate.begin(), estimate.end(), 1) ==
        Approx(std::count(truth.begin(), truth.end(), 1)).margin(10));
}
