#pragma once

#include <array>
#include <span>
#include <vector>

#include "planted/estimators/exact/junction_tree.hpp"

namespace planted::exact {

/// How a clique's table is indexed, and how its inputs map onto it.
///
/// A table is a sequence of blocks that fit the cache. A block has a row per state of the clique's
/// variable, and a column per joint state of the last, "inner", variables of the separator. The
/// "outer" ones number the blocks. In all joint states, the last variable changes fastest.
class CliqueLayout {
 public:
  /// The states of the outer variables, by their place in the separator.
  using Digits = std::array<std::size_t, 64>;

  /// An edge from the clique's variable to one of its separator.
  struct Link {
    Edge edge;
    std::size_t place = 0;
    std::size_t states = 0;  ///< of the other end
    std::size_t run = 0;     ///< the columns over which its state stays the same; 0 if it is outer
  };

  /// A child's message, whose slowest index is this clique's variable.
  struct Child {
    std::size_t index = 0;
    std::size_t row_stride = 0;
    std::size_t strides = 0;  ///< where its own start in `strides_`
    std::size_t offsets = 0;  ///< where its own start in `offsets_`
    bool contiguous = false;  ///< it spans all inner variables, so its offsets are 0, 1, 2, …
  };

  CliqueLayout(const FactorGraph& graph, const JunctionTree& tree) : graph_(graph), tree_(tree) {}

  /// Turns to the clique at this index. Without the inputs, there are no links and no children.
  void select(std::size_t index, bool with_inputs = true);

  [[nodiscard]] Variable variable() const { return variable_; }
  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] std::size_t columns() const { return columns_; }
  [[nodiscard]] std::size_t blocks() const { return blocks_; }
  [[nodiscard]] std::span<const Link> links() const { return links_; }
  [[nodiscard]] std::span<const Child> children() const { return children_; }

  /// How far the table's index moves per state of the separator's variable at this place.
  [[nodiscard]] std::size_t table_stride(std::size_t place) const {
    return place < outer_ ? runs_[place] * rows_ : runs_[place];
  }

  void outer_states(std::size_t block, Digits& digits) const;

  /// Where a block starts in a child's message.
  [[nodiscard]] std::size_t start(const Child& child, const Digits& digits) const;

  /// From there, each column's place in a message that is not contiguous.
  [[nodiscard]] const std::size_t* offsets(const Child& child) const {
    return &offsets_[child.offsets];
  }

 private:
  void add_child(std::size_t index);

  const FactorGraph& graph_;
  const JunctionTree& tree_;
  Variable variable_ = 0;
  std::span<const Variable> separator_;
  std::size_t rows_ = 0;
  std::size_t columns_ = 0;
  std::size_t blocks_ = 0;
  std::size_t outer_ = 0;
  Digits runs_{};  ///< each place's stride among the separator's joint states
  std::vector<Link> links_;
  std::vector<Child> children_;
  std::vector<std::size_t> strides_;
  std::vector<std::size_t> offsets_;
};

}  // namespace planted::exact
