#include "planted/io/edge_rows.hpp"

#include <algorithm>
#include <atomic>

#include "planted/io/digits.hpp"

namespace planted {
namespace {

constexpr std::size_t poll_rows = 1 << 16;

/// The weight in networkx's {'weight': 1.5, …}, or 1 if it has none.
double weight_attribute(const Input& input, std::string_view attributes) {
  if (!attributes.ends_with('}')) input.fail(attributes, "the attributes lack their closing '}}'");
  Row keys;
  std::vector<std::string_view> values;
  for (std::size_t end = attributes.find("':"); end < attributes.size();
       end = attributes.find("':", end + 2)) {
    const std::size_t begin = attributes.rfind('\'', end - 1) + 1;
    keys.fields.push_back(attributes.substr(begin, end - begin));
    values.push_back(attributes.substr(end + 2, attributes.find_first_of(",}", end) - end - 2));
  }
  const auto key = find_weight(keys);
  if (!key) return 1;
  std::string_view value = trim(values[*key]);
  if (value.starts_with("np.") && value.ends_with(')')) {  // as in np.float64(1.5)
    value.remove_suffix(1);
    value.remove_prefix(value.find('(') + 1);
  }
  return Dialect().finite(input, value, "the weight");
}

/// Checks a row's shape and returns its weight.
double weight_of(const Input& input, const EdgeRows& rows, const Row& row) {
  if (row[rows.source].empty() || row[rows.target].empty()) {
    input.fail(row.line, "the row {} does not name two nodes", excerpt(row.line));
  }
  if (row.size() > rows.width) {
    input.fail(row.line, "the row has {} fields where {} were expected", row.size(), rows.width);
  }
  if (!rows.weight) return 1;
  const std::string_view field = row[*rows.weight];
  if (field.starts_with('{')) return weight_attribute(input, field);
  if (field == "+" || field == "-") return field == "+" ? 1 : -1;
  return rows.dialect.finite(input, field, "the weight");
}

/// Reads an id and returns what follows it, or null. One such as 007 is a name.
inline const char* parse_id(const char* at, const char* end, Variable& id) {
  const char* const next = parse_digits(at, end, id);
  return next == nullptr || id == no_variable || (*at == '0' && next != at + 1) ? nullptr : next;
}

bool parse_id(std::string_view field, Variable& id) {
  const char* const begin = field.data();
  const char* const end = begin + field.size();
  return parse_id(begin, end, id) == end;
}

/// The short cut for nearly every row of a large file: two ids, a weight if there is one, and any
/// further unquoted fields, with single separators. For any other row it does nothing.
bool take_plain_row(const EdgeRows& rows, std::string_view& text, Entry& entry) {
  const char* const begin = text.data();
  const char* const end = begin + text.size();
  const auto separates = [&](const char* at) {
    return at != nullptr && at != end &&
           (*at == rows.dialect.separator || (*at == '\t' && rows.dialect.separator == ' '));
  };
  const char* at = parse_id(begin, end, entry.row);
  if (!separates(at)) return false;
  at = parse_id(at + 1, end, entry.column);
  entry.value = 1;
  if (rows.weight) at = separates(at) ? parse_decimal(at + 1, end, entry.value) : nullptr;
  for (std::size_t fields = rows.weight ? 3 : 2; fields < rows.width && separates(at); ++fields) {
    for (++at; at != end && !is_line_end(*at) && *at != '"' && !separates(at);) ++at;
  }
  if (at == nullptr || at == end || !is_line_end(*at)) return false;
  if (*at == '\r' && at + 1 != end && at[1] == '\n') ++at;
  text = {at + 1, end};
  return true;
}

/// False if a node is not a plain number.
bool read_piece(const Input& input, const EdgeRows& rows, std::string_view text,
                Buffer<Entry>& entries) {
  const bool plain = rows.source == 0 && rows.target == 1 && rows.weight.value_or(2) == 2 &&
                     rows.dialect.decimal_mark != ',';
  Row row;
  while (!text.empty()) {
    Entry& entry = entries.emplace_back();
    if (plain && take_plain_row(rows, text, entry)) continue;
    if (!take_row(input, rows.dialect, text, row)) {
      entries.pop_back();
      break;
    }
    entry.value = weight_of(input, rows, row);
    if (!parse_id(row[rows.source], entry.row) || !parse_id(row[rows.target], entry.column)) {
      return false;
    }
    if (entries.size() % poll_rows == 0) input.monitor().throw_if_stopped();
  }
  return true;
}

}  // namespace

std::optional<NumberedEdges> read_numbered_edges(const Input& input, const EdgeRows& rows) {
  const std::vector<std::string_view> texts = split_at_lines(rows.text);
  std::vector<std::size_t> lines(texts.size());
  parse_in_parallel(input, texts.size(), [&](std::size_t k) { lines[k] = count_lines(texts[k]); });
  std::size_t all_lines = 0;
  for (const std::size_t count : lines) all_lines += count;
  input.require_memory({}, bytes_per_entry * all_lines, "reading " + counted(all_lines, "line"));

  NumberedEdges edges{.pieces = EntryPieces(texts.size())};
  std::vector ranges(texts.size(), std::pair(edges.lowest, edges.highest));
  std::atomic<bool> numbered = true;
  parse_in_parallel(input, texts.size(), [&](std::size_t k) {
    if (!numbered) return;
    Buffer<Entry> entries;
    entries.reserve(lines[k]);
    if (!read_piece(input, rows, texts[k], entries)) numbered = false;
    auto [lowest, highest] = ranges[k];
    for (const Entry& entry : entries) {
      lowest = std::min({lowest, entry.row, entry.column});
      highest = std::max({highest, entry.row, entry.column});
    }
    ranges[k] = {lowest, highest};
    edges.pieces[k] = std::move(entries);
  });
  if (!numbered) return std::nullopt;
  for (std::size_t k = 0; k < texts.size(); ++k) {
    edges.count += edges.pieces[k].size();
    edges.lowest = std::min(edges.lowest, ranges[k].first);
    edges.highest = std::max(edges.highest, ranges[k].second);
  }
  return edges;
}

EntryPieces read_named_edges(const Input& input, const EdgeRows& rows, NameIndex& nodes) {
  constexpr std::size_t batch_rows = 128;
  EntryPieces pieces(1);
  Buffer<Entry>& entries = pieces[0];
  entries.reserve(count_lines(rows.text));

  const bool has_doubled_quotes = rows.text.find("\"\"") != std::string_view::npos;
  std::string_view text = rows.text;
  Row row;
  while (!text.empty()) {
    input.monitor().throw_if_stopped();
    const std::size_t first = entries.size();
    std::vector<std::string_view> names;
    names.reserve(2 * batch_rows);
    while (entries.size() < first + batch_rows && take_row(input, rows.dialect, text, row)) {
      entries.push_back({.value = weight_of(input, rows, row)});
      names.push_back(row[rows.source]);
      names.push_back(row[rows.target]);
    }
    std::vector<std::string> unquoted(has_doubled_quotes ? names.size() : 0);
    for (std::size_t k = 0; k < unquoted.size(); ++k) names[k] = unquoted[k] = field_text(names[k]);
    const std::vector<Variable> found = nodes.add_all(names);
    for (std::size_t k = 0; k < found.size(); k += 2) {
      entries[first + (k / 2)].row = found[k];
      entries[first + (k / 2)].column = found[k + 1];
    }
  }
  return pieces;
}

std::string_view find_node(const Input& input, const EdgeRows& rows,
                           const std::function<bool(std::string_view)>& test) {
  std::string_view text = rows.text;
  for (Row row; take_row(input, rows.dialect, text, row);) {
    for (const std::size_t column : {rows.source, rows.target}) {
      if (test(row[column])) return row[column];
    }
  }
  return {};
}

std::optional<std::size_t> find_weight(const Row& names) {
  return find_column(names, {"weight", "weights", "edgeweight", "w", "wij", "sign", "value",
                             "coupling", "jij", "rating", "score", "strength", "j", "y"});
}

}  // namespace planted
