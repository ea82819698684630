#include "planted/estimators/exact/elimination.hpp"

#include <algorithm>
#include <numeric>

#include "planted/core/parallel.hpp"
#include "planted/estimators/exact/softmax.hpp"

namespace planted::exact {
namespace {

constexpr std::size_t entries_per_task = 1 << 16;

using Link = CliqueLayout::Link;
using Child = CliqueLayout::Child;

/// Calls visit(state, first column, last column + 1) for the runs of an inner link's other end.
template <class Visit>
void for_each_run(const Link& link, std::size_t columns, Visit visit) {
  for (std::size_t begin = 0, state = 0; begin < columns; begin += link.run) {
    visit(state, begin, begin + link.run);
    state = state + 1 == link.states ? 0 : state + 1;
  }
}

}  // namespace

Elimination::Numbers Elimination::allocate(std::size_t count) {
  return {static_cast<double*>(allocate_buffer(count * sizeof(double))), free_buffer};
}

Elimination::Elimination(const FactorGraph& graph, const JunctionTree& tree, const Storage& storage,
                         const Monitor& monitor)
    : graph_(graph),
      tree_(tree),
      storage_(storage),
      monitor_(monitor),
      layout_(graph, tree),
      tables_(allocate(static_cast<std::size_t>(storage.tables))),
      messages_(allocate(storage.messages)),
      saved_(storage.segment_count()),
      log_z_(graph.constant()) {
  for (std::size_t segment = 0; segment < saved_.size(); ++segment) {
    if (segment > 0 && segment + 1 < saved_.size()) {
      saved_[segment].assign(messages_.get(), messages_.get() + storage.messages);
    }
    log_z_ += eliminate_segment(segment);
  }
}

/// Returns the log weight of the trees that end in it.
double Elimination::eliminate_segment(std::size_t segment) {
  double log_weight = 0;
  for (std::size_t k = storage_.segments[segment]; k < storage_.segments[segment + 1]; ++k) {
    eliminate(k);
    if (tree_.cliques()[k].width == 0) log_weight += messages_.get()[storage_.message_of[k]];
    poll(tree_.cliques()[k].entries());
  }
  return log_weight;
}

void Elimination::eliminate(std::size_t clique) {
  layout_.select(clique);
  const std::size_t columns = layout_.columns();
  common_.resize(layout_.rows() * columns);
  for (std::size_t a = 0; a < layout_.rows(); ++a) {
    double* row = &common_[a * columns];
    std::fill_n(row, columns, graph_.field(layout_.variable(), a));
    for (const Link& link : layout_.links()) {
      if (link.run == 0) continue;
      for_each_run(link, columns, [&](std::size_t b, std::size_t begin, std::size_t end) {
        const double term = link.edge.log_weight(a, b);
        for (std::size_t k = begin; k < end; ++k) row[k] += term;
      });
    }
  }
  if (layout_.blocks() == 1) return fill_block(clique, 0);
  parallel_ranges(layout_.blocks(), ceil_div(entries_per_task, common_.size()),
                  [&](std::size_t begin, std::size_t end) {
                    monitor_.throw_if_stopped();
                    for (std::size_t block = begin; block < end; ++block) fill_block(clique, block);
                  });
}

void Elimination::fill_block(std::size_t clique, std::size_t block) const {
  const std::size_t columns = layout_.columns();
  double* table = tables_.get() + storage_.table_of[clique] + (block * common_.size());
  CliqueLayout::Digits digits;
  layout_.outer_states(block, digits);
  for (std::size_t a = 0; a < layout_.rows(); ++a) {
    double outer = 0;
    for (const Link& link : layout_.links()) {
      if (link.run == 0) outer += link.edge.log_weight(a, digits[link.place]);
    }
    for (std::size_t k = a * columns; k < (a + 1) * columns; ++k) table[k] = common_[k] + outer;
  }
  for (const Child& child : layout_.children()) {
    const double* message =
        messages_.get() + storage_.message_of[child.index] + layout_.start(child, digits);
    for (std::size_t a = 0; a < layout_.rows(); ++a, message += child.row_stride) {
      double* row = table + (a * columns);
      if (child.contiguous) {
        for (std::size_t k = 0; k < columns; ++k) row[k] += message[k];
      } else {
        const std::size_t* offsets = layout_.offsets(child);
        for (std::size_t k = 0; k < columns; ++k) row[k] += message[offsets[k]];
      }
    }
  }
  softmax_columns(table, layout_.rows(), columns,
                  messages_.get() + storage_.message_of[clique] + (block * columns));
}

Beliefs Elimination::beliefs(bool with_joints) {
  Beliefs beliefs{Marginals(graph_.size(), graph_.max_states()), -graph_.constant()};
  if (with_joints) {
    const double count = 2.0 * graph_.edge_count() * graph_.max_states() * graph_.max_states();
    require_memory(sizeof(double) * count, "the marginals of all edges");
    beliefs.joints.resize(static_cast<std::size_t>(count));
  }
  // Each separator's distribution takes the place that its message had.
  const Numbers separators =
      saved_.size() == 1 ? std::move(messages_) : allocate(storage_.messages);
  for (std::size_t segment = saved_.size(); segment-- > 0;) {
    if (segment + 1 < saved_.size()) {
      std::copy(saved_[segment].begin(), saved_[segment].end(), messages_.get());
      eliminate_segment(segment);
    }
    for (std::size_t k = storage_.segments[segment + 1]; k-- > storage_.segments[segment];) {
      distribute(k, separators.get());
      collect(beliefs);
      poll(tree_.cliques()[k].entries());
    }
  }
  return beliefs;
}

void Elimination::distribute(std::size_t clique, double* separators) {
  layout_.select(clique);
  if (tree_.cliques()[clique].width == 0) separators[storage_.message_of[clique]] = 1;
  for (const Child& child : layout_.children()) {
    std::fill_n(separators + storage_.message_of[child.index], layout_.rows() * child.row_stride,
                0);
  }
  common_.assign(layout_.rows() * layout_.columns(), 0);
  row_.resize(layout_.columns());
  joints_.resize(std::max(joints_.size(), layout_.links().size()));
  for (std::size_t l = 0; l < layout_.links().size(); ++l) {
    joints_[l].assign(layout_.rows() * layout_.links()[l].states, 0);
  }
  for (std::size_t block = 0; block < layout_.blocks(); ++block) {
    if (block % 1024 == 1023) monitor_.throw_if_stopped();
    distribute_block(clique, block, separators);
  }
}

void Elimination::distribute_block(std::size_t clique, std::size_t block, double* separators) {
  const std::size_t columns = layout_.columns();
  const double* given = separators + storage_.message_of[clique] + (block * columns);
  CliqueLayout::Digits digits;
  layout_.outer_states(block, digits);
  for (std::size_t a = 0; a < layout_.rows(); ++a) {
    const double* conditional = table(clique) + (block * common_.size()) + (a * columns);
    for (std::size_t k = 0; k < columns; ++k) {
      row_[k] = conditional[k] * given[k];
      common_[(a * columns) + k] += row_[k];
    }
    const double total = std::reduce(row_.begin(), row_.end());
    for (std::size_t l = 0; l < layout_.links().size(); ++l) {
      const Link& link = layout_.links()[l];
      if (link.run == 0) joints_[l][(a * link.states) + digits[link.place]] += total;
    }
    for (const Child& child : layout_.children()) {
      double* target = separators + storage_.message_of[child.index] + (a * child.row_stride) +
                       layout_.start(child, digits);
      if (child.contiguous) {
        for (std::size_t k = 0; k < columns; ++k) target[k] += row_[k];
      } else {
        const std::size_t* offsets = layout_.offsets(child);
        for (std::size_t k = 0; k < columns; ++k) target[offsets[k]] += row_[k];
      }
    }
  }
}

/// Reads the marginal of the clique's variable, and those of its links, off the blocks' sums.
void Elimination::collect(Beliefs& beliefs) {
  const Variable i = layout_.variable();
  const std::size_t columns = layout_.columns();
  const double total = std::reduce(common_.begin(), common_.end());
  for (std::size_t a = 0; a < layout_.rows(); ++a) {
    const double* row = &common_[a * columns];
    const double marginal = beliefs.marginals[i][a] = std::reduce(row, row + columns) / total;
    if (marginal > 0) beliefs.mean_energy -= marginal * graph_.field(i, a);
    for (std::size_t l = 0; l < layout_.links().size(); ++l) {
      const Link& link = layout_.links()[l];
      double* joint = &joints_[l][a * link.states];
      if (link.run != 0) {
        for_each_run(link, columns, [&](std::size_t b, std::size_t begin, std::size_t end) {
          joint[b] += std::reduce(row + begin, row + end);
        });
      }
      for (std::size_t b = 0; b < link.states; ++b) {
        if (joint[b] == 0) continue;
        beliefs.mean_energy -= joint[b] / total * link.edge.log_weight(a, b);
        if (beliefs.joints.empty()) continue;
        beliefs.joints[joint_index(graph_, i, link.edge.to, a, b)] = joint[b] / total;
      }
    }
  }
}

void Elimination::poll(std::size_t entries) {
  done_ += entries;
  if (done_ < next_poll_) return;
  next_poll_ = done_ + entries_per_task;
  monitor_.throw_if_stopped();
  const double passes = saved_.size() == 1 ? 2 : 3;
  monitor_.report("eliminating", done_ / (passes * tree_.entries()));
}

std::size_t joint_index(const FactorGraph& graph, Variable i, Variable j, int a, int b) {
  if (i > j) return joint_index(graph, j, i, b, a);
  const SymmetricMatrix::Rows& rows = graph.couplings()->rows();
  const auto columns = rows.columns.begin();
  const std::size_t slot =
      std::lower_bound(columns + rows.offsets[i], columns + rows.offsets[i + 1], j) - columns;
  return (((slot * graph.max_states()) + a) * graph.max_states()) + b;
}

}  // namespace planted::exact
