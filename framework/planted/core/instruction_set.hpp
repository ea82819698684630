#pragma once

#include <string>

namespace planted {

/// The instruction set that vector code runs on, as in "AVX2": the best that the processor has,
/// unless the environment variable PLANTED_ISA names a lower one. Throws InputError if that
/// variable names none that was built.
std::string instruction_set();

}  // namespace planted
