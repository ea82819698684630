// Instances, and the energy of states.

#include "planted/study/instances.hpp"

#include "apps/present/summary.hpp"
#include "apps/python/extension/bindings.hpp"
#include "planted/estimators/spectral/eigensolver.hpp"
#include "planted/graph/energy.hpp"
#include "planted/study/instance_folder.hpp"

namespace planted::python {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

HeldInstance draw(const std::string& model, const Assignments& keywords,
                  const std::optional<std::string>& typed_seed) {
  return run([=, seed = read_seed(typed_seed)](const JobContext& context) {
    return HeldInstance(
        {generate(*context.registry, model, context.parameters(model, keywords), seed)});
  });
}

/// Moves the content out of the networks in `matrices`.
HeldInstance observe_arrays(const std::string& model, const Assignments& keywords,
                            const std::map<std::string, HeldNetwork>& matrices,
                            const std::map<std::string, HeldTuples>& tuples,
                            const std::map<std::string, NodeSource>& values,
                            const std::optional<NodeSource>& truth,
                            const std::string& label_column) {
  return run([=](const JobContext& context) {
    std::vector<fs::path> inputs;
    const auto opener = [&](const NodeSource& source, const std::string& what,
                            const std::string& column) -> OpenValues {
      if (const auto* path = std::get_if<fs::path>(&source)) inputs.push_back(*path);
      return [&source, &context, what, column](const NodeNames& nodes, NodeQuery::Kind kind) {
        return open_values(what, source, nodes, {kind, column}, context.monitor);
      };
    };
    UserData data{.truth = truth ? opener(*truth, "the truth", label_column) : nullptr};
    for (const auto& [name, source] : values) data.values[name] = opener(source, name, "");
    std::string source;
    for (const auto& [name, held] : matrices) {
      data.matrices[name] = {held.name, std::move(*held.network)};
      if (held.is_file) inputs.emplace_back(source = held.name);
    }
    for (const auto& [name, held] : tuples) {
      data.tuples[name] = *held.list;
      if (held.is_file) inputs.emplace_back(source = held.list->name);
    }
    Loaded loaded = observe_data(*context.registry, context.registry->model(model),
                                 context.parameters(model, keywords), std::move(data));
    loaded.instance.source = source;
    loaded.inputs = std::move(inputs);
    return HeldInstance(std::move(loaded));
  });
}

HeldInstance load_saved(const fs::path& name, const std::string& format, const fs::path& evidence,
                        const Assignments& observed) {
  return run([=](const JobContext& context) {
    Request request{.options = {.monitor = context.monitor}};
    return HeldInstance(load(
        *context.registry,
        {.name = name, .format = parse_format(format), .evidence = evidence, .observed = observed},
        request));
  });
}

/// Puts back what a pickle holds, without consulting its model, which may be unknown.
void restore(const HeldInstance& held, const std::string& model,
             const std::vector<Parameters::Item>& parameters, std::optional<std::uint64_t> seed,
             const std::string& source, const Names& notes,
             const std::vector<std::pair<Variable, State>>& evidence) {
  Instance& instance = held.loaded->instance;
  instance.model = model;
  for (const auto& [name, value] : parameters) instance.parameters.set(name, value);
  instance.seed = seed;
  instance.source = source;
  instance.notes = notes;
  for (const auto& [variable, state] : evidence) instance.evidence.push_back({variable, state});
}

nb::dict origin(const HeldInstance& held) {
  const Instance& instance = held.loaded->instance;
  nb::list evidence;
  for (const Pin& pin : instance.evidence) evidence.append(nb::make_tuple(pin.variable, pin.state));
  nb::dict found;
  found["model"] = instance.model;
  found["parameters"] = instance.parameters.items();
  found["seed"] = instance.seed;
  found["source"] = decoded(instance.source);
  found["notes"] = decoded(instance.notes);
  found["evidence"] = evidence;
  return found;
}

void save(const HeldInstance& held, const fs::path& folder) {
  run([=](const JobContext& context) {
    return save_instance(*context.registry, held.loaded->instance, folder, context.monitor);
  });
}

Posed pose_instance(const HeldInstance& held) {
  return run([held](const JobContext& context) {
    return pose(*context.registry, held.loaded->instance,
                {.options = {.monitor = context.monitor}});
  });
}

nb::object spectrum_of(const HeldInstance& held) {
  return adopted(run([held](const JobContext& context) {
    const Request request{.options = {.monitor = context.monitor}};
    const Problem problem = pose(*context.registry, held.loaded->instance, request).problem;
    if (!problem.observed)
      throw InputError("the spectrum needs an observed matrix that is symmetric or rectangular");
    return spectral::full_spectrum(spectral::ScaledMatrix::of(problem.observed), context.monitor);
  }));
}

std::span<const State> checked(const Posed& posed, const Array<State>& state) {
  if (!posed.problem.graph_refusal.empty()) throw InputError("{}", posed.problem.graph_refusal);
  require_state(posed.problem.graph, span_of(state), "the state");
  return span_of(state);
}

void bind_posterior(nb::module_& module) {
  nb::class_<Posed>(module, "Posterior")
      .def("energy",
           [](const Posed& posed, const Array<State>& state) {
             const nb::gil_scoped_release released;
             return energy(posed.problem.graph, checked(posed, state));
           })
      .def(
          "energy_change",
          [](const Posed& posed, const Array<State>& state, Variable i, std::optional<State> next) {
            const FactorGraph& graph = posed.problem.graph;
            return next ? energy_change(graph, checked(posed, state), i, *next)
                        : flip_energy_change(graph, checked(posed, state), i);
          })
      .def("overlap", [](const Posed& posed, const Array<State>& state, const Array<State>& truth) {
        require_state(posed.problem.graph, span_of(state), "the labels");
        return overlap(posed.problem, span_of(state), span_of(truth));
      });
}

}  // namespace

