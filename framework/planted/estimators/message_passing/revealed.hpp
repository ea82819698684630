#pragma once

// A few revealed labels hardly change a planted model's modes. They only say which of the mirror
// images is meant. From a random start, message passing may settle on another, or be torn by them.

#include "planted/plugin/method.hpp"

namespace planted::message_passing {

/// For marginals found without the evidence: at a × states + b, the log chance of the evidence on
/// the variables revealed as b, if state a is given the name b.
std::vector<double> naming_gains(const Marginals& marginals, std::span<const Pin> evidence);

/// Calls `pass`. Unless a start is given or the revealed labels are many, it first solves the
/// problem without them, and starts from the image of that solution which they favour.
Result from_likeliest_image(Result (*pass)(const Problem&, const Run&), const Problem& problem,
                            const Run& run);

}  // namespace planted::message_passing
