#include "planted/io/entry_blocks.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "planted/core/parallel.hpp"

namespace planted {
namespace {

constexpr std::size_t block_entries = 8192;
constexpr std::size_t most_blocks = 2048;
constexpr std::size_t most_groups = 16;
constexpr int digit_bits = 11;

/// A stable counting sort by key(entry), which is below `keys`.
template <class Key>
void sort_by(std::span<const Entry> from, std::span<Entry> to, std::size_t keys, Key key) {
  std::vector<std::uint32_t> next(keys);
  for (const Entry& entry : from) ++next[key(entry)];
  std::exclusive_scan(next.begin(), next.end(), next.begin(), 0U);
  for (const Entry& entry : from) to[next[key(entry)]++] = entry;
}

void check(std::size_t n, std::span<const Entry> entries) {
  for (const Entry& entry : entries) {
    if (high_end(entry) >= n) throw InputError("index {} is beyond {} nodes", high_end(entry), n);
    if (!std::isfinite(entry.value)) {
      throw InputError("the entry ({}, {}) is {}", entry.row, entry.column, entry.value);
    }
  }
}

}  // namespace

template <class Node>
EntryBlocks::Dealt EntryBlocks::deal(std::span<const std::span<Entry>> pieces, Node node) const {
  const std::size_t blocks = (n_ >> block_bits_) + 1;
  const std::size_t grain = (pieces.size() / most_groups) + 1;
  std::vector next(ceil_div(pieces.size(), grain), std::vector<std::size_t>(blocks));
  const auto for_each_entry = [&](auto visit) {
    parallel_ranges(pieces.size(), grain, [&](std::size_t begin, std::size_t end) {
      std::size_t* const cursors = next[begin / grain].data();
      const int bits = block_bits_;
      for (const std::span<Entry> piece : pieces.subspan(begin, end - begin)) {
        for (const Entry& entry : piece) visit(entry, cursors[node(entry) >> bits]);
      }
    });
  };
  for_each_entry([](const Entry& /*entry*/, std::size_t& count) { ++count; });

  std::size_t total = 0;
  for (const std::span<Entry> piece : pieces) total += piece.size();
  Dealt dealt;
  dealt.memory.reset(static_cast<Entry*>(allocate_buffer((total + 1) * sizeof(Entry))));
  Entry* const entries = dealt.memory.get();
  for (std::size_t block = 0, filled = 0; block < blocks; ++block) {
    const std::size_t begin = filled;
    for (auto& cursors : next) filled += std::exchange(cursors[block], filled);
    dealt.blocks.emplace_back(entries + begin, filled - begin);
  }
  for_each_entry([entries](const Entry& entry, std::size_t& slot) { entries[slot++] = entry; });
  return dealt;
}

EntryBlocks::EntryBlocks(std::size_t n, EntryPieces pieces) : n_(n) {
  const std::vector<std::span<Entry>> views(pieces.begin(), pieces.end());
  std::size_t total = 0;
  for (const std::span<Entry> piece : views) total += piece.size();
  require_memory((bytes_per_entry * total) + (16.0 * n),
                 fmt::format("a matrix of {} rows and {} entries", n, total));
  if (n > max_variables || total > SymmetricMatrix::max_pairs) {
    throw InputError("{} nodes and {} entries are beyond the limits of {} and {}", n, total,
                     max_variables, SymmetricMatrix::max_pairs);
  }
  parallel_for(views.size(), [&](std::size_t piece) { check(n, views[piece]); });
  block_bits_ = std::bit_width(n / std::clamp<std::size_t>(total / block_entries, 1, most_blocks));
  by_low_end_ = deal(views, [](const Entry& entry) { return low_end(entry); });
}

void EntryBlocks::reduce(const std::function<std::size_t(std::span<Entry>)>& merge) {
  parallel_ranges(by_low_end_.blocks.size(), 8, [&](std::size_t begin, std::size_t end) {
    std::vector<Entry> scratch;
    for (std::span<Entry>& block : std::span(by_low_end_.blocks).subspan(begin, end - begin)) {
      if (scratch.size() < block.size()) scratch.resize(block.size());
      std::span<Entry> from = block;
      std::span<Entry> to(scratch.data(), block.size());
      const auto sort_by_bits = [&](int shift, int bits, auto node) {
        const Variable mask = (Variable{1} << bits) - 1;
        sort_by(from, to, mask + 1,
                [=](const Entry& entry) { return (node(entry) >> shift) & mask; });
        std::swap(from, to);
      };
      for (int shift = 0; (n_ >> shift) != 0; shift += digit_bits) {
        sort_by_bits(shift, digit_bits, [](const Entry& entry) { return high_end(entry); });
      }
      sort_by_bits(0, block_bits_, [](const Entry& entry) { return low_end(entry); });
      block = block.first(merge(from));
      if (from.data() != block.data()) std::copy_n(from.begin(), block.size(), block.begin());
    }
  });
}

SymmetricMatrix::Rows EntryBlocks::mirrored_rows() const {
  // Dealing is stable, so a node's entries below the diagonal arrive in ascending order too.
  const std::vector<std::span<Entry>>& upper = by_low_end_.blocks;
  const Dealt lower = deal(upper, [](const Entry& entry) { return entry.column; });

  SymmetricMatrix::Rows rows;
  rows.offsets.resize(n_ + 1);
  std::uint32_t* const ends = rows.offsets.data() + 1;
  parallel_for(upper.size(), [&](std::size_t block) {
    for (const Entry& entry : lower.blocks[block]) ++ends[entry.column];
    for (const Entry& entry : upper[block]) ++ends[entry.row];
  });
  std::uint32_t total = 0;
  for (std::size_t i = 0; i < n_; ++i) total += std::exchange(ends[i], total);

  parallel_for(
      2, [&](std::size_t k) { k == 0 ? rows.columns.resize(total) : rows.values.resize(total); });
  parallel_for(upper.size(), [&](std::size_t block) {
    const auto place = [&](Variable row, Variable column, double value) {
      const std::uint32_t slot = ends[row]++;
      rows.columns[slot] = column;
      rows.values[slot] = value;
    };
    for (const Entry& entry : lower.blocks[block]) place(entry.column, entry.row, entry.value);
    for (const Entry& entry : upper[block]) place(entry.row, entry.column, entry.value);
  });
  return rows;
}

}  // namespace planted
