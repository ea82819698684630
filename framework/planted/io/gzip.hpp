#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "planted/core/monitor.hpp"

namespace planted {

inline bool is_gzip(std::string_view bytes) { return bytes.starts_with("\x1f\x8b"); }

/// The content of all members of a gzip stream. Throws InputError if the stream is damaged, or
/// expands past the memory limit.
std::string gunzip(std::string_view packed, const Monitor& monitor);

/// Continues a CRC-32, which starts at 0, over more bytes.
std::uint32_t add_to_checksum(std::uint32_t checksum, std::string_view bytes);

}  // namespace planted
