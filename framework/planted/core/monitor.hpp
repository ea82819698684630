#pragma once

#include <functional>
#include <string_view>

#include "planted/core/error.hpp"

namespace planted {

/// Progress and interruption, injected so that algorithms know nothing of terminals or signals.
/// Both callbacks are optional, and may be called often and from any thread.
struct Monitor {
  std::function<bool()> stop_requested;
  std::function<void(std::string_view stage, double fraction)> on_progress;

  /// Long loops call this at least every tenth of a second.
  void throw_if_stopped() const {
    if (stop_requested && stop_requested()) throw Interrupted();
  }

  void report(std::string_view stage, double fraction) const {
    if (on_progress) on_progress(stage, fraction);
  }

  /// For inner work, whose caller reports the progress.
  [[nodiscard]] Monitor silent() const { return {.stop_requested = stop_requested}; }
};

}  // namespace planted
