#include "apps/report/drawing.hpp"

#include <boost/algorithm/string/replace.hpp>

#include "apps/report/figure_json.hpp"
#include "apps/report/program.hpp"
#include "apps/report/script.hpp"
#include "apps/report/text.hpp"
#include "planted/core/error.hpp"
#include "planted/core/parallel.hpp"
#include "planted/core/text.hpp"
#include "planted/io/files.hpp"

namespace planted::report {
namespace {

std::vector<std::string>& renderer() {
  static std::vector<std::string> command;
  return command;
}

/// The renderer takes half a second to start, so each process draws several figures.
std::vector<std::string> render_by_command(std::span<const Figure> figures) {
  constexpr std::size_t figures_worth_a_start = 4;
  const std::size_t processes = std::min<std::size_t>(
      available_threads(), (figures.size() + figures_worth_a_start - 1) / figures_worth_a_start);
  std::vector<std::string> drawings(figures.size());
  parallel_for(processes, [&](std::size_t first) {
    std::string lines;
    for (std::size_t k = first; k < figures.size(); k += processes)
      lines += figure_json(figures[k]) + '\n';
    const ProgramOutput drawn = run_program(renderer(), lines);
    if (!drawn.succeeded)
      throw std::runtime_error("the figures could not be drawn: " + drawn.complaint);
    const std::vector<std::string> parts = split(drawn.text, '\0');
    for (std::size_t k = first; k < figures.size(); k += processes)
      drawings[k] = parts.at(k / processes);
  });
  return drawings;
}

bool is_ours(const std::string& stem, const std::filesystem::path& folder) {
  const std::filesystem::path script = folder / (stem + ".gp");
  return std::filesystem::is_regular_file(script) &&
         read_file(script).starts_with(script_signature);
}

}  // namespace

void draw_with(std::vector<std::string> command) { renderer() = std::move(command); }

bool can_draw() { return !renderer().empty() || can_start("gnuplot"); }

std::vector<std::string> render_all(std::span<const Figure> figures, const Monitor& monitor) {
  if (!renderer().empty()) return render_by_command(figures);
  std::vector<std::string> drawings(figures.size());
  parallel_for(figures.size(), [&](std::size_t k) {
    monitor.throw_if_stopped();
    drawings[k] = render_script(standalone_script(figures[k]), figures[k].name);
  });
  return drawings;
}

std::string render_script(std::string_view standalone, std::string_view name) {
  // Unless its input is named, gnuplot reads it a byte at a time.
  ProgramOutput drawn = run_program({"gnuplot", "--default-settings", "/dev/stdin"}, standalone);
  if (!drawn.succeeded || drawn.text.find("</svg>") == std::string::npos) {
    throw std::runtime_error(
        fmt::format("gnuplot could not draw {}: {}", file_stem(name), drawn.complaint));
  }
  // A browser would blur the cells of a heat map that is drawn as a bitmap.
  boost::replace_first(drawn.text, "<image ", "<image style='image-rendering: pixelated' ");
  return std::move(drawn.text);
}

void write_figure(const Figure& figure, std::string_view svg, const std::filesystem::path& folder) {
  require_figure_files(figure.name, folder);
  const std::string stem = file_stem(figure.name);
  write_file(folder / (stem + ".gp"), figure_script(figure));
  write_file(folder / (stem + ".csv"), figure_csv(figure));
  if (svg.empty()) {
    std::filesystem::remove(folder / (stem + ".svg"));
  } else {
    write_file(folder / (stem + ".svg"), svg);
  }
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
