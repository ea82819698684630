#include "tests/support/fixtures.hpp"

#include <fmt/format.h>

#include "planted/io/files.hpp"
#include "planted/plugin/draw.hpp"

namespace planted::testing {
namespace {

std::vector<double> normals(std::size_t count, double deviation, Rng& rng) {
  std::vector<double> values(count);
  for (double& value : values) value = deviation * rng.normal();
  return values;
}

}  // namespace

const Registry& registry() {
  static const Registry builtin = builtin_registry();
  return builtin;
}

Matrix matrix(std::size_t n, const std::vector<SymmetricMatrix::Entry>& entries) {
  return SymmetricMatrix::sparse(n, entries);
}

Matrix ring(std::size_t n, double coupling) {
  std::vector<SymmetricMatrix::Entry> entries(n);
  for (Variable i = 0; i < n; ++i) entries[i] = {i, static_cast<Variable>((i + 1) % n), coupling};
  return matrix(n, entries);
}

Matrix clique(std::size_t n, double coupling) {
  Rng unused(0, Stream::Instance);
  return draw_sparse(n, 1, unused, [&](Variable, Variable) { return coupling; });
}

FactorGraph spin_glass(std::size_t n, double density, double coupling_deviation,
                       double field_deviation, Rng& rng) {
  const Matrix couplings = draw_sparse(
      n, density, rng, [&](Variable, Variable) { return coupling_deviation * rng.normal(); });
  return spin_graph(couplings, 1, normals(n, field_deviation, rng));
}

FactorGraph random_tables(std::size_t n, int max_states, double density, Rng& rng) {
  std::vector<int> states(n);
  for (int& count : states) count = 2 + static_cast<int>(rng.below(max_states - 1));
  GraphBuilder builder(states);
  for (Variable i = 0; i < n; ++i) {
    builder.add_field(i, normals(states[i], 0.5, rng));
    for (Variable j = 0; j < i; ++j) {
      if (!rng.chance(density)) continue;
      builder.add_edge(i, j, {states[i], states[j], normals(states[i] * states[j], 0.6, rng)});
    }
  }
  return builder.build();
}

Instance plain(const FactorGraph& graph) { return {.observation = {.graph = graph}}; }

Request request(std::string method, std::optional<std::uint64_t> sweeps, std::uint64_t seed) {
  return {.method = std::move(method), .options = {.seed = seed, .sweeps = sweeps}};
}

std::optional<std::filesystem::path> public_data(const std::string& name) {
  auto path = std::filesystem::path("../shared/data") / name;
  if (std::filesystem::exists(path)) return path;
  fmt::print("SKIPPED: the public data set {} is not beside the checkout\n", name);
  return std::nullopt;
}

ScratchFolder::ScratchFolder()
    : path_(std::filesystem::temp_directory_path() / fmt::format("planted-test-{}", fresh_seed())) {
  std::filesystem::create_directory(path_);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path ScratchFolder::write(const std::string& name,
                                           std::string_view content) const {
  write_file(path_ / name, content);
  return path_ / name;
}

}  // namespace planted::testing
