#include "planted/core/memory.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <new>

#include "planted/core/control_group.hpp"
#include "planted/core/error.hpp"

namespace planted {
double memory_limit() {
  static const double machine =
      std::min(control_group_limits().bytes, static_cast<double>(sysconf(_SC_PHYS_PAGES)) *
                                                 static_cast<double>(sysconf(_SC_PAGESIZE)));
  rlimit address_space{};
  getrlimit(RLIMIT_AS, &address_space);
  return std::min(machine, static_cast<double>(address_space.rlim_cur));
}

void require_memory(double bytes, std::string_view what) {
  constexpr double always_fits = 1e7;
  if (bytes > always_fits && bytes > memory_limit()) {
    throw InputError("{} would need {} of memory, and the limit here is {}", what,
                     format_bytes(bytes), format_bytes(memory_limit()));
  }
}

std::string format_bytes(double bytes) {
  constexpr std::array units{"B", "kB", "MB", "GB", "TB", "PB"};
  std::size_t unit = 0;
  for (; bytes >= 999.5 && unit + 1 < units.size(); ++unit) bytes /= 1000;
  return fmt::format("{:.3g} {}", bytes, units[unit]);
}

void* allocate_buffer(std::size_t bytes) {
  constexpr std::size_t cache_line = 64;
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  const std::size_t alignment = bytes >= huge_page ? huge_page : cache_line;
  const std::size_t size = round_up(std::max<std::size_t>(bytes, 1), alignment);
  void* memory = std::aligned_alloc(alignment, size);
  if (memory == nullptr) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
  if (alignment == huge_page) madvise(memory, size, MADV_HUGEPAGE);
#endif
  return memory;
}

void free_buffer(void* memory) noexcept { std::free(memory); }

}  // namespace planted
