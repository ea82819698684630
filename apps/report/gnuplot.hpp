#pragma once

#include <array>
#include <filesystem>
#include <string>

#include "apps/report/figure.hpp"

namespace planted::report {

/// Of the files that one figure is written to.
inline constexpr std::array figure_extensions{".svg", ".csv", ".gp"};

bool has_gnuplot();

/// The figure as an SVG document. It leaves no file, and may be called from several threads.
std::string render_svg(const Figure& figure);

/// The same from the figure's standalone script, which can be kept and drawn later.
std::string render_script(std::string_view standalone, std::string_view name);

/// Writes NAME.csv and NAME.gp, which draws NAME.svg from it. With `draw`, also writes that SVG,
/// and returns it.
std::string write_figure(const Figure& figure, const std::filesystem::path& folder,
                         bool draw = true);

/// Throws InputError if any of those three files is there and is not from an earlier figure.
void require_figure_files(std::string_view name, const std::filesystem::path& folder);

/// Removes the three files, if they are from an earlier figure.
void remove_figure(std::string_view name, const std::filesystem::path& folder);

}  // namespace planted::report
