#pragma once

#include <cstddef>
#include <functional>
#include <span>

namespace planted {

/// Calls task(0) … task(count − 1), each as its own unit of work. May be nested. Callers split
/// work and random streams by index, never by thread, so results ignore the thread count.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& task);

/// Calls task(begin, end) on consecutive ranges of `grain` indices that cover [0, count).
void parallel_ranges(std::size_t count, std::size_t grain,
                     const std::function<void(std::size_t, std::size_t)>& task);

/// Calls task(stage, index) for each index below counts[stage], one stage after another. It is for
/// stages of microseconds that are run again and again: threads spin between them, and an index
/// tends to stay with the thread that has its data in cache. The task may not throw.
void parallel_stages(std::span<const std::size_t> counts,
                     const std::function<void(std::size_t, std::size_t)>& task);

/// Runs `work` with at most `threads` threads; 0 keeps the current limit, at first every core.
void with_threads(int threads, const std::function<void()>& work);

int available_threads();

}  // namespace planted
