#include "planted/estimators/exact/solve.hpp"
#include "planted/plugin/plugin.hpp"

namespace planted::exact {
namespace {

std::string complaint(const TooLarge& size) {
  return fmt::format("exact inference would need {}; use auto, bp or heat-bath", size.needs);
}

std::variant<Plan, TooLarge> plan_for(const Problem& problem, const Options& options) {
  return make_plan(problem, options, options.effort * options.method.real("max-entries"));
}

Refusal refusal(const Problem& problem, const Options& options) {
  const auto plan = plan_for(problem, options);
  if (const auto* size = std::get_if<TooLarge>(&plan)) return complaint(*size);
  return std::nullopt;
}

Result run(const Problem& problem, const Options& options) {
  const auto planned = plan_for(problem, options);
  if (const auto* size = std::get_if<TooLarge>(&planned)) throw InputError("{}", complaint(*size));
  return solve(problem, options, std::get<Plan>(planned));
}

Method exact() {
  return {.name = "exact",
          .summary = "marginals, log Z and samples without error, on small or narrow graphs",
          .kind = Method::Kind::Exact,
          .options = {Parameter::real("max-entries", 1e11, {1, 1e13},
                                      "refuse beyond this many table entries in all")},
          .refusal = refusal,
          .run = run};
}

}  // namespace
}  // namespace planted::exact

PLANTED_PLUGIN(registry) { registry.add(planted::exact::exact()); }
