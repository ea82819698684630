#include "planted/io/repeats.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>

#include "planted/core/parallel.hpp"
#include "planted/io/entry_blocks.hpp"
#include "planted/io/input.hpp"

namespace planted {
namespace {

constexpr std::size_t smallest_dense = 100;
constexpr double dense_share = 0.9;
constexpr std::size_t tile = 64;

/// float32 must hold the entries, and leave room for their products.
bool suits_dense(std::size_t n, std::size_t pairs, double largest) {
  return n >= smallest_dense && 2.0 * pairs >= dense_share * n * (n - 1) && largest < 1e15 &&
         largest > 1e-15;
}

double mean_of(double a, double b) { return a == b ? a : (a / 2) + (b / 2); }

struct Tally {
  std::size_t repeats = 0;
  std::size_t both_ways = 0;
  std::size_t unequal = 0;
  std::size_t opposed = 0;
  std::size_t zeros = 0;
  std::size_t loops = 0;
  std::size_t kept = 0;
  double largest = 0;

  void add(const Tally& other) {
    repeats += other.repeats;
    both_ways += other.both_ways;
    unequal += other.unequal;
    opposed += other.opposed;
    zeros += other.zeros;
    loops += other.loops;
    kept += other.kept;
    largest = std::max(largest, other.largest);
  }

  [[nodiscard]] std::vector<std::string> notes() const {
    std::vector<std::string> lines;
    if (repeats > 0) lines.push_back("added up " + counted(repeats, "repeated row"));
    if (both_ways > 0) {
      lines.push_back("averaged " + counted(both_ways, "pair") + " given in both directions");
    }
    if (unequal > 0)
      lines.back() += fmt::format(" ({} unequal, {} opposite in sign)", unequal, opposed);
    if (zeros > 0) lines.push_back("dropped " + counted(zeros, "pair") + " of weight zero");
    if (loops > 0) {
      lines.push_back("the posterior ignores " + counted(loops, "self-loop") + " on the diagonal");
    }
    return lines;
  }
};

/// The rule itself, for all entries of one pair.
double merge_pair(std::span<const PairEntry> entries, Tally& tally) {
  double sums[2] = {};
  std::size_t counts[2] = {};
  double largest = 0;
  for (const PairEntry& entry : entries) {
    sums[entry.reversed()] += entry.value;
    ++counts[entry.reversed()];
    largest = std::max(largest, std::abs(entry.value));
  }
  const bool both_ways = counts[0] > 0 && counts[1] > 0;
  tally.repeats += entries.size() - (both_ways ? 2 : 1);
  if (both_ways) {
    ++tally.both_ways;
    tally.unequal += sums[0] != sums[1];
    tally.opposed += std::min(sums[0], sums[1]) < 0 && std::max(sums[0], sums[1]) > 0;
  }
  const double value = both_ways ? mean_of(sums[0], sums[1]) : sums[0] + sums[1];
  if (!std::isfinite(value)) throw InputError("the weights of a repeated pair add up to infinity");
  // 0.1 + 0.2 − 0.3 must not leave an edge behind.
  return std::abs(value) <= largest * 0x1p-51 ? 0 : value;
}

/// Writes one entry per pair of a sorted block to `kept`, or to the diagonal.
Tally merge_block(std::span<const PairEntry> block, PairEntry* kept, std::span<double> diagonal) {
  Tally tally;
  std::size_t count = 0;
  double largest = 0;
  for (std::size_t begin = 0, end = 0; begin < block.size(); begin = end) {
    PairEntry pair = block[begin];
    do {
      ++end;
    } while (end < block.size() && block[end].high() == pair.high() && block[end].low == pair.low);
    if (end > begin + 1) pair.value = merge_pair(block.subspan(begin, end - begin), tally);
    if (pair.low == pair.high()) {
      diagonal[pair.low] = pair.value;
      tally.loops += pair.value != 0;
    } else if (pair.value == 0) {
      ++tally.zeros;
    } else {
      kept[count++] = pair;
      largest = std::max(largest, std::abs(pair.value));
    }
  }
  tally.kept = count;
  tally.largest = largest;
  return tally;
}

Matrix as_dense(const SymmetricMatrix& sparse) {
  return SymmetricMatrix::dense(sparse.size(), [&](Variable i, std::span<float> row) {
    std::fill(row.begin(), row.end(), 0.0F);
    row[0] = static_cast<float>(sparse(i, i));
    sparse.for_each_in_row(i, [&](Variable j, double value) {
      if (j > i) row[j - i] = static_cast<float>(value);
    });
  });
}

/// What an array holds on either side of its diagonal.
struct Survey {
  std::size_t upper = 0;  ///< entries that are not zero
  std::size_t lower = 0;
  double largest = 0;
  bool mirrored = true;  ///< exactly symmetric
  double asymmetry = 0;  ///< the largest difference that rounding does not explain
  std::pair<std::size_t, std::size_t> worst;

  void add(std::size_t i, std::size_t j, double above, double below) {
    const double size = std::max(std::abs(above), std::abs(below));
    upper += above != 0;
    lower += below != 0;
    largest = std::max(largest, size);
    if (above == below) return;
    mirrored = false;
    note_asymmetry(std::abs(above - below) - (2e-5 * size), {i, j});
  }

  void add(const Survey& other) {
    upper += other.upper;
    lower += other.lower;
    largest = std::max(largest, other.largest);
    mirrored = mirrored && other.mirrored;
    note_asymmetry(other.asymmetry, other.worst);
  }

