#include "planted/io/journal.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "planted/core/error.hpp"

namespace planted {

Descriptor::Descriptor(std::filesystem::path path, int flags)
    : path_(std::move(path)), number_(open(path_.c_str(), flags | O_CLOEXEC, 0666)) {
  if (number_ < 0) fail();
}

Descriptor::~Descriptor() { close(number_); }

void Descriptor::fail() const {
  throw InputError("cannot write {}: {}", path_.string(), std::strerror(errno));
}

FileLock::FileLock(const std::filesystem::path& path, std::string_view if_taken)
    : Descriptor(path, O_RDWR | O_CREAT) {
  if (flock(number_, LOCK_EX | LOCK_NB) == 0) return;
  if (errno == EWOULDBLOCK) throw InputError("{}", if_taken);
  fail();
}

Journal::Journal(const std::filesystem::path& path) : Descriptor(path, O_WRONLY | O_APPEND) {}

void Journal::append(std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(number_, text.data(), text.size());
    if (written < 0) fail();
    text.remove_prefix(written);
  }
  if (since_sync_.seconds() < 1) return;
  if (fsync(number_) != 0) fail();
  since_sync_ = {};
}

}  // namespace planted
