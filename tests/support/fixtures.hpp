#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "planted/graph/builder.hpp"
#include "planted/study/infer.hpp"
#include "planted/study/instances.hpp"

namespace planted::testing {

const Registry& registry();

Matrix matrix(std::size_t n, const std::vector<SymmetricMatrix::Entry>& entries);
Matrix ring(std::size_t n, double coupling = 1);
Matrix clique(std::size_t n, double coupling = 1);

/// Gaussian couplings on a share of the pairs, and Gaussian fields.
FactorGraph spin_glass(std::size_t n, double density, double coupling_deviation,
                       double field_deviation, Rng& rng);

/// Two to max_states states a variable, with random fields and a random table on each edge.
FactorGraph random_tables(std::size_t n, int max_states, double density, Rng& rng);

/// An instance with no model and no truth.
Instance plain(const FactorGraph& graph);

/// A seeded request; with `sweeps` it has a fixed length.
Request request(std::string method, std::optional<std::uint64_t> sweeps = {},
                std::uint64_t seed = 1);

/// A file of the public data sets beside the checkout. If it is absent, prints that the test is
/// skipped and returns nothing.
std::optional<std::filesystem::path> public_data(const std::string& name);

/// A fresh folder that is removed with all it holds.
class ScratchFolder {
 public:
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// Writes a file in it and returns its path.
  std::filesystem::path write(const std::string& name, std::string_view content) const;

 private:
  std::filesystem::path path_;
};

}  // namespace planted::testing
