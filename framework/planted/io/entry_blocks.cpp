#include "planted/io/entry_blocks.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "planted/core/parallel.hpp"

namespace planted {
namespace {

constexpr std::size_t block_entries = 16384;
constexpr std::size_t most_blocks = 2048;
constexpr std::size_t blocks_per_task = 8;
constexpr std::size_t most_groups = 16;
constexpr int digit_bits = 11;

/// Deals the items of some pieces into blocks, in parallel and keeping their order.
template <class Piece, class BlockOf>
class Dealer {
 public:
  Dealer(const std::vector<Piece>& pieces, std::size_t blocks, BlockOf block_of)
      : pieces_(pieces),
        block_of_(block_of),
        grain_((pieces.size() / most_groups) + 1),
        next_(ceil_div(pieces.size(), grain_), std::vector<std::uint32_t>(blocks)),
        starts_(blocks + 1) {
    deal([](const auto& /*item*/, std::size_t /*block*/, std::size_t /*slot*/) {});
    for (std::size_t block = 0; block < blocks; ++block) {
      std::uint32_t filled = starts_[block];
      for (auto& cursors : next_) filled += std::exchange(cursors[block], filled);
      starts_[block + 1] = filled;
    }
  }

  /// Each block's first slot, and then the number of items.
  [[nodiscard]] const std::vector<std::uint32_t>& starts() const { return starts_; }

  /// Calls put(item, block, slot) for every item. Call it once.
  template <class Put>
  void deal(Put put) {
    parallel_ranges(pieces_.size(), grain_, [&](std::size_t begin, std::size_t end) {
      std::uint32_t* const cursors = next_[begin / grain_].data();
      const BlockOf block_of = block_of_;
      for (const Piece& piece : std::span(pieces_).subspan(begin, end - begin)) {
        for (const auto& item : piece) {
          const std::size_t block = block_of(item);
          put(item, block, cursors[block]++);
        }
      }
    });
  }

