#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace planted::report {

struct ProgramOutput {
  bool succeeded = false;
  std::string text;
  std::string complaint;  ///< the last line of its standard error
};

/// Whether the program, which is looked for on PATH, can be started.
bool can_start(const std::string& program);

/// Runs a program to its end, without a shell. It may be called from several threads.
ProgramOutput run_program(std::vector<std::string> words, std::string_view input);

}  // namespace planted::report
