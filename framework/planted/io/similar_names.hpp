#pragma once

#include <optional>
#include <span>
#include <string>

namespace planted {

/// A line on the names that differ only in case, blanks, leading zeros, a final stop, or the
/// Unicode spelling of a letter or a mark, if there are any. `what` they name is plural, such as
/// "nodes".
std::optional<std::string> note_similar_names(std::span<const std::string> names,
                                              std::string_view what);

}  // namespace planted
