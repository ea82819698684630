#include "planted/study/compare.hpp"

#include "apps/cli/command.hpp"
#include "apps/cli/run_flags.hpp"
#include "apps/cli/source.hpp"
#include "apps/present/comparison.hpp"
#include "planted/io/output_folder.hpp"

namespace planted::cli {
namespace {

constexpr const char* json_file = "comparison.json";
constexpr const char* table_file = "comparison.csv";

/// Throws if the folder cannot take the results, or they would replace a file that is not ours.
OutputFolder open_folder(const Call& call) {
  report::require_page_folder(call.flags.text("output"));
  return {call.flags.text("output"), {json_file, table_file}};
}

void write_folder(const Call& call, const Instance& instance, const Comparison& comparison) {
  OutputFolder folder = open_folder(call);
  folder.stage(table_file, [&](const Append& append) { append(comparison_csv(comparison)); });
  folder.stage(json_file, [&](const Append& append) {
    const std::string object = comparison_json(instance, comparison, !call.flags.flag("summary"));
    append(fmt::format(R"({{"files":["{}","{}"],)", json_file, table_file));
    append(std::string_view(object).substr(1));
    append("\n");
  });
  folder.commit();

  report::Page page = present::comparison_page(instance, comparison);
  page.code({repeat_line(call, "compare", comparison.seed)}, "To repeat it");
  const std::string path = page.write(call.flags.text("output"), call.monitor).string();
  if (!call.json) call.print(fmt::format("Wrote {}\n", report::one_line(path)));
}

Exit run_compare(const Call& call) {
  ComparePlan plan{.methods = call.lists.at("method"),
                   .request = read_request(call),
                   .histories = call.flags.has("output")};
  plan.request.options.partial_on_stop = true;
  // Mistakes should not wait for the data.
  for (const std::string& method : plan.methods) choose_method(call.registry, method);
  if (call.flags.has("output")) open_folder(call);

  const Instance instance = load_source(call, plan.request).instance;
  const Comparison comparison = compare(call.registry, instance, plan);
  call.print(call.json ? comparison_json(instance, comparison, !call.flags.flag("summary")) + '\n'
                       : present::comparison_text(instance, comparison));
  if (comparison.interrupted) return Exit::Interrupted;
  if (call.flags.has("output")) write_folder(call, instance, comparison);
  return comparison.failed() ? Exit::NotConverged : Exit::Done;
}

}  // namespace

Command compare_command() {
  Command command{
      .name = "compare",
      .summary = "Run several methods on one instance, and rank them",
      .words = "SOURCE",
      .flags = {Parameter::text("output", std::nullopt, "a folder for a page, CSV and JSON"),
                Parameter::flag("summary", false, "leave the per-variable arrays out of the JSON")},
      .repeatable_flags = {Parameter::text("method", std::nullopt,
                                           "name[:key=value,…]; by default, all that apply")},
      .examples = {"planted compare noisy-edges n=2000 c=4 rho=0.2 -o out",
                   "planted compare cards n=500 delta=0.5 -m heat-bath -m tempering -m amp"},
      .run = run_compare};
  add_source_flags(command);
  add_run_flags(command);
  return command;
}

}  // namespace planted::cli
