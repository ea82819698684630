#include "planted/graph/search.hpp"

#include <boost/graph/breadth_first_search.hpp>

#include "planted/graph/boost_graph.hpp"

namespace planted {
namespace {

/// A queue for Boost's search that keeps all it is given, and runs dry once it holds enough.
struct VisitOrder {
  using value_type = Variable;
  using size_type = std::size_t;

  void push(Variable i) { variables.push_back(i); }
  void pop() { ++next; }
  [[nodiscard]] Variable top() const { return variables[next]; }
  [[nodiscard]] bool empty() const { return next == variables.size() || variables.size() >= most; }

  std::size_t most;
  std::vector<Variable> variables;
  std::size_t next = 0;
};

}  // namespace

std::vector<Variable> BreadthFirst::from(Variable root, std::size_t most) {
  if (!is_open(root)) return {};
  VisitOrder order{most};
  boost::breadth_first_visit(graph_, root, order, boost::default_bfs_visitor(), colors_.data());
  for (; order.variables.size() > most; order.variables.pop_back()) {
    set_open(order.variables.back(), true);
  }
  return std::move(order.variables);
}

std::vector<std::vector<Variable>> BreadthFirst::connected_sets() {
  std::vector<std::vector<Variable>> sets;
  for (Variable root = 0; root < graph_.size(); ++root) {
    if (is_open(root)) sets.push_back(from(root));
  }
  return sets;
}

}  // namespace planted
