#pragma once

#include <string>

#include "apps/report/figure.hpp"

namespace planted::report {

/// The figure on one line, with its scales and colours settled, for the Python package to draw.
/// Pickles hold this text, so keys may be added but not changed.
std::string figure_json(const Figure& figure);

}  // namespace planted::report
