// Throws a FAULT_TYPE at FAULT_PLACE, both taken from the environment.

#include <cstdlib>
#include <stdexcept>

#include "planted/plugin/plugin.hpp"

namespace {

using namespace planted;

bool variable_is(const char* name, std::string_view value) {
  const char* found = std::getenv(name);
  return found != nullptr && found == value;
}

void reach(std::string_view place) {
  if (!variable_is("FAULT_PLACE", place)) return;
  if (variable_is("FAULT_TYPE", "number")) throw 42;
  if (variable_is("FAULT_TYPE", "literal")) throw "out of luck";
  throw std::runtime_error("out of\nluck");
}

}  // namespace

PLANTED_PLUGIN(registry) {
  reach("registration");
  const Model cards = registry.model("cards");
  Model model = cards;
  if (!variable_is("FAULT_PLACE", "name")) model.name = "faulty";
  model.generate = [=](const Parameters& p, Rng& rng) {
    reach("generate");
    return cards.generate(p, rng);
  };
  model.posterior = [=](Parameters p, const Observation& data) {
    reach("posterior");
    if (variable_is("FAULT_PLACE", "beta")) p.set("delta", p.real("delta") / 1.3);
    return cards.posterior(p, data);
  };
  registry.add(model);
  registry.add(Method{.name = "guess", .run = [](const Problem& problem, const Options&) {
                        reach("run");
                        return Result{.estimate = Labels(problem.graph.size())};
                      }});
}
