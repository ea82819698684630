#pragma once

// How the framework asks for a method, and what it does around each run of one.

#include <optional>

#include "planted/plugin/registry.hpp"

namespace planted {

/// A method that has accepted a problem, with what it planned for it.
struct Job {
  const Method* method = nullptr;
  Run run;
  double cost = 0;
  double bytes = 0;

  /// The method's own result, as it returns it.
  Result operator()(const Problem& problem) const { return method->run(problem, run); }
};

/// Refuses a kind of term that the method has not declared, and then asks the method.
Assessment assess(const Method& method, const Problem& problem, const Run& run);

/// Throws InputError if the method refuses.
Job prepare(const Method& method, const Problem& problem, Run run);

/// The cheapest method with this capability that accepts the problem. Of `options`, it gets those
/// that it has.
std::optional<Job> find_method(Capability capability, const Problem& problem, Run run,
                               const Assignments& options = {});

/// An exact method that needs at most this many table entries, and a moderate share of the memory.
std::optional<Job> find_elimination(const Problem& problem, Run run, double most_entries);

/// Runs the job and checks its result, which then has an estimate, and the problem's symmetry.
Result run_method(const Job& job, const Problem& problem);

}  // namespace planted
