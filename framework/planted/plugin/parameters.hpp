#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "planted/graph/types.hpp"

namespace planted {

using Value = std::variant<bool, std::int64_t, double, std::string>;

/// As a user would type it; a real number reads back exactly.
std::string to_text(const Value& value);

/// `key=value` pairs as typed, not yet checked.
using Assignments = std::vector<std::pair<std::string, std::string>>;

/// Splits each word at its first '='.
Assignments parse_assignments(std::span<const std::string> words);

/// One row of the table that drives help, validation, saved files and Python keywords.
struct Parameter {
  enum class Kind : std::uint8_t { Flag, Integer, Real, Text };

  /// What a model's parameter means for a user's own data.
  enum class Role : std::uint8_t {
    Setting,    ///< takes its default
    Generator,  ///< describes how instances are drawn, so the default is not applied to data
    Learnable   ///< is learned from the data when left out
  };

  struct Range {
    double low = -infinity;
    double high = infinity;
  };

  std::string name;
  std::string help;
  Kind kind = Kind::Text;
  std::optional<Value> fallback;  ///< the default; without one the parameter may stay unset
  Range range;                    ///< ends included; values are always finite
  std::vector<std::string> choices;
  Role role = Role::Setting;

  static Parameter flag(std::string name, std::optional<bool> fallback, std::string help);
  static Parameter integer(std::string name, std::optional<std::int64_t> fallback, Range range,
                           std::string help);
  static Parameter real(std::string name, std::optional<double> fallback, Range range,
                        std::string help);
  /// The first choice is the default.
  static Parameter choice(std::string name, std::vector<std::string> choices, std::string help);
  static Parameter text(std::string name, std::optional<std::string> fallback, std::string help);

  [[nodiscard]] Parameter generator_only() const;
  [[nodiscard]] Parameter learnable() const;

  /// Throws InputError if `typed` is not an allowed value.
  [[nodiscard]] Value parse(std::string_view typed) const;

  /// For example "a number from 0 to 1".
  [[nodiscard]] std::string allowed() const;
};

using ParameterTable = std::vector<Parameter>;

/// The row called `name`; otherwise throws InputError with the nearest name. `owner` says whose
/// table it is, as in "model cards".
const Parameter& find_parameter(const ParameterTable& table, std::string_view name,
                                std::string_view owner);

/// Checked values, by name. Reading one that is unset throws InputError.
class Parameters {
 public:
  using Item = std::pair<std::string, Value>;

  /// Checks `given` against the table and adds the defaults.
  static Parameters parse(const ParameterTable& table, const Assignments& given,
                          std::string_view owner);

  [[nodiscard]] bool has(std::string_view name) const;
  [[nodiscard]] const Value& at(std::string_view name) const;
  [[nodiscard]] bool flag(std::string_view name) const;
  [[nodiscard]] std::int64_t integer(std::string_view name) const;
  [[nodiscard]] double real(std::string_view name) const;  ///< integers too
  [[nodiscard]] const std::string& text(std::string_view name) const;

  void set(std::string_view name, Value value);
  void erase(std::string_view name);

  [[nodiscard]] const std::vector<Item>& items() const { return items_; }
  [[nodiscard]] Assignments assignments() const;

  /// For example "n=1000 delta=0.5".
  [[nodiscard]] std::string to_text(std::string_view separator = " ") const;

  bool operator==(const Parameters&) const = default;

 private:
  std::vector<Item> items_;
};

/// The end of a message about an unknown name: "did you mean 'x'?", or else the list of names.
std::string suggest(std::string_view typed, std::span<const std::string> names);

}  // namespace planted
