#pragma once

#include <string>
#include <string_view>

namespace planted {

/// Text as one CSV field: quoted if need be, and never a formula to a spreadsheet.
std::string csv_text(std::string_view text);

/// A number that reads back exactly; empty for NaN.
std::string csv_number(double value);

}  // namespace planted
