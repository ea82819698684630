#include "planted/io/gzip.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "planted/core/error.hpp"
#include "planted/core/memory.hpp"

namespace planted {
namespace {

/// Fills `content` as far as it goes, and returns the whole size. The rest is only counted, so a
/// stream that is too large is refused without being held.
std::size_t inflate_into(std::string& content, std::string_view packed, const Monitor& monitor) {
  constexpr std::size_t piece = 1 << 20;
  constexpr int gzip_wrapper = 16;
  z_stream stream{};
  if (inflateInit2(&stream, MAX_WBITS + gzip_wrapper) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> closer(&stream, inflateEnd);
  std::vector<char> overflow(piece);
  for (std::size_t size = 0;;) {
    monitor.throw_if_stopped();
    const bool fits = size < content.size();
    const std::size_t room = fits ? std::min(piece, content.size() - size) : piece;
    const std::size_t offered = std::min(piece, packed.size());
    stream.next_in = reinterpret_cast<const Bytef*>(packed.data());
    stream.avail_in = offered;
    stream.next_out = reinterpret_cast<Bytef*>(fits ? &content[size] : overflow.data());
    stream.avail_out = room;
    const int status = inflate(&stream, Z_NO_FLUSH);
    packed.remove_prefix(offered - stream.avail_in);
    size += room - stream.avail_out;
    // What is read from a text takes about as much room again.
    require_memory(2.0 * size, "what this gzip stream expands to");
    if (status == Z_STREAM_END) {
      if (packed.find_first_not_of('\0') == std::string_view::npos) return size;
      inflateReset(&stream);
    } else if (status != Z_OK) {
      throw InputError("the gzip stream is {}", status == Z_BUF_ERROR ? "cut short" : "damaged");
    }
  }
}

}  // namespace

std::string gunzip(std::string_view packed, const Monitor& monitor) {
  // The stream ends with the size of its last member, modulo 2³², unless it is cut short.
  constexpr std::size_t most_trusted_ratio = 20;
  std::size_t claimed = 0;
  for (std::size_t k = 1; k <= std::min<std::size_t>(4, packed.size()); ++k) {
    claimed = (claimed << 8) | static_cast<unsigned char>(packed[packed.size() - k]);
  }
  if (claimed > most_trusted_ratio * packed.size()) claimed = 0;
  require_memory(2.0 * claimed, "what this gzip stream expands to");
  std::string content(claimed, '\0');
  const std::size_t size = inflate_into(content, packed, monitor);
  content.resize(size);
  if (size > claimed) inflate_into(content, packed, monitor);
  return content;
}

std::uint32_t add_to_checksum(std::uint32_t checksum, std::string_view bytes) {
  if (bytes.empty()) return checksum;  // a null pointer would reset it
  return crc32_z(checksum, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

}  // namespace planted
