#include "apps/python/extension/job.hpp"

#include <nanobind/nanobind.h>
#include <pthread.h>

#include <chrono>
#include <thread>
#include <utility>
#include <vector>

namespace planted::python {
namespace {

namespace nb = nanobind;
using namespace std::chrono_literals;

constexpr auto signal_interval = 20ms;
constexpr auto patience = 400ms;

/// Threads that are kept, since starting one and joining it to TBB costs more than a tiny run.
class Crew {
 public:
  /// Never destroyed, since its threads wait on it to the end. A forked child has none of them.
  static Crew& get() {
    static Crew* crew = [] {
      pthread_atfork(nullptr, nullptr, [] { crew = new Crew; });
      return new Crew;
    }();
    return *crew;
  }

  /// Calls `done` with any exception, once the work is destroyed and its thread is free again.
  void start(std::function<void()> work, std::function<void(std::exception_ptr)> done) {
    std::unique_lock lock(mutex_);
    if (idle_.empty()) {
      auto hand = std::make_shared<Hand>();
      std::thread([this, hand] { toil(*hand); }).detach();
      idle_.push_back(hand.get());
    }
    Hand& hand = *idle_.back();
    idle_.pop_back();
    hand.work = std::move(work);
    hand.done = std::move(done);
    ++busy;
    lock.unlock();
    hand.wake.notify_one();
  }

  std::atomic<int> busy = 0;  ///< threads at work, and callers that wait for them
  std::atomic<bool> exiting = false;

 private:
  struct Hand {
    std::condition_variable wake;
    std::function<void()> work;
    std::function<void(std::exception_ptr)> done;
  };

  [[noreturn]] void toil(Hand& hand) {
    for (;;) {
      std::unique_lock lock(mutex_);
      hand.wake.wait(lock, [&] { return hand.work != nullptr; });
      const auto done = std::exchange(hand.done, nullptr);
      lock.unlock();
      std::exception_ptr error;
      try {
        std::exchange(hand.work, nullptr)();
      } catch (...) {
        error = std::current_exception();
      }
      lock.lock();
      idle_.push_back(&hand);
      --busy;
      lock.unlock();
      done(error);
    }
  }

  std::mutex mutex_;
  std::vector<Hand*> idle_;
};

}  // namespace

void Job::run(std::function<void()> work, Inputs inputs) {
  Crew& crew = Crew::get();
  crew.start(std::move(work), [job = shared_from_this()](std::exception_ptr error) {
    job->finish(std::move(error));
  });
  ++crew.busy;
  try {
    serve();
  } catch (...) {
    give_up(inputs);
    --crew.busy;
    throw;
  }
  --crew.busy;
  if (error_) std::rethrow_exception(error_);
}

void Job::finish(std::exception_ptr error) {
  {
    const std::scoped_lock lock(mutex_);
    error_ = std::move(error);
    finished_ = true;
  }
  changed_.notify_all();
}

void Job::serve() {
  for (;;) {
    Errand* errand = nullptr;
    {
      const nb::gil_scoped_release released;
      std::unique_lock lock(mutex_);
      changed_.wait_for(lock, signal_interval, [&] { return finished_ || !errands_.empty(); });
      if (finished_) return;
      if (!errands_.empty()) {
        errand = errands_.front();
        errands_.pop_front();
      }
    }
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    if (errand == nullptr) continue;
    errand->task();
    const std::scoped_lock lock(mutex_);
    errand->finished = true;
    changed_.notify_all();
  }
}

void Job::give_up(Inputs inputs) {
  const nb::gil_scoped_release released;
  std::unique_lock lock(mutex_);
  given_up_ = true;
  errands_.clear();
  changed_.notify_all();
  if (inputs == Inputs::Borrowed) changed_.wait(lock, [&] { return finished_; });
  changed_.wait_for(lock, patience, [&] { return finished_; });
}

void Job::on_caller(const std::function<void()>& errand) {
  Errand waiting{errand};
  std::unique_lock lock(mutex_);
  if (!given_up_) errands_.push_back(&waiting);
  changed_.notify_all();
  changed_.wait(lock, [&] { return waiting.finished || given_up_; });
  if (!waiting.finished) throw Interrupted();
}

Monitor Job::monitor() {
  return {.stop_requested = [job = shared_from_this(), &crew = Crew::get()] {
    return job->given_up_ || crew.exiting;
  }};
}

void Job::finish_all() {
  Crew& crew = Crew::get();
  crew.exiting = true;
  while (crew.busy > 0) {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    const nb::gil_scoped_release released;
    std::this_thread::sleep_for(signal_interval);
  }
  crew.exiting = false;
}

}  // namespace planted::python
