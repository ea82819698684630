// Preloaded into a program, this kills it at the KILL_AT_STEP-th file that it renames or removes.
#include <dlfcn.h>

#include <csignal>
#include <cstdlib>

namespace {

bool is_last_step() {
  static const char* const last = std::getenv("KILL_AT_STEP");
  static long left = last != nullptr ? std::strtol(last, nullptr, 10) : 0;
  return --left == 0;
}

template <class... Arguments>
int take_step(const char* function, Arguments... arguments) {
  if (is_last_step()) std::raise(SIGKILL);
  return reinterpret_cast<int (*)(Arguments...)>(dlsym(RTLD_NEXT, function))(arguments...);
}

}  // namespace

extern "C" int rename(const char* from, const char* to) { return take_step("rename", from, to); }
extern "C" int remove(const char* path) { return take_step("remove", path); }
