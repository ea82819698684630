#include "planted/estimators/exact/storage.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace planted::exact {
namespace {

void place_messages(const JunctionTree& tree, Storage& storage) {
  const std::span<const Clique> cliques = tree.cliques();
  std::vector<std::uint8_t> stack_of(cliques.size());
  for (std::size_t k = cliques.size(); k-- > 0;) {
    tree.for_each_child(k, [&](std::size_t child) { stack_of[child] = 1 - stack_of[k]; });
  }
  std::array<std::size_t, 2> top{};
  std::array<std::size_t, 2> highest{};
  for (std::size_t k = 0; k < cliques.size(); ++k) {
    const int stack = stack_of[k];
    storage.message_of.push_back(top[stack]);
    highest[stack] = std::max(highest[stack], top[stack] + cliques[k].columns);
    if (cliques[k].width > 0) top[stack] += cliques[k].columns;
    tree.for_each_child(k, [&](std::size_t child) { top[1 - stack] -= cliques[child].columns; });
  }
  for (std::size_t k = 0; k < cliques.size(); ++k)
    storage.message_of[k] += stack_of[k] * highest[0];
  storage.messages = highest[0] + highest[1];
}

void place_tables(const JunctionTree& tree, double capacity, Storage& storage) {
  storage.table_of.clear();
  storage.segments = {0};
  storage.tables = 0;
  std::size_t used = 0;
  for (const Clique& clique : tree.cliques()) {
    if (used > 0 && 1.0 * (used + clique.entries()) > capacity) {
      storage.segments.push_back(storage.table_of.size());
      used = 0;
    }
    storage.table_of.push_back(used);
    used += clique.entries();
    storage.tables = std::max(storage.tables, 1.0 * used);
  }
  storage.segments.push_back(storage.table_of.size());
}

}  // namespace

Storage::Storage(const JunctionTree& tree, double room) {
  place_messages(tree, *this);
  if (tree.entries() > room) {
    // This size balances the buffer against the copies of the stacks.
    place_tables(tree, std::max(room / 2, std::sqrt(tree.entries() * messages)), *this);
    if (bytes() < 0.9 * sizeof(double) * (tree.entries() + (2.0 * messages))) return;
  }
  place_tables(tree, infinity, *this);
}

double Storage::bytes() const {
  const double stacks = std::max<std::size_t>(2, segment_count());
  return sizeof(double) * (tables + (stacks * messages));
}

}  // namespace planted::exact
