#include "planted/io/read_options.hpp"

#include <algorithm>
#include <cmath>

#include "planted/io/input.hpp"

namespace planted {

void TableOptions::set_columns(std::vector<std::string> columns) {
  for (std::string& column : columns) column = trim(column);
  if (columns.size() < 2 || columns.size() > 3 || std::ranges::count(columns, "") > 0) {
    throw InputError("--columns takes SOURCE,TARGET or SOURCE,TARGET,WEIGHT, by name or number");
  }
  ends = {columns[0], columns[1]};
  weight = columns.size() > 2 ? columns[2] : "";
}

void TableOptions::add_value(std::string_view assignment) {
  const std::size_t equals = assignment.rfind('=');
  const std::string word(trim(assignment.substr(0, equals)));
  const auto number = parse_number(trim(assignment.substr(equals + 1)));
  if (equals == std::string_view::npos || !number || !std::isfinite(*number)) {
    throw InputError("--values takes WORD=NUMBER, as in ally=1,enemy=-1, not {}",
                     excerpt(assignment));
  }
  if (std::ranges::count(values, word, &std::pair<std::string, double>::first) > 0) {
    throw InputError("--values has {} twice", excerpt(word));
  }
  values.emplace_back(word, *number);
}

}  // namespace planted
