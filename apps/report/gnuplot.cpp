#include "apps/report/gnuplot.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <memory>
#include <system_error>

#include "apps/report/script.hpp"
#include "apps/report/text.hpp"
#include "planted/core/error.hpp"
#include "planted/io/files.hpp"

namespace planted::report {
namespace {

/// A file without a name. Unlike a pipe, it neither fills up nor breaks when gnuplot stops early.
class Spool {
 public:
  explicit Spool(std::string_view content = "") {
    if (!file_ || std::fwrite(content.data(), 1, content.size(), file_.get()) != content.size() ||
        std::fseek(file_.get(), 0, SEEK_SET) != 0) {
      throw std::system_error(errno, std::generic_category(), "cannot write a temporary file");
    }
  }

  [[nodiscard]] int descriptor() const { return fileno(file_.get()); }

  [[nodiscard]] std::string content() const {
    std::string text(lseek(descriptor(), 0, SEEK_END), '\0');
    if (pread(descriptor(), text.data(), text.size(), 0) != std::ssize(text)) {
      throw std::system_error(errno, std::generic_category(), "cannot read a temporary file");
    }
    return text;
  }

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  std::unique_ptr<std::FILE, Close> file_{std::tmpfile()};
};

pid_t start_gnuplot(const Spool& input, const Spool& output, const Spool& errors) {
  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  posix_spawn_file_actions_adddup2(&streams, input.descriptor(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&streams, output.descriptor(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&streams, errors.descriptor(), STDERR_FILENO);
  // In a process group of its own, Ctrl-C reaches only us, and is not mistaken for a failure.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

  std::string program = "gnuplot";
  std::string ignore_user_settings = "--default-settings";
  std::string script = "/dev/stdin";  // unless it is named, gnuplot reads it a byte at a time
  const std::array<char*, 4> words{program.data(), ignore_user_settings.data(), script.data(),
                                   nullptr};
  pid_t child = 0;
  const int failure = posix_spawnp(&child, words[0], &streams, &attributes, words.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&streams);
  if (failure != 0) {
    throw InputError("figures need gnuplot ({}); on Debian or Ubuntu, install gnuplot-nox",
                     std::generic_category().message(failure));
  }
  return child;
}

int wait_for(pid_t child) {
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

bool is_ours(const std::string& stem, const std::filesystem::path& folder) {
  const std::filesystem::path script = folder / (stem + ".gp");
  return std::filesystem::is_regular_file(script) &&
         read_file(script).starts_with(script_signature);
}

}  // namespace

bool has_gnuplot() {
  // That it starts is enough, and loading its libraries would take as long as a small run.
  const Spool nothing;
  try {
    const pid_t child = start_gnuplot(nothing, nothing, nothing);
    kill(child, SIGKILL);
    wait_for(child);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

std::string render_svg(const Figure& figure) {
  return render_script(standalone_script(figure), figure.name);
}

std::string render_script(std::string_view standalone, std::string_view name) {
  const Spool script(standalone);
  const Spool output;
  const Spool errors;
  const int status = wait_for(start_gnuplot(script, output, errors));
  std::string svg = output.content();
  if (status != 0 || svg.find("</svg>") == std::string::npos) {
    std::string message = errors.content();
    message.erase(message.find_last_not_of(" \n") + 1);
    throw std::runtime_error(fmt::format("gnuplot could not draw {}: {}", file_stem(name),
                                         one_line(message.substr(message.rfind('\n') + 1))));
  }
  // A browser would blur the cells of a heat map that is drawn as a bitmap.
  boost::replace_first(svg, "<image ", "<image style='image-rendering: pixelated' ");
  return svg;
}

std::string write_figure(const Figure& figure, const std::filesystem::path& folder, bool draw) {
  require_figure_files(figure.name, folder);
  std::string svg = draw ? render_svg(figure) : "";
  const std::string stem = file_stem(figure.name);
  write_file(folder / (stem + ".gp"), figure_script(figure));
  write_file(folder / (stem + ".csv"), figure_csv(figure));
  if (draw) {
    write_file(folder / (stem + ".svg"), svg);
  } else {
    std::filesystem::remove(folder / (stem + ".svg"));
  }
  return svg;
}

void require_figure_files(std::string_view name, const std::filesystem::path& folder) {
  const std::string stem = file_stem(name);
  if (is_ours(stem, folder)) return;
  for (const char* extension : figure_extensions) {
    const std::filesystem::path path = folder / (stem + extension);
    if (std::filesystem::exists(path)) {
      throw InputError("{} was not written by planted; move it or choose another folder",
                       one_line(path.string()));
    }
  }
}

void remove_figure(std::string_view name, const std::filesystem::path& folder) {
  const std::string stem = file_stem(name);
  if (!is_ours(stem, folder)) return;
  for (const char* extension : figure_extensions)
    std::filesystem::remove(folder / (stem + extension));
}

}  // namespace planted::report
