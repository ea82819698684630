#pragma once

#include <memory>
#include <vector>

#include "planted/estimators/exact/clique_layout.hpp"
#include "planted/estimators/exact/storage.hpp"
#include "planted/plugin/result.hpp"

namespace planted::exact {

struct Beliefs {
  Marginals marginals;
  double mean_energy = 0;
  std::vector<double> joints;  ///< of each edge's two ends, when asked for
};

/// Where Beliefs::joints has P(x_i = a, x_j = b), for two variables that share an edge.
std::size_t joint_index(const FactorGraph& graph, Variable i, Variable j, int a, int b);

/// Sums out the variables of a sparse graph without all-pairs term, in logarithms. Each clique's
/// table ends as P(its variable | its separator), from which marginals and samples follow.
class Elimination {
 public:
  /// Makes the pass towards the roots. All four arguments must outlive it.
  Elimination(const FactorGraph& graph, const JunctionTree& tree, const Storage& storage,
              const Monitor& monitor);

  /// `forbidden` if no state is possible.
  [[nodiscard]] double log_z() const { return log_z_; }

  /// Makes the pass back. Call it once.
  Beliefs beliefs(bool with_joints);

  /// Laid out as CliqueLayout says. Only valid if the storage keeps all tables.
  [[nodiscard]] const double* table(std::size_t clique) const {
    return tables_.get() + storage_.table_of[clique];
  }

 private:
  /// Left uninitialised, since clearing would cost as much as filling.
  using Numbers = std::unique_ptr<double, void (*)(void*) noexcept>;
  static Numbers allocate(std::size_t count);

  double eliminate_segment(std::size_t segment);
  void eliminate(std::size_t clique);
  void fill_block(std::size_t clique, std::size_t block) const;
  void distribute(std::size_t clique, double* separators);
  void distribute_block(std::size_t clique, std::size_t block, double* separators);
  void collect(Beliefs& beliefs);
  void poll(std::size_t entries);

  const FactorGraph& graph_;
  const JunctionTree& tree_;
  const Storage& storage_;
  const Monitor& monitor_;
  CliqueLayout layout_;
  Numbers tables_;
  Numbers messages_;
  std::vector<Buffer<double>> saved_;  ///< the messages before each segment but the first and last
  double log_z_ = 0;
  double done_ = 0;  ///< table entries so far
  double next_poll_ = 0;

  // For the current clique.
  std::vector<double> common_;  ///< a block: what all blocks share, or else the sum of them all
  std::vector<double> row_;
  std::vector<std::vector<double>> joints_;  ///< per link
};

}  // namespace planted::exact
