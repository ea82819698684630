#pragma once

#include <string_view>

namespace planted {

/// Whether the first line of `text` is a comment or a Markdown fence.
bool is_comment(std::string_view text);

/// What separates the fields of a table, by its first lines: a tab, a semicolon, a comma, or a
/// space, which stands for any run of spaces and tabs.
char find_separator(std::string_view text);

}  // namespace planted
