#include "planted/graph/upper_triangle.hpp"

#include <algorithm>
#include <bit>

#include "planted/graph/bucket_sort.hpp"

namespace planted {
namespace {

using RowInBlock = std::uint16_t;

int suitable_block_bits(std::size_t n, std::size_t entries) {
  constexpr std::size_t block_entries = 8192;
  constexpr std::size_t most_blocks = 256;
  const std::size_t blocks = std::clamp<std::size_t>(entries / block_entries, 1, most_blocks);
  return std::min<int>(std::bit_width(n / blocks), std::numeric_limits<RowInBlock>::digits);
}

/// A block's part of the result. At first it starts with the mirror images that belong there.
struct MirroredBlock {
  std::span<const SymmetricMatrix::Entry> own;
  std::span<const RowInBlock> image_rows;
  Variable first_row;
  std::span<std::uint32_t> row_ends;
  std::uint32_t first_slot;
};

/// Sorts a block's images by row, and puts each row's own entries after them.
void arrange(const MirroredBlock& block, SymmetricMatrix::Rows& rows,
             SymmetricMatrix::Rows& scratch) {
  const auto [own, image_rows, first_row, ends, first_slot] = block;
  std::vector<std::uint32_t> images(ends.size());
  for (const RowInBlock row : image_rows) ++images[row];
  for (std::uint32_t k = 0; k < own.size(); ++k) ends[own[k].row - first_row] = k + 1;
  std::vector<std::uint32_t> next(ends.size());
  for (std::uint32_t row = 0, images_so_far = 0, own_so_far = 0; row < ends.size(); ++row) {
    next[row] = images_so_far + own_so_far;
    images[row] = images_so_far += images[row];
    own_so_far = std::max(own_so_far, ends[row]);
    ends[row] = first_slot + images_so_far + own_so_far;
  }

  const std::size_t size = image_rows.size() + own.size();
  scratch.columns.resize(std::max(size, scratch.columns.size()));
  scratch.values.resize(scratch.columns.size());
  const auto place = [&](std::size_t slot, Variable column, double value) {
    scratch.columns[slot] = column;
    scratch.values[slot] = value;
  };
  Variable* const columns = rows.columns.data() + first_slot;
  double* const values = rows.values.data() + first_slot;
  for (std::size_t k = 0; k < image_rows.size(); ++k) {
    place(next[image_rows[k]]++, columns[k], values[k]);
  }
  for (std::size_t k = 0; k < own.size(); ++k) {
    place(k + images[own[k].row - first_row], own[k].column, own[k].value);
  }
  std::copy_n(scratch.columns.begin(), size, columns);
  std::copy_n(scratch.values.begin(), size, values);
}

}  // namespace

UpperTriangle::UpperTriangle(std::size_t rows, std::size_t entries)
    : n(rows),
      block_bits(suitable_block_bits(rows, entries)),
      blocks(((n - 1) >> block_bits) + 1) {}

UpperTriangle::UpperTriangle(std::size_t rows, std::span<const Entry> entries)
    : UpperTriangle(rows, entries.size()) {
  auto begin = entries.begin();
  for (std::size_t block = 0; block < blocks.size(); ++block) {
    const auto end =
        std::ranges::lower_bound(begin, entries.end(), (block + 1) << block_bits, {}, &Entry::row);
    blocks[block] = {std::exchange(begin, end), end};
  }
}

SymmetricMatrix::Rows UpperTriangle::mirrored() const {
  const auto block_of = [bits = block_bits](const Entry& entry) { return entry.column >> bits; };
  BucketSort images(blocks, blocks.size(), block_of, [](const Entry& /*entry*/) {});
  const std::vector<std::uint32_t>& images_before = images.starts();
  std::vector<std::uint32_t> own_before = {0};
  for (const auto& block : blocks) own_before.push_back(own_before.back() + block.size());

  // Fresh memory costs more than copying, so images wait in their block's part of the result.
  // The sort is stable, so each row's arrive in ascending order.
  SymmetricMatrix::Rows rows;
  rows.offsets.resize(n + 1);
  rows.columns.resize(std::size_t{2} * own_before.back());
  rows.values.resize(rows.columns.size());
  const auto image_rows = make_scratch<RowInBlock>(own_before.back());
  images.distribute([&, mask = (1U << block_bits) - 1](const Entry& entry, auto block, auto slot) {
    put_in_block(&image_rows[slot], static_cast<RowInBlock>(entry.column & mask));
    put_in_block(&rows.columns[own_before[block] + slot], entry.row);
    put_in_block(&rows.values[own_before[block] + slot], entry.value);
  });

  parallel_ranges(blocks.size(), grain_for(blocks.size()), [&](std::size_t begin, std::size_t end) {
    SymmetricMatrix::Rows scratch;
    for (std::size_t block = begin; block < end; ++block) {
      const auto first_row = static_cast<Variable>(block << block_bits);
      const std::size_t height = std::min(n - first_row, std::size_t{1} << block_bits);
      arrange({.own = blocks[block],
               .image_rows = {image_rows.get() + images_before[block],
                              image_rows.get() + images_before[block + 1]},
               .first_row = first_row,
               .row_ends = {&rows.offsets[first_row + 1], height},
               .first_slot = own_before[block] + images_before[block]},
              rows, scratch);
    }
  });
  return rows;
}

}  // namespace planted
