#pragma once

#include <string_view>

namespace planted {

std::string_view version();

}  // namespace planted
