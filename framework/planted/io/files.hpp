#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace planted {

/// The whole of a file, or of standard input for "-". Throws InputError if it cannot be read.
std::string read_file(const std::filesystem::path& path);

/// Takes the next piece of a file.
using Append = std::function<void(std::string_view)>;

/// Writes a file whole or not at all, creating its folder. Throws InputError, with the system's
/// reason, if that fails. A device or pipe, such as /dev/stdout, is written to and not replaced.
void write_file(const std::filesystem::path& path, const std::function<void(const Append&)>& write);
void write_file(const std::filesystem::path& path, std::string_view content);

/// Throws as write_file would for a path that cannot be written, but creates nothing. Call it
/// before a long run.
void require_writable(const std::filesystem::path& path);

}  // namespace planted
