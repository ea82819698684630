#pragma once

#include <filesystem>
#include <string_view>

#include "planted/core/stopwatch.hpp"

namespace planted {

/// An open file that is closed with its owner. Every failure throws InputError.
class Descriptor {
 public:
  Descriptor(std::filesystem::path path, int flags);
  ~Descriptor();
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

 protected:
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  int number_;
};

/// An exclusive lock, which the system releases however the process ends.
class FileLock : Descriptor {
 public:
  /// Creates the file. Throws InputError with `if_taken` when another process holds the lock.
  FileLock(const std::filesystem::path& path, std::string_view if_taken);
};

/// Appends to a file so that a killed process loses at most the piece being written, and a
/// machine that loses power about a second's worth.
class Journal : Descriptor {
 public:
  explicit Journal(const std::filesystem::path& path);

  void append(std::string_view text);

 private:
  Stopwatch since_sync_;
};

}  // namespace planted
