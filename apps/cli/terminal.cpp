#include "apps/cli/terminal.hpp"

#include <sys/time.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "apps/cli/command.hpp"
#include "apps/report/text.hpp"

namespace planted::cli {
namespace {

std::atomic<bool> stop_requested = false;

void leave_now(int /*signal*/) { _exit(static_cast<int>(Exit::Interrupted)); }

void set_deadline(int microseconds) {
  const itimerval once{.it_value = {.tv_usec = microseconds}};
  setitimer(ITIMER_REAL, &once, nullptr);
}

// Work that cannot poll, such as a call into LAPACK, is cut short by the timer. Files are written
// whole or not at all, so that loses nothing.
void request_stop(int /*signal*/) {
  if (!stop_requested.exchange(true)) set_deadline(800'000);
}

std::string duration(double seconds) {
  if (seconds < 120) return fmt::format("{:.0f} s", seconds);
  if (seconds < 7200) return fmt::format("{:.0f} min", seconds / 60);
  return seconds < 172'800 ? fmt::format("{:.0f} h", seconds / 3600)
                           : fmt::format("{:.0f} days", seconds / 86'400);
}

}  // namespace

Terminal::Terminal() {
  std::signal(SIGALRM, leave_now);
  std::signal(SIGINT, request_stop);
  std::signal(SIGXFSZ, SIG_IGN);  // so that a limit on file sizes is an error like a full disk
}

Terminal::~Terminal() {
  closing_.set_value();
  ticker_ = {};
  clear_progress();
}

Monitor Terminal::monitor(bool show_progress) {
  Monitor monitor{.stop_requested = [] { return stop_requested.load(); }};
  if (show_progress && isatty(STDERR_FILENO) != 0) {
    monitor.on_progress = [this](std::string_view stage, double done) {
      draw_progress(stage, done);
    };
    if (!ticker_.valid()) ticker_ = std::async(std::launch::async, &Terminal::tick, this);
  }
  return monitor;
}

void Terminal::draw_progress(std::string_view stage, double fraction) {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return;
  const double now = clock_.seconds();
  if (stage != stage_) {
    stage_ = stage;
    stage_began_ = now;
  }
  if (now < next_drawing_ || fraction <= 0) return;
  next_drawing_ = now + 0.1;
  printing_ = false;
  constexpr int width = 24;
  const double left = (now - stage_began_) * (1 - fraction) / fraction;
  std::fputs(fmt::format("\r{} [{:{}}] {:3.0f}%  ETA {}\033[K", stage,
                         std::string(static_cast<int>(std::min(fraction, 1.0) * width), '='), width,
                         100 * fraction, duration(left))
                 .c_str(),
             stderr);
  progress_shown_ = true;
}

// Work that reports nothing, such as a call into a library or a plugin, shows its time instead.
void Terminal::tick() {
  const std::future<void> closed = closing_.get_future();
  while (closed.wait_for(std::chrono::milliseconds(500)) == std::future_status::timeout) {
    const std::scoped_lock lock(mutex_);
    const double now = clock_.seconds();
    if (printing_ || now < next_drawing_ + 1) continue;
    std::fputs(fmt::format("\rworking, for {} so far\033[K", duration(now)).c_str(), stderr);
    progress_shown_ = true;
  }
}

void Terminal::clear_progress() {
  const std::scoped_lock lock(mutex_);
  if (progress_shown_) std::fputs("\r\033[K", stderr);
  progress_shown_ = false;
  printing_ = true;
}

void Terminal::print(std::string_view text) {
  set_deadline(0);  // a result that has begun to print is printed whole
  clear_progress();
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw InputError("cannot write to standard output: {}", std::strerror(errno));
  }
}

void Terminal::complain(std::string_view message) {
  clear_progress();
  std::fputs(fmt::format("planted: {}\n", report::one_line(message)).c_str(), stderr);
}

}  // namespace planted::cli