  void note_asymmetry(double size, std::pair<std::size_t, std::size_t> at) {
    if (size <= asymmetry) return;
    asymmetry = size;
    worst = at;
  }
};

/// Compares the rows from `top` on with their mirror image, a tile at a time to stay in cache.
Survey survey_band(std::size_t n, const ReadRow& read, std::size_t top) {
  const std::size_t height = std::min(tile, n - top);
  std::vector<double> above(tile * tile);
  std::vector<double> below(tile * tile);
  const auto load = [&](std::size_t row, std::size_t column, std::span<double> out) {
    read(row, column, out);
    for (std::size_t k = 0; k < out.size(); ++k) {
      if (std::isfinite(out[k])) continue;
      throw InputError("the entry in row {}, column {} is {}", row + 1, column + k + 1, out[k]);
    }
  };
  Survey survey;
  for (std::size_t left = top; left < n; left += tile) {
    const std::size_t width = std::min(tile, n - left);
    for (std::size_t a = 0; a < height; ++a) load(top + a, left, {&above[a * tile], width});
    for (std::size_t b = 0; b < width; ++b) load(left + b, top, {&below[b * tile], height});
    for (std::size_t a = 0; a < height; ++a) {
      for (std::size_t b = left == top ? a + 1 : 0; b < width; ++b) {
        survey.add(top + a, left + b, above[(a * tile) + b], below[(b * tile) + a]);
      }
    }
  }
  return survey;
}

double entry_of(const ReadRow& read, std::size_t row, std::size_t column) {
  double value = 0;
  read(row, column, {&value, 1});
  return value;
}

Survey survey_array(std::size_t n, const ReadRow& read) {
  std::vector<Survey> bands(ceil_div(n, tile));
  parallel_for(bands.size(), [&](std::size_t k) { bands[k] = survey_band(n, read, k * tile); });
  Survey survey;
  for (const Survey& band : bands) survey.add(band);
  if (survey.upper > 0 && survey.lower > 0 && survey.asymmetry > 1e-7 * survey.largest) {
    const auto [i, j] = survey.worst;
    throw InputError(
        "the matrix is neither symmetric nor triangular: row {}, column {} is {}, but row {}, "
        "column {} is {}",
        i + 1, j + 1, entry_of(read, i, j), j + 1, i + 1, entry_of(read, j, i));
  }
  return survey;
}

/// The entries (i, i) … (i, n − 1) of the symmetric matrix.
std::vector<double> merged_row(std::size_t n, const ReadRow& read, const Survey& survey,
                               std::size_t i) {
  std::vector<double> row(n - i);
  read(i, i, row);
  if (survey.mirrored || survey.lower == 0) return row;
  for (std::size_t j = i + 1; j < n; ++j) {
    const double below = entry_of(read, j, i);
    row[j - i] = survey.upper == 0 ? below : mean_of(row[j - i], below);
  }
  return row;
}

template <class Number>
Merged merge_values(std::size_t n, std::span<const Number> values) {
  if (values.size() != n * n)
    throw InputError("{} values are no {} x {} matrix", values.size(), n, n);
  return merge_array(n, [&](std::size_t row, std::size_t column, std::span<double> out) {
    std::copy_n(&values[(row * n) + column], out.size(), out.begin());
  });
}

}  // namespace

Merged merge_entries(std::size_t n, EntryPieces pieces, Storage storage, const Monitor& monitor) {
  EntryBlocks blocks(n, std::move(pieces));
  std::vector<double> diagonal(n);
  Tally total;
  std::mutex mutex;
  blocks.reduce([&](std::span<const PairEntry> block, PairEntry* kept) {
    monitor.throw_if_stopped();
    const Tally tally = merge_block(block, kept, diagonal);
    const std::lock_guard lock(mutex);
    total.add(tally);
    return tally.kept;
  });

  Matrix matrix = SymmetricMatrix::sparse(blocks.mirrored_rows(), std::move(diagonal));
  if (storage == Storage::Best && suits_dense(n, total.kept, total.largest)) {
    matrix = as_dense(*matrix);
  }
  return {matrix, total.notes()};
}

Merged merge_entries(std::size_t n, std::span<const Entry> entries) {
  EntryPieces pieces;
  pieces.emplace_back(entries.begin(), entries.end());
  return merge_entries(n, std::move(pieces));
}

Merged merge_array(std::size_t n, const ReadRow& read, Storage storage) {
  const Survey survey = survey_array(n, read);
  const std::size_t pairs = std::max(survey.upper, survey.lower);
  Merged merged;
  if (storage == Storage::AsGiven || suits_dense(n, pairs, survey.largest)) {
    merged.matrix = SymmetricMatrix::dense(n, [&](Variable i, std::span<float> out) {
      const std::vector<double> row = merged_row(n, read, survey, i);
      std::copy(row.begin(), row.end(), out.begin());
    });
  } else {
    require_memory(bytes_per_entry * pairs, "a matrix of " + counted(pairs, "pair"));
    EntryPieces pieces(ceil_div(n, tile));
    parallel_ranges(n, tile, [&](std::size_t begin, std::size_t end) {
      for (auto i = static_cast<Variable>(begin); i < end; ++i) {
        const std::vector<double> row = merged_row(n, read, survey, i);
        for (Variable j = i; j < n; ++j) {
          if (row[j - i] != 0) pieces[begin / tile].push_back({i, j, row[j - i]});
        }
      }
    });
    merged.matrix = merge_entries(n, std::move(pieces), Storage::AsGiven).matrix;
  }
  if (!survey.mirrored) {
    const bool triangular = survey.upper == 0 || survey.lower == 0;
    merged.notes.emplace_back(triangular ? "mirrored a triangular matrix"
                                         : "averaged two triangles that differ by rounding");
  }
  return merged;
}

Merged merge_array(std::size_t n, std::span<const double> values) {
  return merge_values(n, values);
}

Merged merge_array(std::size_t n, std::span<const float> values) { return merge_values(n, values); }

}  // namespace planted
