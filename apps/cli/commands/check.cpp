#include "planted/study/check.hpp"

#include <nlohmann/json.hpp>

#include "apps/cli/command.hpp"
#include "apps/present/model_reports.hpp"

namespace planted::cli {
namespace {

Exit run_check(const Call& call) {
  if (call.words.empty()) throw InputError("name a model to check; `planted models` lists them");
  const CheckReport report =
      check_model(call.registry, {.model = call.words.front(),
                                  .parameters = parse_assignments(std::span(call.words).subspan(1)),
                                  .seed = make_request(call.flags).options.seed,
                                  .monitor = call.monitor});
  call.print(call.json ? json_text(to_json(report)) + "\n" : present::check_text(report));
  return report.passed() ? Exit::Done : Exit::Failed;
}

}  // namespace

Command check_command() {
  const auto setting = [](const char* name) {
    return find_parameter(run_settings(), name, "a run");
  };
  return {
      .name = "check",
      .summary = "Test whether a model's generator, posterior and symmetry agree",
      .words = "MODEL [key=value…]",
      .flags = {setting("seed"), setting("threads")},
      .examples = {"planted check sbm q=3", "planted check lattice --plugin build/liblattice.so"},
      .run = run_check};
}

}  // namespace planted::cli
