#include "planted/study/instances.hpp"

#include "planted/study/request.hpp"

namespace planted {
namespace {

// A plugin's mistake should be named here, not crash a kernel later.
void require_consistent(const Problem& problem, const Instance& instance) {
  const FactorGraph& graph = problem.graph;
  const std::size_t n = instance.observation.size();
  if (graph.size() != n || (problem.observed && problem.observed->size() != n)) {
    throw InputError("model {} made a posterior whose size is not the data's {}", instance.model,
                     n);
  }
  if ((!problem.values.empty() || problem.symmetry != Symmetry::None) &&
      !graph.structure().same_states) {
    throw InputError(
        "model {} needs equally many states on all variables to give them values or "
        "a symmetry",
        instance.model);
  }
  if (!problem.values.empty() && std::ssize(problem.values) != graph.max_states()) {
    throw InputError("model {} gave {} values for {} states", instance.model, problem.values.size(),
                     graph.max_states());
  }
}

}  // namespace

Parameters generating_parameters(const Model& model, const Assignments& given) {
  Parameters parameters = parse_parameters(model.parameters, given, "model " + model.name);
  if (model.complete) model.complete(parameters, nullptr);
  return parameters;
}

Instance generate(const Registry& registry, std::string_view model, const Assignments& parameters,
                  std::uint64_t seed) {
  const Model& found = registry.model(model);
  if (!found.generate)
    throw InputError("model {} draws no instances; give it your data, as with --data FILE", model);
  Parameters checked = generating_parameters(found, parameters);
  Rng rng(seed, Stream::Instance);
  Instance instance = found.generate(checked, rng);
  if (!instance.observation.matrix && !instance.observation.graph) {
    throw InputError("model {} drew an instance without an observation", model);
  }
  instance.model = found.name;
  instance.parameters = std::move(checked);
  instance.seed = seed;
  return instance;
}

Instance observe(const Registry& registry, std::string_view model, const Assignments& parameters,
                 Observation data) {
  const Model& found = registry.model(model);
  if (!data.matrix) throw InputError("model {} needs a matrix or a list of edges", model);
  if (!data.fields.empty() && !found.takes_fields)
    throw InputError("model {} takes no fields", model);
  ParameterTable table = found.parameters;
  for (Parameter& row : table) {
    if (row.role != Parameter::Role::Setting) row.fallback.reset();
  }
  Instance instance{.observation = std::move(data),
                    .model = found.name,
                    .parameters = parse_parameters(table, parameters, "model " + found.name)};
  if (found.complete) found.complete(instance.parameters, &instance.observation);
  return instance;
}

Problem posterior(const Registry& registry, const Instance& instance,
                  const Parameters& parameters) {
  if (instance.model.empty()) {
    if (!instance.observation.graph) throw InputError("a matrix needs a model to be read under");
    return {.graph = *instance.observation.graph};
  }
  const Model& model = registry.model(instance.model);
  Problem problem = model.posterior(parameters, instance.observation);
  require_consistent(problem, instance);
  if (!model.generate && problem.symmetry == Symmetry::None) return problem;
  const bool own = parameters == instance.parameters && !problem.approximate;
  problem.origin = own && instance.seed ? Origin::Drawn : Origin::Planted;
  try {
    if (own && model.theory) problem.theory = model.theory(parameters);
  } catch (const InputError&) {
    if (instance.seed) throw;  // only a user's data may lack the generator's parameters
  }
  return problem;
}

Problem posterior(const Registry& registry, const Instance& instance) {
  return posterior(registry, instance, instance.parameters);
}

}  // namespace planted
