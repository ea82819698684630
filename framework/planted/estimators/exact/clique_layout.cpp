#include "planted/estimators/exact/clique_layout.hpp"

#include <algorithm>

namespace planted::exact {
namespace {

constexpr std::size_t block_entries = 1024;
constexpr std::size_t fewest_columns = 32;

}  // namespace

void CliqueLayout::select(std::size_t index, bool with_inputs) {
  const Clique& clique = tree_.cliques()[index];
  variable_ = clique.variable;
  separator_ = tree_.separator(clique);
  rows_ = clique.states;
  columns_ = 1;
  outer_ = separator_.size();
  for (std::size_t place = separator_.size(), run = 1; place-- > 0;) {
    runs_[place] = run;
    run *= graph_.states(separator_[place]);
    if (columns_ < fewest_columns || run * rows_ <= block_entries) {
      columns_ = run;
      outer_ = place;
    }
  }
  blocks_ = outer_ == 0 ? 1 : clique.columns / columns_;
  links_.clear();
  children_.clear();
  strides_.clear();
  offsets_.clear();
  if (!with_inputs) return;

  graph_.for_each_neighbor(variable_, [&](const Edge& edge) {
    const std::size_t place =
        std::find(separator_.begin(), separator_.end(), edge.to) - separator_.begin();
    if (place == separator_.size()) return;
    const std::size_t states = graph_.states(edge.to);
    links_.push_back({edge, place, states, place < outer_ ? 0 : runs_[place]});
  });
  tree_.for_each_child(index, [&](std::size_t child) { add_child(child); });
}

void CliqueLayout::add_child(std::size_t index) {
  Child child{.index = index, .strides = strides_.size(), .offsets = offsets_.size()};
  strides_.resize(strides_.size() + separator_.size());
  const std::span<std::size_t> strides = std::span(strides_).subspan(child.strides);
  std::span<const Variable> unplaced = tree_.separator(tree_.cliques()[index]);
  child.row_stride = 1;
  child.contiguous = true;
  for (std::size_t place = separator_.size(); place-- > 0;) {
    if (separator_[place] == unplaced.back()) {
      strides[place] = child.row_stride;
      child.row_stride *= graph_.states(separator_[place]);
      unplaced = unplaced.first(unplaced.size() - 1);
    } else if (place >= outer_) {
      child.contiguous = false;
    }
  }
  children_.push_back(child);
  if (child.contiguous) return;

  offsets_.resize(offsets_.size() + columns_);
  std::size_t* offsets = &offsets_[child.offsets];
  for (std::size_t place = separator_.size(); place-- > outer_;) {
    const std::size_t run = runs_[place];
    for (std::size_t column = run; column < run * graph_.states(separator_[place]); ++column) {
      offsets[column] = offsets[column - run] + strides[place];
    }
  }
}

void CliqueLayout::outer_states(std::size_t block, Digits& digits) const {
  for (std::size_t place = outer_; place-- > 0;) {
    const std::size_t states = graph_.states(separator_[place]);
    digits[place] = block % states;
    block /= states;
  }
}

std::size_t CliqueLayout::start(const Child& child, const Digits& digits) const {
  std::size_t offset = 0;
  for (std::size_t place = 0; place < outer_; ++place) {
    offset += digits[place] * strides_[child.strides + place];
  }
  return offset;
}

}  // namespace planted::exact