 private:
  const std::vector<Piece>& pieces_;
  BlockOf block_of_;
  std::size_t grain_;
  std::vector<std::vector<std::uint32_t>> next_;  ///< per group of pieces and block
  std::vector<std::uint32_t> starts_;
};

/// Writes at the end of a block. Blocks are too many for the processor to fetch ahead by itself.
template <class Item>
void append(Item* slot, const Item& item) {
  *slot = item;
  __builtin_prefetch(reinterpret_cast<const char*>(slot) + 64, 1);
}

void to_starts(std::span<std::uint32_t> counts, std::uint32_t first) {
  for (std::uint32_t& count : counts) first += std::exchange(count, first);
}

/// A stable counting sort by some bits of one member.
void sort_by(std::span<const PairEntry> from, PairEntry* to, std::uint32_t PairEntry::* member,
             int shift, int bits) {
  const std::uint32_t mask = (1U << bits) - 1;
  std::vector<std::uint32_t> next(mask + 1);
  for (const PairEntry& entry : from) ++next[(entry.*member >> shift) & mask];
  to_starts(next, 0);
  for (const PairEntry& entry : from) to[next[(entry.*member >> shift) & mask]++] = entry;
}

[[noreturn]] void refuse(const Entry& entry, std::size_t n) {
  const Variable high = std::max(entry.row, entry.column);
  if (high >= n) throw InputError("index {} is beyond {} nodes", high, n);
  throw InputError("the entry ({}, {}) is {}", entry.row, entry.column, entry.value);
}

}  // namespace

EntryBlocks::EntryBlocks(std::size_t n, EntryPieces pieces) : n_(n) {
  std::size_t total = 0;
  for (const Buffer<Entry>& piece : pieces) total += piece.size();
  require_memory((bytes_per_entry * total) + (16.0 * n),
                 fmt::format("a matrix of {} rows and {} entries", n, total));
  if (n == 0 || n > max_variables || total > SymmetricMatrix::max_pairs) {
    throw InputError("a matrix may have 1 to {} rows and up to {} entries, not {} and {}",
                     max_variables, SymmetricMatrix::max_pairs, n, total);
  }
  block_bits_ = std::bit_width(n / std::clamp<std::size_t>(total / block_entries, 1, most_blocks));

  Dealer dealer(pieces, block_count(), [n, bits = block_bits_](const Entry& entry) {
    if (entry.row >= n || entry.column >= n || !std::isfinite(entry.value)) refuse(entry, n);
    return std::min(entry.row, entry.column) >> bits;
  });
  memory_.reset(static_cast<PairEntry*>(allocate_buffer((total + 1) * sizeof(PairEntry))));
  PairEntry* const entries = memory_.get();
  dealer.deal([entries](const Entry& entry, std::size_t /*block*/, std::size_t slot) {
    const Variable low = std::min(entry.row, entry.column);
    const Variable high = entry.row ^ entry.column ^ low;  // std::max here would become a branch
    append(entries + slot, PairEntry{low, (2 * high) + (entry.row != low), entry.value});
  });
  pieces.clear();
  for (std::size_t block = 0; block < block_count(); ++block) {
    blocks_.emplace_back(entries + dealer.starts()[block], entries + dealer.starts()[block + 1]);
  }
}

void EntryBlocks::reduce(
    const std::function<std::size_t(std::span<const PairEntry>, PairEntry*)>& merge) {
  parallel_ranges(blocks_.size(), blocks_per_task, [&](std::size_t begin, std::size_t end) {
    std::vector<PairEntry> scratch;
    for (std::span<PairEntry>& block : std::span(blocks_).subspan(begin, end - begin)) {
      if (scratch.size() < block.size()) scratch.resize(block.size());
      PairEntry* from = block.data();
      PairEntry* to = scratch.data();
      for (int shift = 0; (n_ >> shift) != 0; shift += digit_bits) {
        sort_by({from, block.size()}, to, &PairEntry::high_and_direction, shift + 1, digit_bits);
        std::swap(from, to);
      }
      sort_by({from, block.size()}, to, &PairEntry::low, 0, block_bits_);
      block = block.first(merge({to, block.size()}, block.data()));
    }
  });
}

SymmetricMatrix::Rows EntryBlocks::mirrored_rows() const {
  Dealer mirror(blocks_, block_count(),
                [bits = block_bits_](const PairEntry& entry) { return entry.high() >> bits; });
  const std::vector<std::uint32_t>& lower_before = mirror.starts();
  std::vector<std::uint32_t> upper_before = {0};
  for (const auto& block : blocks_) upper_before.push_back(upper_before.back() + block.size());

  // Fresh memory costs more than copying, so mirror images wait in their block's part of the
  // result. Dealing is stable, so they arrive in ascending order.
  SymmetricMatrix::Rows rows;
  rows.offsets.resize(n_ + 1);
  rows.columns.resize(std::size_t{2} * lower_before.back());
  rows.values.resize(rows.columns.size());
  Buffer<Variable> waiting_rows(lower_before.back());
  mirror.deal([&](const PairEntry& entry, std::size_t block, std::size_t slot) {
    append(&waiting_rows[slot], entry.high());
    append(&rows.columns[upper_before[block] + slot], entry.low);
    append(&rows.values[upper_before[block] + slot], entry.value);
  });

  parallel_for(blocks_.size(), [&](std::size_t block) {
    const std::span waiting(waiting_rows.data() + lower_before[block],
                            waiting_rows.data() + lower_before[block + 1]);
    const std::uint32_t first = upper_before[block] + lower_before[block];
    const std::vector columns(rows.columns.begin() + first,
                              rows.columns.begin() + first + waiting.size());
    const std::vector values(rows.values.begin() + first,
                             rows.values.begin() + first + waiting.size());

    // Each row's cursor ends where the next row starts.
    std::uint32_t* const next = rows.offsets.data() + 1;
    for (const Variable row : waiting) ++next[row];
    for (const PairEntry& entry : blocks_[block]) ++next[entry.low];
    const std::span own(next + (block << block_bits_),
                        next + std::min(n_, (block + 1) << block_bits_));
    to_starts(own, first);

    const auto place = [&](Variable row, Variable column, double value) {
      const std::uint32_t slot = next[row]++;
      rows.columns[slot] = column;
      rows.values[slot] = value;
    };
    for (std::size_t k = 0; k < waiting.size(); ++k) place(waiting[k], columns[k], values[k]);
    for (const PairEntry& entry : blocks_[block]) place(entry.low, entry.high(), entry.value);
  });
  return rows;
}

}  // namespace planted
