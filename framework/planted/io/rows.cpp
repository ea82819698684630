#include "planted/io/rows.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "planted/io/separator.hpp"

namespace planted {
namespace {

constexpr std::size_t npos = std::string_view::npos;

/// Whether a number such as 1,200 could be a thousand and two hundred.
bool looks_grouped(std::string_view field, char mark) {
  if (field.starts_with('-') || field.starts_with('+')) field.remove_prefix(1);
  const std::size_t at = field.find(mark);
  return at >= 1 && at <= 3 && field.size() == at + 4 && field[0] != '0' &&
         std::count_if(field.begin(), field.end(), is_digit) + 1 == std::ssize(field);
}

std::optional<double> with_decimal_comma(std::string_view field) {
  std::string text(field);
  std::replace(text.begin(), text.end(), ',', '.');
  return parse_number(text);
}

/// Splits one line. A quoted field may go on over further lines.
class FieldScanner {
 public:
  FieldScanner(const Input& input, char separator, std::string_view text)
      : input_(input), separator_(separator), text_(text) {}

  /// Returns the length of the row.
  std::size_t scan(std::vector<std::string_view>& fields) {
    while (true) {
      skip_padding();
      if (at_ == text_.size() || is_line_end(text_[at_])) return at_;
      if (starts_comment(fields.size())) return line_end();
      fields.push_back(next_field(fields.size()));
      if (at_ < text_.size() && text_[at_] == separator_) ++at_;
    }
  }

 private:
  [[nodiscard]] bool ends_field(std::size_t at) const {
    if (at == text_.size()) return true;
    const char letter = text_[at];
    return letter == separator_ || is_line_end(letter) || (letter == '\t' && separator_ == ' ');
  }

  [[nodiscard]] std::size_t line_end() const {
    return std::find_if(text_.begin() + at_, text_.end(), is_line_end) - text_.begin();
  }

  void skip_padding() {
    while (at_ < text_.size() && is_blank(text_[at_]) &&
           (text_[at_] != '\t' || separator_ != '\t')) {
      ++at_;
    }
  }

  /// After a row's data a comment follows a blank. Names such as "#tag" or "room #2" are kept.
  [[nodiscard]] bool starts_comment(std::size_t column) const {
    if ((text_[at_] != '#' && text_[at_] != '%') || at_ == 0 || !is_blank(text_[at_ - 1])) {
      return false;
    }
    const bool stands_alone = at_ + 1 < text_.size() && is_blank(text_[at_ + 1]);
    return stands_alone || (column >= 2 && !is_formula_error(text_.substr(at_)));
  }

  /// Where names may hold blanks, they may hold a comment's mark too, but numbers cannot.
  [[nodiscard]] bool comment_ends_field(std::size_t begin, std::size_t column) const {
    if (!starts_comment(column)) return false;
    const std::string_view field = trim(text_.substr(begin, at_ - begin));
    return with_decimal_comma(field) || field == "+" || field == "-";
  }

  std::string_view next_field(std::size_t column) {
    const std::size_t begin = at_;
    if (text_[at_] == '"') {
      const std::size_t close = closing_quote();
      at_ = close + 1;
      skip_padding();
      if (ends_field(close + 1) || ends_field(at_) || starts_comment(column)) {
        return trim(text_.substr(begin + 1, close - begin - 1));
      }
      at_ = begin;
    } else if (text_[at_] == '{' && column >= 2) {  // networkx's dictionary of attributes
      at_ = line_end();
    }
    while (true) {
      at_ = std::find_if(text_.begin() + at_, text_.end(), is_punctuation) - text_.begin();
      if (ends_field(at_) || comment_ends_field(begin, column)) break;
      ++at_;
    }
    return trim(text_.substr(begin, at_ - begin));
  }

  [[nodiscard]] std::size_t closing_quote() const {
    for (std::size_t at = text_.find('"', at_ + 1); at != npos; at = text_.find('"', at + 2)) {
      if (!text_.substr(at).starts_with("\"\"")) return at;
    }
    input_.fail(text_.substr(at_), "a quote is opened and never closed");
  }

