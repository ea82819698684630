#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "planted/core/monitor.hpp"
#include "planted/plugin/registry.hpp"

namespace planted::cli {

enum class Exit : std::uint8_t {
  Done = 0,
  Failed = 1,
  BadInput = 2,
  NotConverged = 3,
  Interrupted = 130
};

/// One use of a command, parsed and checked.
struct Call {
  const Registry& registry;        ///< plugins included
  std::vector<std::string> words;  ///< what is not a flag
  Parameters flags;
  std::map<std::string, std::vector<std::string>> lists;  ///< every repeatable flag, even if unused
  Monitor monitor;  ///< Ctrl-C, and progress on a terminal unless --quiet
  bool json = false;

  /// Writes to standard output, after clearing the progress line. Throws if that fails.
  std::function<void(std::string_view)> print;
  /// Writes one line to standard error, unless it is empty.
  std::function<void(std::string_view)> warn;

  /// The first word, and the key=value words after it.
  [[nodiscard]] const std::string& model() const {
    if (words.empty()) throw InputError("name a model; `planted models` lists them");
    return words[0];
  }
  [[nodiscard]] Assignments parameters() const {
    return parse_assignments(std::span(words).subspan(words.empty() ? 0 : 1));
  }
};

/// A subcommand. Each file in commands/ defines `Command NAME_command()`, and the build lists
/// them. All take --json, --quiet and --plugin. The flags `output` and `method` are also -o, -m.
struct Command {
  std::string name;
  std::string summary;
  std::string words;    ///< how the help shows them, as in "MODEL [key=value…]"
  ParameterTable keys;  ///< key=value words of its own, for the help to list
  ParameterTable flags;
  ParameterTable repeatable_flags;
  std::vector<std::string> examples;
  std::function<Exit(const Call&)> run;
};

std::vector<Command> all_commands();

}  // namespace planted::cli
