#pragma once

// What theory and the checks say about a model, as lines of text.

#include <string>

#include "planted/study/check.hpp"
#include "planted/study/forecast.hpp"

namespace planted::present {

std::string forecast_text(const Forecast& forecast);
std::string check_text(const CheckReport& report);

}  // namespace planted::present
