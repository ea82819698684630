#include "planted/io/edge_rows.hpp"

#include <algorithm>
#include <deque>

#include "planted/io/pieces.hpp"
#include "planted/io/plain_line.hpp"

namespace planted {
namespace {

/// An edge without the attribute has the weight 1.
double weight_attribute(const Input& input, const EdgeRows& rows, std::string_view field) {
  const auto [keys, values] = Attributes(input, field);
  const std::size_t key = std::ranges::find(keys.fields, rows.attribute) - keys.fields.begin();
  return key < keys.size() ? WeightSpelling{{}, rows.spelling.values}.read(input, values[key]) : 1;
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
  return field.starts_with('{') ? weight_attribute(input, rows, field)
                                : rows.spelling.read(input, field);
}

bool has_plain_layout(const EdgeRows& rows) {
  return PlainLine::suits(rows.spelling.dialect) && rows.spelling.values.empty() &&
         rows.target == rows.source + 1 && (!rows.weight || *rows.weight > rows.target);
}

/// The short cut for nearly every row of a large file. For any other row it leaves the text alone.
template <class Node>
[[gnu::flatten]] bool take_plain_row(const EdgeRows& rows, std::string_view& text, Node& source,
                                     Node& target, double& weight) {
  PlainLine line(text, rows.spelling.dialect.separator);
  if (!(line.start() && line.skip(rows.source) && line.read(source) && line.next() &&
        line.read(target))) {
    return false;
  }
  weight = 1;
  if (rows.weight &&
      !(line.next() && line.skip(*rows.weight - rows.target - 1) && line.read(weight))) {
    return false;
  }
  std::string_view ignored;
  for (std::size_t column = rows.weight.value_or(rows.target) + 1; !line.finish(text); ++column) {
    if (column >= rows.width || !line.next() || !line.read(ignored)) return false;
  }
  return true;
}

Buffer<Entry> room_for_rows(const Input& input, const EdgeRows& rows) {
  const std::size_t lines = count_lines(rows.text);
  input.require_memory({}, bytes_per_entry * lines, "reading " + counted(lines, "line"));
  Buffer<Entry> entries;
  entries.reserve(lines);
  return entries;
}

struct NumberedBatch {
  std::vector<Entry> entries;
  Row row;
};

struct NamedBatch {
  std::vector<std::string_view> names;  ///< two a row
  std::vector<double> weights;
  std::deque<std::string> unquoted;  ///< names that are not spelled as in the file
  Row row;

  std::string_view name_in(std::size_t column) {
    const std::string_view field = row[column];
    return field.find('"') == std::string_view::npos ? field
                                                     : unquoted.emplace_back(field_text(field));
  }
};

}  // namespace

std::optional<Variable> parse_id(std::string_view field) {
  const auto id = parse_whole(field);
  if (!id || *id < 0 || *id >= no_variable) return std::nullopt;
  const bool is_name =
      field.size() > 1 && (field[0] == '0' || field[0] == '-') && is_integer(field);
  return is_name ? std::nullopt : std::optional<Variable>(*id);
}

std::optional<NumberedEdges> read_numbered_edges(const Input& input, const EdgeRows& rows,
                                                 std::uint64_t largest_id) {
  const auto take = [&input, &rows, plain = has_plain_layout(rows)](std::string_view& text,
                                                                    NumberedBatch& batch) {
    Entry& entry = batch.entries.emplace_back();
    if (plain && take_plain_row(rows, text, entry.row, entry.column, entry.value)) return true;
    batch.entries.pop_back();
    if (!take_edge_row(input, rows, text, batch.row)) return true;
    const double weight = weight_of(input, rows, batch.row);
    const auto source = parse_id(batch.row[rows.source]);
    const auto target = parse_id(batch.row[rows.target]);
    if (source && target) batch.entries.push_back({*source, *target, weight});
    return source && target;
  };
  NumberedEdges edges{.entries = room_for_rows(input, rows)};
  const auto use = [&](NumberedBatch& batch) {
    std::span used = edges.used;
    for (const Entry& entry : batch.entries) {
      if (const Variable higher = std::max(entry.row, entry.column); higher >= used.size()) {
        if (higher > largest_id) return false;
        edges.used.resize(std::size_t{higher} + 1);
        used = edges.used;
      }
      used[entry.row] = used[entry.column] = 1;
    }
    edges.entries.insert(edges.entries.end(), batch.entries.begin(), batch.entries.end());
    batch.entries.clear();
    return true;
  };
  if (!parse_in_pieces<NumberedBatch>(input, rows.text, take, use)) return std::nullopt;
  return edges;
}

Listing read_named_edges(const Input& input, const EdgeRows& rows) {
  const auto take = [&input, &rows, plain = has_plain_layout(rows)](std::string_view& text,
                                                                    NamedBatch& batch) {
    std::string_view source;
    std::string_view target;
    double weight = 0;
    const bool may_be_header = !rows.header.empty() && text.starts_with(rows.header);
    if (!plain || may_be_header || !take_plain_row(rows, text, source, target, weight)) {
      if (!take_edge_row(input, rows, text, batch.row)) return true;
      weight = weight_of(input, rows, batch.row);
      source = batch.name_in(rows.source);
      target = batch.name_in(rows.target);
    }
    batch.names.emplace_back(source.data(), source.size());
    batch.names.emplace_back(target.data(), target.size());
    batch.weights.push_back(weight);
    return true;
  };
  NameIndex nodes;
  Buffer<Entry> entries = room_for_rows(input, rows);
  parse_in_pieces<NamedBatch>(input, rows.text, take, [&](NamedBatch& batch) {
    const std::vector<Variable> found = nodes.add_all(batch.names);
    for (std::size_t k = 0; k < batch.weights.size(); ++k) {
      entries.push_back({found[2 * k], found[(2 * k) + 1], batch.weights[k]});
    }
    batch.names.clear();
    batch.weights.clear();
    batch.unquoted.clear();
    return true;
  });
  return {std::move(nodes).names(), std::move(entries)};
}

bool take_edge_row(const Input& input, const EdgeRows& rows, std::string_view& text, Row& row) {
  while (take_row(input, rows.spelling.dialect, text, row)) {
    if (row.line != rows.header) return true;
  }
  return false;
}

std::string_view find_node(const Input& input, const EdgeRows& rows,
                           const std::function<bool(std::string_view)>& test) {
  std::string_view text = rows.text;
  for (Row row; take_edge_row(input, rows, text, row);) {
    for (const std::size_t column : {rows.source, rows.target}) {
      if (test(row[column])) return row[column];
    }
  }
  return {};
}

Attributes::Attributes(const Input& input, std::string_view field) {
  if (!field.ends_with('}')) input.fail(field, "the attributes lack their closing '}}'");
  for (std::size_t end = field.find("':"); end < field.size(); end = field.find("':", end + 2)) {
    const std::size_t begin = field.rfind('\'', end - 1) + 1;
    keys.fields.push_back(field.substr(begin, end - begin));
    const std::string_view rest = trim(field.substr(end + 2));
    const bool quoted = rest.starts_with('\'');
    values.push_back(quoted ? rest.substr(1, rest.find('\'', 1) - 1)
                            : trim(rest.substr(0, rest.find_first_of(",}"))));
  }
}

}  // namespace planted
