#include "planted/study/compare.hpp"

#include "apps/cli/command.hpp"
#include "apps/cli/run_flags.hpp"
#include "apps/cli/source.hpp"
#include "apps/present/comparison.hpp"
#include "planted/io/files.hpp"

namespace planted::cli {
namespace {

constexpr const char* table_file = "comparison.csv";
constexpr const char* json_file = "comparison.json";

Exit run(const Call& call) {
  std::optional<std::filesystem::path> folder;
  if (call.flags.has("output")) {
    folder = call.flags.text("output");
    report::require_page_folder(*folder);
  }
  ComparePlan plan{.methods = call.lists.at("method"),
                   .request = read_request(call),
                   .histories = folder.has_value()};
  for (const std::string& method : plan.methods) choose_method(call.registry, method);
  plan.request.options.partial_on_stop = true;
  const Loaded loaded = load_source(call, plan.request);
  if (folder) {
    for (const char* name : {table_file, json_file}) require_not_input(loaded, *folder / name);
  }
  const Instance& instance = loaded.instance;
  const Comparison comparison = compare(call.registry, instance, plan);

  const bool arrays = !call.flags.flag("summary");
  call.print(call.json ? comparison_json(instance, comparison, arrays) + '\n'
                       : present::comparison_text(instance, comparison));
  if (comparison.interrupted) return Exit::Interrupted;
  if (folder) {
    write_file(*folder / table_file, comparison_csv(comparison));
    write_file(*folder / json_file, comparison_json(instance, comparison, arrays) + '\n');
    report::Page page = present::comparison_page(instance, comparison);
    page.code({repeat_line(call, "compare", comparison.seed)}, "To repeat it");
    const std::string path = page.write(*folder, call.monitor).string();
    if (!call.json) call.print(fmt::format("Wrote {}\n", report::one_line(path)));
  }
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
      .run = run};
  add_source_flags(command);
  add_run_flags(command);
  return command;
}

}  // namespace planted::cli
