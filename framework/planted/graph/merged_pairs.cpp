#include "planted/graph/merged_pairs.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <mutex>

namespace planted {
namespace {

using Entry = SymmetricMatrix::Entry;

/// While entries are sorted they have row ≤ column, and this bit of the row marks those that were
/// turned round.
constexpr int turned_bit = 31;
constexpr Variable row_mask = (1U << turned_bit) - 1;
static_assert(max_variables <= row_mask);

std::uint64_t pair_key(const Entry& entry) {
  return (std::uint64_t{entry.row & row_mask} << 32) | entry.column;
}

/// Sorts the entries into the blocks of `upper`, which then lie in `memory`.
void sort_into_blocks(std::span<const Entry> entries, BothWays both_ways, Entry* memory,
                      UpperTriangle& upper) {
  constexpr std::size_t piece_entries = 1 << 16;
  std::vector<std::span<const Entry>> pieces;
  for (; !entries.empty(); entries = entries.subspan(pieces.back().size())) {
    pieces.push_back(entries.first(std::min(entries.size(), piece_entries)));
  }
  const auto block_of = [bits = upper.block_bits](const Entry& entry) {
    return std::min(entry.row, entry.column) >> bits;
  };
  BucketSort buckets(pieces, upper.blocks.size(), block_of, [n = upper.n](const Entry& entry) {
    if (entry.row >= n || entry.column >= n || !std::isfinite(entry.value)) refuse_entry(n, entry);
  });
  const Variable marks = both_ways == BothWays::Average ? 1 : 0;
  buckets.distribute([=](const Entry& entry, std::size_t /*block*/, std::size_t slot) {
    const Variable low = std::min(entry.row, entry.column);
    const Variable high = entry.row ^ entry.column ^ low;  // std::max here would become a branch
    const Variable turned = marks & Variable{entry.row != low};
    put_in_block(memory + slot, {low | (turned << turned_bit), high, entry.value});
  });
  for (std::size_t block = 0; block < upper.blocks.size(); ++block) {
    upper.blocks[block] = {memory + buckets.starts()[block], memory + buckets.starts()[block + 1]};
  }
}

/// A stable counting sort by some bits of one member. The result is in `to`.
template <Variable Entry::* member>
void sort_by_bits(std::span<const Entry> from, Entry* to, int shift, int bits) {
  const std::uint32_t mask = (1U << bits) - 1;
  std::vector<std::uint32_t> next(mask + 1);
  for (const Entry& entry : from) ++next[(entry.*member >> shift) & mask];
  for (std::uint32_t start = 0; std::uint32_t& count : next) start += std::exchange(count, start);
  for (const Entry entry : from) to[next[(entry.*member >> shift) & mask]++] = entry;
}

/// A stable radix sort by row and column. The result is in `block` or in `spare`.
std::span<const Entry> sort_block(std::span<Entry> block, std::span<Entry> spare,
                                  const UpperTriangle& upper) {
  constexpr int widest_digit = 11;
  if (std::ranges::is_sorted(block, {}, pair_key)) return block;
  if (!std::ranges::is_sorted(block, {}, &Entry::column)) {
    const int bits = std::bit_width(upper.n);
    const int digit = ceil_div(bits, ceil_div(bits, widest_digit));
    for (int shift = 0; shift < bits; shift += digit) {
      sort_by_bits<&Entry::column>(block, spare.data(), shift, digit);
      std::swap(block, spare);
    }
  }
  sort_by_bits<&Entry::row>(block, spare.data(), 0, upper.block_bits);
  return spare;
}

double merge_repeats(std::span<const Entry> entries, MergeCounts& counts) {
  std::array<double, 2> sums{};
  std::size_t turned = 0;
  double largest = 0;
  for (const Entry& entry : entries) {
    sums[entry.row >> turned_bit] += entry.value;
    turned += entry.row >> turned_bit;
    largest = std::max(largest, std::abs(entry.value));
  }
  const bool both_ways = turned > 0 && turned < entries.size();
  counts.repeats += entries.size() - (both_ways ? 2 : 1);
  if (both_ways) {
    ++counts.both_ways;
    counts.unequal += sums[0] != sums[1];
    counts.opposed +=
        sums[0] != sums[1] && std::ranges::min(sums) < 0 && std::ranges::max(sums) > 0;
  }
  const double value = both_ways ? mean_of(sums[0], sums[1]) : sums[0] + sums[1];
  if (!std::isfinite(value)) throw InputError("the weights of a repeated pair add up to infinity");
  // 0.1 + 0.2 − 0.3 must not leave an edge behind.
  return std::abs(value) <= largest * 0x1p-51 ? 0 : value;
}

/// Writes one entry per pair to `kept`, which may be the same memory, or to `loops`. Returns the
/// end of those kept.
Entry* merge_block(std::span<const Entry> sorted, Entry* kept, std::vector<Entry>& loops,
                   MergeCounts& counts) {
  for (auto next = sorted.begin(); next != sorted.end();) {
    const auto first = next++;
    Entry pair = {first->row & row_mask, first->column, first->value};
    while (next != sorted.end() && next->column == pair.column &&
           (next->row & row_mask) == pair.row) {
      ++next;
    }
    if (next != first + 1) pair.value = merge_repeats({first, next}, counts);
    if (pair.row == pair.column) {
      loops.push_back({pair.row, pair.row, pair.value});
    } else if (pair.value == 0) {
      ++counts.zeros;
    } else {
      *kept++ = pair;
    }
  }
  return kept;
}

}  // namespace

void refuse_entry(std::size_t n, const Entry& entry) {
  const auto [i, j, value] = entry;
  if (i >= n || j >= n) throw InputError("entry ({}, {}) lies outside {} rows", i, j, n);
  throw InputError("entry ({}, {}) of the matrix is {}, not a finite number", i, j, value);
}

MergeCounts& MergeCounts::operator+=(const MergeCounts& other) {
  repeats += other.repeats;
  both_ways += other.both_ways;
  unequal += other.unequal;
  opposed += other.opposed;
  zeros += other.zeros;
  return *this;
}

MergedPairs::MergedPairs(std::size_t n, std::span<const Entry> entries, BothWays both_ways,
                         const Monitor& monitor)
    : memory(make_scratch<Entry>(entries.size())), upper(n, entries.size()) {
  sort_into_blocks(entries, both_ways, memory.get(), upper);
  std::mutex mutex;
  const std::size_t count = upper.blocks.size();
  parallel_ranges(count, grain_for(count), [&](std::size_t begin, std::size_t end) {
    std::vector<Entry> spare;
    std::vector<Entry> loops;
    MergeCounts met;
    for (std::span<const Entry>& block : std::span(upper.blocks).subspan(begin, end - begin)) {
      monitor.throw_if_stopped();
      Entry* const first = memory.get() + (block.data() - memory.get());
      spare.resize(std::max(spare.size(), block.size()));
      const auto sorted = sort_block({first, block.size()}, {spare.data(), block.size()}, upper);
      block = {first, merge_block(sorted, first, loops, met)};
    }
    const std::lock_guard lock(mutex);
    counts += met;
    if (!loops.empty()) diagonal.resize(n);
    for (const Entry& loop : loops) diagonal[loop.row] = loop.value;
  });
}

}  // namespace planted
