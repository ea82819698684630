#pragma once

#include <functional>
#include <string>
#include <vector>

#include "planted/study/infer.hpp"

namespace planted {

/// A parameter and the values, as typed, that it takes.
struct Axis {
  std::string name;
  std::vector<std::string> values;
};

/// `values` is a list, with commas, of single values and of ranges START:STOP:COUNT.
Axis parse_axis(const Model& model, const std::string& name, const std::string& values);

/// Every method on the same instances, at every point of a grid.
struct SweepPlan {
  std::string model;
  std::vector<Axis> axes;  ///< the last one changes fastest
  std::vector<std::string> methods;
  int repeats = 1;
  Request request;  ///< for every run; its seed is the root of theirs, and its method is ignored
};

/// One instance of a sweep.
struct SweepTask {
  std::size_t point = 0;
  int repeat = 0;
  Parameters parameters;
  /// Draws the instance and runs its methods. It follows from the root seed, the parameters and
  /// the repeat, so a point keeps its instances when the grid grows.
  std::uint64_t seed = 0;
};

/// By point, then repeat. Throws InputError if any point or method is invalid.
std::vector<SweepTask> sweep_tasks(const Registry& registry, const SweepPlan& plan);

/// One method on one instance.
struct SweepRow {
  SweepTask task;
  std::size_t method = 0;  ///< an index into the plan's methods
  Scores scores;
  std::optional<double> energy;
  std::optional<double> log_z;
  bool converged = false;
  double seconds = 0;
  std::string error;  ///< why the run failed, which does not stop the others
};

/// Throws InputError, with the first reason, if every run failed.
void require_some_result(std::span<const SweepRow> rows);

/// Sees each whole inference before it is dropped. It is called from several threads.
using SweepInspector = std::function<void(const SweepRow&, const Instance&, const Inference&)>;

/// Runs the tasks in parallel. Rows go by point, then repeat, then method.
std::vector<SweepRow> sweep(const Registry& registry, const SweepPlan& plan,
                            const SweepInspector& inspect = {});

}  // namespace planted
