#pragma once

#include <span>
#include <string>

#include "apps/cli/command.hpp"

namespace planted::cli {

/// A command line that has been checked against the commands' tables.
struct Parsed {
  const Command* command = nullptr;  ///< null if only `help` was asked for
  std::string help;
  std::vector<std::string> words;
  Parameters flags;
  std::map<std::string, std::vector<std::string>> lists;
};

/// `arguments` come without the program's name. Throws InputError.
Parsed parse(std::span<const Command> commands, const std::vector<std::string>& arguments);

}  // namespace planted::cli