void bind_instances(nb::module_& module) {
  using namespace nb::literals;
  using Held = const HeldInstance&;
  bind_posterior(module);
  nb::class_<HeldInstance>(module, "Instance")
      .def(nb::new_([](const nb::dict& arrays, const SetSizes& sets) {
        Observation data = observation_of(arrays);
        for (const auto& [name, size] : sets) data.sets.push_back({name, size});
        return HeldInstance({.instance = {.observation = std::move(data)}});
      }))
      .def("restore", restore, "model"_a, "parameters"_a, "seed"_a.none(), "source"_a, "notes"_a,
           "evidence"_a)
      .def("origin", origin)
      .def("describe", [](Held held) { return decoded(present::describe(held.loaded->instance)); })
      .def_prop_ro("has_nodes", [](Held held) { return !held.loaded->instance.nodes.empty(); })
      .def_prop_ro("size", [](Held held) { return held.loaded->instance.observation.size(); })
      .def("arrays", [](Held held) { return arrays_of(held.loaded->instance.observation); })
      .def_prop_ro("sets", [](Held held) { return set_sizes(held.loaded->instance.observation); })
      .def("set_notes",
           [](Held held, Names notes) { held.loaded->instance.notes = std::move(notes); })
      .def_prop_rw(
          "truth", [](Held held) { return view(held.loaded->instance.truth, held.loaded); },
          [](Held held, const Array<State>& truth) {
            held.loaded->instance.truth = vector_of(truth);
          })
      .def_prop_rw(
          "nodes", [](Held held) { return decoded(held.loaded->instance.nodes); },
          [](Held held, Names nodes) { held.loaded->instance.nodes = std::move(nodes); })
      .def_prop_rw(
          "state_names",
          [](Held held) {
            nb::list all;
            for (const Names& names : held.loaded->instance.state_names) all.append(decoded(names));
            return all;
          },
          [](Held held, std::vector<Names> names) {
            held.loaded->instance.state_names = std::move(names);
          })
      .def_prop_rw(
          "label_names", [](Held held) { return decoded(held.loaded->label_names); },
          [](Held held, Names names) { held.loaded->label_names = std::move(names); })
      .def("pose", pose_instance)
      .def("spectrum", spectrum_of)
      .def("save", save);
  module.def("generate", draw);
  module.def("observe", observe_arrays);
  module.def("load", load_saved);
}

}  // namespace planted::python
