#include "planted/core/version.hpp"

namespace planted {

std::string_view version() { return PLANTED_VERSION; }

}  // namespace planted