  const Input& input_;
  char separator_;
  std::string_view text_;
  std::size_t at_ = 0;
};

/// Whether a heading such as "Edge weight (kg)" is this name, such as "edgeweight".
bool spells(std::string_view heading, std::string_view name) {
  for (const char letter : heading) {
    if (letter == '(' || letter == '[') break;
    if (name.starts_with(to_lower(letter))) {
      name.remove_prefix(1);
    } else if (letter != ' ' && letter != '_' && letter != '-' && letter != '.' && letter != ':') {
      return false;
    }
  }
  return name.empty();
}

char find_decimal_mark(const std::vector<Row>& rows) {
  char mark = 0;
  for (const Row& row : rows) {
    for (const std::string_view field : row.fields) {
      if (field.find(',') != npos && !looks_grouped(field, ',') && with_decimal_comma(field)) {
        return ',';
      }
      if (field.find('.') != npos && !looks_grouped(field, '.') && parse_number(field)) mark = '.';
    }
  }
  return mark;
}

}  // namespace

std::optional<double> Dialect::number(std::string_view field) const {
  if (decimal_mark == ',' && looks_grouped(field, '.')) return std::nullopt;
  if (const auto value = parse_number(field)) return value;
  const bool comma_is_decimal = decimal_mark == ',' || (decimal_mark == 0 && separator == ';');
  if (!comma_is_decimal && looks_grouped(field, ',')) return std::nullopt;
  return with_decimal_comma(field);
}

double Dialect::finite(const Input& input, std::string_view field, std::string_view what) const {
  const auto value = number(field);
  if (value && std::isfinite(*value)) return *value;
  if (field.empty()) input.fail(field, "{} is missing", what);
  if (!value && with_decimal_comma(field)) {
    input.fail(field, "{} {} could hold a decimal mark or a thousands separator; remove separators",
               what, excerpt(field));
  }
  input.fail(field, "{} must be a finite number, not {}", what, excerpt(field));
}

bool take_row(const Input& input, const Dialect& dialect, std::string_view& text, Row& row) {
  row.fields.clear();
  while (row.fields.empty() && !text.empty()) {
    if (!is_comment(text)) {
      row.line = text.substr(0, FieldScanner(input, dialect.separator, text).scan(row.fields));
      text.remove_prefix(row.line.size());
    }
    take_line(text);
    while (!row.fields.empty() && row.fields.back().empty()) row.fields.pop_back();
  }
  for (std::size_t column = 0; column < dialect.margin && row.size() > 1; ++column) {
    if (row[0].empty()) row.fields.erase(row.fields.begin());
  }
  return !row.fields.empty();
}

std::string field_text(std::string_view field) {
  if (field.find('"') == npos) return std::string(field);
  std::string text;
  for (std::size_t at = 0; at < field.size(); at += field.substr(at).starts_with("\"\"") ? 2 : 1) {
    text += field[at];
  }
  return text;
}

std::optional<std::size_t> find_column(const Row& header,
                                       std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    for (std::size_t column = 0; column < header.size(); ++column) {
      if (spells(header[column], name)) return column;
    }
  }
  return std::nullopt;
}

Preview::Preview(const Input& input) : text(input.text()) {
  dialect.separator = find_separator(text);
  std::string_view rest = text;
  std::size_t margin = npos;
  for (Row row; rows.size() < most_rows && take_row(input, dialect, rest, row);) {
    const auto filled = std::find_if(row.fields.begin(), row.fields.end(),
                                     [](std::string_view field) { return !field.empty(); });
    if (row.size() > 1) margin = std::min<std::size_t>(margin, filled - row.fields.begin());
    rows.push_back(row);
  }
  dialect.margin = margin == npos ? 0 : margin;
  dialect.decimal_mark = find_decimal_mark(rows);

  std::map<std::size_t, std::size_t> rows_of_width;
  for (Row& row : rows) {
    if (row.size() > 1) row.fields.erase(row.fields.begin(), row.fields.begin() + dialect.margin);
    if (++rows_of_width[row.size()] >= rows_of_width[width]) width = row.size();
  }
}

bool Preview::is_numeric(std::size_t column) const {
  int balance = 0;
  for (const Row& row : rows) {
    if (row.size() != width || is_missing(row[column]) || row[column] == "-") continue;
    balance += with_decimal_comma(row[column]) ? 1 : -1;
  }
  return column < width && balance >= 0;
}

bool Preview::has_index_from(std::size_t first) const {
  std::size_t index = rows[first][0] == "0" ? 0 : 1;
  return std::all_of(rows.begin() + first, rows.end(),
                     [&](const Row& row) { return row[0] == std::to_string(index++); });
}

std::string_view Preview::from(std::size_t row) const {
  return text.substr(row < rows.size() ? rows[row].line.data() - text.data() : text.size());
}

std::size_t count_lines(std::string_view text) {
  constexpr std::size_t run = 192;
  std::size_t lines = 1;
  for (; text.size() >= run; text.remove_prefix(run)) {
    std::uint8_t ends = 0;  // a byte-wide sum vectorises far better than std::count's
    for (std::size_t k = 0; k < run; ++k) ends += text[k] == '\n';
    lines += ends;
  }
  return lines + std::ranges::count(text, '\n');
}

}  // namespace planted
