#include <nlohmann/json.hpp>

#include "apps/cli/run_flags.hpp"
#include "apps/cli/source.hpp"
#include "apps/present/summary.hpp"
#include "planted/study/json.hpp"

namespace planted::cli {
namespace {

Exit run(const Call& call) {
  Request request = read_request(call);
  request.method = call.flags.text("method");
  request.options.partial_on_stop = true;
  choose_method(call.registry, request.method);  // a typing error should not wait for the data
  const Instance instance = read_source(call, request);
  const Inference inference = infer(call.registry, instance, request);
  if (call.json) {
    const Json json = summary_json(instance, inference);
    call.print(call.flags.flag("summary") ? json_text(json)
                                          : with_arrays(json, instance, inference));
    call.print("\n");
  } else {
    call.print(present::summary(instance, inference));
  }
  if (inference.result.interrupted) return Exit::Interrupted;
  return inference.failed() ? Exit::NotConverged : Exit::Done;
}

}  // namespace

Command infer_command() {
  Command command{
      .name = "infer",
      .summary = "Recover the labels of one instance with one method",
      .words = "SOURCE",
      .flags = {Parameter::text("method", Request().method,
                                "name[:key=value,…]; see `planted methods`"),
                Parameter::flag("summary", false,
                                "with --json, leave out the per-variable arrays")},
      .examples = {"planted infer cards n=1000 delta=0.5 --seed 1",
                   "planted infer noisy-edges n=2000 c=4 rho=0.2 -m metropolis:order=sweep",
                   "planted infer noisy-edges rho=0.15 --data edges.txt --json"},
      .run = run};
  add_source_flags(command);
  add_run_flags(command);
  return command;
}

}  // namespace planted::cli
