#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "apps/assignments/answers.hpp"
#include "apps/assignments/scan.hpp"
#include "planted/study/sweep.hpp"
#include "planted/study/thermalization.hpp"

namespace planted::assignments {

using report::Figure;
using report::fixed;
using report::prose;
using report::Series;
using report::Table;
using report::Text;
using report::with_error;
using Style = Series::Style;

/// Of a figure that stands alone, in pixels.
inline constexpr int lone_width = 640;

/// A count as it is typed on a command line.
inline std::string whole(double count) { return fmt::format("{:.0f}", count); }

/// Methods on `repeats` instances at each point of a grid, in the words of `planted sweep`.
struct Experiment {
  Assignments grid;
  std::vector<std::string> methods;
  Assignments settings;  ///< the run's flags, such as {"chains", "1"}
  std::int64_t repeats = 1;
  std::optional<TraceRequest> trace;
};

/// Adds what an answer needs to one run's readings. It is called from several threads.
using Probe = std::function<void(const Instance&, const Inference&, Readings&)>;

/// What one question works with. Every run goes through it, so that the commands printed under
/// an answer are made from the very words that made its numbers.
class Sheet {
 public:
  Sheet(const Registry& registry, const AnswersRequest& request, Answers& answers, Answer& answer);

  [[nodiscard]] report::Page& page() { return answers_.page; }
  [[nodiscard]] const Registry& registry() const { return registry_; }
  [[nodiscard]] const Model& model() const { return registry_.model(answer_.assignment); }
  [[nodiscard]] const Monitor& monitor() const { return monitor_; }

  /// An option as it was typed, as a number, or as a grid of numbers.
  std::string typed(const std::string& key);
  std::int64_t integer(const std::string& key);
  double real(const std::string& key);
  std::vector<double> grid(const std::string& key);

  /// Draws an instance of the assignment's model from the seed.
  [[nodiscard]] Instance draw(const Assignments& parameters) const;
  /// The same, and lists the command that saves it.
  Instance draw_and_list(const Assignments& parameters);

  Inference run(const Assignments& parameters, const std::string& method,
                const Assignments& settings = {}, std::optional<TraceRequest> trace = {});
  std::vector<Point> scan(const Experiment& experiment, const Probe& probe = {});

  /// One instance's chains from a random and from the planted start, in turn.
  [[nodiscard]] Inference race(const Instance& instance, const Experiment& experiment,
                               std::uint64_t seed) const;
  /// The same on an experiment's instances: for each point, one pair of mean curves per instance.
  [[nodiscard]] std::vector<std::pair<Parameters, StartCurves>> races(
      const Experiment& experiment) const;

  void record(Measurement measurement);
  /// Records a mean over instances, and returns it as "mean ± error".
  Text record(std::string name, std::string method, const Parameters& at, const Moments& moments,
              std::optional<double> theory = {});

  /// Ends the answer with its conclusion and its commands.
  void conclude(const Text& finding, const Text& reasons);

 private:
  [[nodiscard]] Request request_for(const Assignments& settings,
                                    std::optional<TraceRequest> trace) const;
  [[nodiscard]] SweepPlan plan_for(const Experiment& experiment) const;
  void list_command(std::string verb, const Assignments& parameters,
                    const std::vector<std::string>& methods, const Assignments& flags,
                    const std::string& output);
  [[nodiscard]] std::string next_folder() const;

  const Registry& registry_;
  const AnswersRequest& request_;
  Answers& answers_;
  Answer& answer_;
  Monitor monitor_;
  std::set<std::string> options_read_;
};

}  // namespace planted::assignments
