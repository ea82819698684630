#include "planted/core/parallel.hpp"

#include <hwy/cache_control.h>
#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <exception>
#include <future>
#include <thread>
#include <vector>

#include "planted/core/control_group.hpp"
#include "planted/core/memory.hpp"

namespace planted {
namespace {

/// One thread's part of one stage. Each has a cache line to itself.
struct alignas(64) ThreadTasks {
  std::atomic<std::size_t> claimed = 0;
  std::atomic<std::size_t> finished = 0;
};

/// The cores that this process may keep busy. TBB counts those that it may run on, but older
/// releases know nothing of a container's quota.
int usable_cores() {
  static const int cores = static_cast<int>(
      std::min<double>(tbb::info::default_concurrency(), std::ceil(control_group_limits().cores)));
  // The limit is never destroyed, since at exit that would wake the workers that it holds back.
  [[maybe_unused]] static const auto* const limit =
      cores < tbb::info::default_concurrency()
          ? new tbb::global_control(tbb::global_control::max_allowed_parallelism, cores)
          : nullptr;
  return cores;
}

/// Carries the first exception of some work past TBB, which may have been built on another C++
/// runtime than ours.
class FirstError {
 public:
  template <class Work>
  void run(const Work& work) {
    if (failed_.load(std::memory_order_relaxed)) return;
    try {
      work();
    } catch (...) {
      if (!failed_.exchange(true)) error_ = std::current_exception();
    }
  }

  void rethrow() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  std::atomic<bool> failed_ = false;
  std::exception_ptr error_;
};

void wait_for(const std::atomic<std::size_t>& counter, std::size_t value) {
  constexpr int spins_before_yielding = 1000;
  for (int spins = 0; counter.load(std::memory_order_acquire) < value; ++spins) {
    spins < spins_before_yielding ? hwy::Pause() : std::this_thread::yield();
  }
}

}  // namespace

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
  // The loop is isolated, so that a waiting thread never takes up an outer task, whose time and
  // memory would be charged to this one.
  FirstError error;
  const auto guarded = [&](std::size_t index) { error.run([&] { task(index); }); };
  tbb::this_task_arena::isolate(
      [&] { tbb::parallel_for(std::size_t{0}, count, guarded, tbb::simple_partitioner()); });
  error.rethrow();
#endif
}

void parallel_ranges(std::size_t count, std::size_t grain,
                     const std::function<void(std::size_t, std::size_t)>& task) {
  parallel_for(ceil_div(count, grain), [&](std::size_t index) {
    task(index * grain, std::min(count, (index + 1) * grain));
  });
}

// A thread does its own share, then what is unclaimed of the others', and waits only for tasks
// that are already running. So it does not matter when, or whether, other threads arrive.
void parallel_stages(std::span<const std::size_t> counts,
                     const std::function<void(std::size_t, std::size_t)>& task) {
  if (counts.empty()) return;
  const auto threads = std::min<std::size_t>(available_threads(), std::ranges::max(counts));
  if (threads <= 1) {
    for (std::size_t stage = 0; stage < counts.size(); ++stage) {
      for (std::size_t index = 0; index < counts[stage]; ++index) task(stage, index);
    }
    return;
  }
  std::vector<ThreadTasks> shares(counts.size() * threads);
  parallel_for(threads, [&](std::size_t self) noexcept {
    if (shares[shares.size() - threads].claimed > 0) return;  // too late to be of help
    for (std::size_t stage = 0; stage < counts.size(); ++stage) {
      const auto first = [&](std::size_t owner) {
        return ceil_div(owner * counts[stage], threads);
      };
      const auto size = [&](std::size_t owner) { return first(owner + 1) - first(owner); };
      for (std::size_t turn = 0; turn < threads; ++turn) {
        const std::size_t owner = (self + turn) % threads;
        ThreadTasks& share = shares[(stage * threads) + owner];
        for (std::size_t k = 0; (k = share.claimed++) < size(owner); ++share.finished) {
          task(stage, first(owner) + k);
        }
      }
      for (std::size_t owner = 0; owner < threads; ++owner) {
        wait_for(shares[(stage * threads) + owner].finished, size(owner));
      }
    }
  });
}

void with_threads(int threads, const std::function<void()>& work) {
  threads = std::min(threads, usable_cores());
  if (threads == 0 || threads == available_threads()) {
    work();
  } else {
    FirstError error;
    tbb::task_arena(threads).execute([&] { error.run(work); });
    error.rethrow();
  }
}

int available_threads() {
  return std::min(usable_cores(), tbb::this_task_arena::max_concurrency());
}

}  // namespace planted
