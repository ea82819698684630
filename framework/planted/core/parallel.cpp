#include "planted/core/parallel.hpp"

#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <future>

#include "planted/core/memory.hpp"

namespace planted {

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& task) {
  if (count < 2 || available_threads() == 1) {
    for (std::size_t index = 0; index < count; ++index) task(index);
    return;
  }
#ifdef __SANITIZE_THREAD__
  // The sanitizer cannot see how a prebuilt TBB synchronises, so it gets a plain thread instead.
  const auto every_other = [&](std::size_t first) {
    for (std::size_t index = first; index < count; index += 2) task(index);
  };
  auto odd = std::async(std::launch::async, every_other, 1);
  every_other(0);
  odd.get();
#else
  // Isolated, so that a waiting thread never takes up an outer task, whose time and memory
  // would be charged to this one.
  tbb::this_task_arena::isolate([&] {
    // A context of its own: otherwise an exception in an outer loop would cancel this one
    // silently, and its caller would go on with half its work undone.
    tbb::task_group_context context(tbb::task_group_context::isolated);
    tbb::parallel_for(std::size_t{0}, count, task, tbb::simple_partitioner(), context);
  });
#endif
}

void parallel_ranges(std::size_t count, std::size_t grain,
                     const std::function<void(std::size_t, std::size_t)>& task) {
  parallel_for(ceil_div(count, grain), [&](std::size_t index) {
    task(index * grain, std::min(count, (index + 1) * grain));
  });
}

void with_threads(int threads, const std::function<void()>& work) {
  threads = std::min(threads, tbb::info::default_concurrency());
  if (threads == 0 || threads == available_threads()) {
    work();
  } else {
    tbb::task_arena(threads).execute(work);
  }
}

int available_threads() { return tbb::this_task_arena::max_concurrency(); }

}  // namespace planted
