#include "planted/io/column.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <deque>
#include <numeric>
#include <unordered_map>

namespace planted {
namespace {

std::string number_text(double number) {
  if (std::isnan(number)) return "";
  if (std::abs(number) < 0x1p53 && number == std::trunc(number)) {
    return std::to_string(static_cast<std::int64_t>(number));
  }
  return fmt::format("{}", number);
}

std::optional<std::size_t> column_named(std::span<const Column> columns, std::string_view name) {
  auto found = std::ranges::find(columns, name, &Column::name);
  if (found == columns.end()) {
    found = std::ranges::find(columns, lowercase(name),
                              [](const Column& column) { return lowercase(column.name); });
  }
  return found == columns.end() ? std::nullopt : std::optional(found - columns.begin());
}

}  // namespace

std::string Column::text(std::size_t row) const {
  return row < numbers.size() ? number_text(numbers[row]) : std::string(place(row));
}

std::vector<std::string> Column::sample() const {
  std::vector<std::string> first;
  for (std::size_t row = 0; row < size() && first.size() < Preview::most_rows; ++row) {
    if (std::string cell = text(row); !cell.empty()) first.push_back(std::move(cell));
  }
  return first;
}

Column as_texts(Column column) {
  if (column.numbers.empty()) return column;
  const auto spelled = std::make_shared<std::deque<std::string>>();
  std::unordered_map<std::uint64_t, std::string_view> known;
  Column written{.name = std::move(column.name), .owner = spelled};
  written.texts.reserve(column.size());
  for (const double number : column.numbers) {
    const auto [entry, is_new] = known.try_emplace(std::bit_cast<std::uint64_t>(number));
    if (is_new) entry->second = spelled->emplace_back(number_text(number));
    written.texts.push_back(entry->second);
  }
  return written;
}

std::vector<Column> columns_of(const Row& header, std::span<const Row> rows, std::size_t width) {
  std::vector<Column> columns(width);
  for (std::size_t k = 0; k < width; ++k) {
    if (k < header.size()) columns[k].name = field_text(header[k]);
    for (const Row& row : rows) columns[k].texts.push_back(row[k]);
  }
  return columns;
}

void AttributeTable::set(std::size_t row, std::string_view name, std::string_view text) {
  const Variable k = names_.add(name);
  if (k == columns_.size()) columns_.push_back({.name = std::string(name)});
  std::vector<std::string_view>& texts = columns_[k].texts;
  if (row > texts.size()) {  // where every row brings a new name, the table grows as their square
    input_->require_memory(name, 2.0 * sizeof(std::string_view) * row * columns_.size(),
                           "the attributes");
  }
  texts.resize(row + 1);
  texts[row] = trim(text);
}

std::vector<Column> AttributeTable::columns(std::size_t rows,
                                            const std::shared_ptr<const void>& owner) && {
  input_->require_memory({}, 1.0 * sizeof(std::string_view) * rows * columns_.size(),
                         "the attributes");
  for (Column& column : columns_) {
    column.texts.resize(rows);
    column.owner = owner;
  }
  return std::move(columns_);
}

Row names_of(std::span<const Column> columns) {
  Row names;
  for (const Column& column : columns) names.fields.emplace_back(column.name);
  return names;
}

bool has_names(std::span<const Column> columns) {
  // pandas numbers the columns of a table that has no names.
  std::size_t number = 0;
  return std::ranges::any_of(columns, [&](const Column& column) {
    return !column.name.empty() && column.name != std::to_string(number++);
  });
}

std::string column_title(std::span<const Column> columns, std::size_t column) {
  const std::string& name = columns[column].name;
  return name.empty() ? fmt::format("column {}", column + 1) : excerpt(name);
}

std::string column_titles(std::span<const Column> columns, std::span<const std::size_t> some) {
  constexpr std::size_t most_listed = 12;
  std::string list;
  for (const std::size_t column : some.first(std::min(some.size(), most_listed))) {
    list += (list.empty() ? "" : ", ") + column_title(columns, column);
  }
  return some.size() > most_listed ? fmt::format("{} and {} more", list, some.size() - most_listed)
                                   : list;
}

std::vector<std::size_t> find_columns(const Input& input, std::span<const Column> columns,
                                      std::span<const std::string> typed, std::string_view flag) {
  // Where pandas has numbered the columns from 0, numbers from 1 still mean what they do in a file.
  const bool may_be_numbers = !has_names(columns) && std::ranges::count(typed, "0") == 0;
  const bool all_named =
      !may_be_numbers && std::ranges::all_of(typed, [&](const std::string& name) {
        return column_named(columns, name).has_value();
      });
  std::vector<std::size_t> found;
  for (const std::string& name : typed) {
    const std::int64_t number = all_named ? 0 : parse_whole(name).value_or(0);
    const auto column = number >= 1 && number <= std::ssize(columns)
                            ? std::optional<std::size_t>(number - 1)
                            : column_named(columns, name);
    if (!column) {
      std::vector<std::size_t> all(columns.size());
      std::iota(all.begin(), all.end(), 0);
      input.fail({}, "{} names {}, but the columns are {}", flag, excerpt(name),
                 all.empty() ? "none" : column_titles(columns, all));
    }
    if (std::ranges::count(found, *column) > 0) {
      input.fail({}, "{} names {} twice", flag, column_title(columns, *column));
    }
    found.push_back(*column);
  }
  return found;
}

}  // namespace planted
