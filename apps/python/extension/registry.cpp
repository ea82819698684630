// The module's entry point, and the one registry of a Python process.

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "apps/present/catalog.hpp"
#include "apps/python/extension/bindings.hpp"
#include "apps/report/text.hpp"
#include "planted/core/version.hpp"
#include "planted/plugin/loader.hpp"

namespace planted::python {
namespace {

/// A model written in Python. The package keeps its functions, under its name.
struct Script {
  Model model;
  bool generates = false;
  std::vector<double> values;
  std::optional<Symmetry> symmetry;  ///< by default, that of the graph
};

/// The GIL guards it. Running work keeps the registry that it began with.
struct Known {
  std::shared_ptr<const Registry> compiled = std::make_shared<Registry>(builtin_registry());
  std::map<std::string, Script> scripts;
};

Known& known() {
  static Known all;
  return all;
}

nb::object definition(const std::string& name) {
  return nb::module_::import_("planted._registry").attr("DEFINED")[name.c_str()];
}

Instance draw(Job& job, const std::string& name, const Parameters& parameters, Rng& rng) {
  Instance instance;
  std::string refusal;
  job.on_caller([&] {
    const nb::object drawn = definition(name).attr("draw")(parameters.items(), rng());
    if (nb::try_cast(drawn, refusal)) return;
    instance.observation.matrix = nb::cast<HeldMatrix>(drawn[0]).matrix;
    instance.truth = vector_of(nb::cast<Array<State>>(drawn[1]));
  });
  if (!refusal.empty()) throw InputError("{}", refusal);
  return instance;
}

Problem pose(Job& job, const Script& script, const Parameters& parameters,
             const Observation& data) {
  std::optional<Problem> problem;
  std::string refusal;
  job.on_caller([&] {
    const nb::object posed =
        definition(script.model.name).attr("pose")(parameters.items(), HeldMatrix{data.matrix});
    if (nb::try_cast(posed, refusal)) return;
    problem = Problem{
        .graph = *nb::cast<HeldInstance>(posed[0]).loaded->instance.observation.graph,
        .observed = data.matrix,
        .informative_end = nb::cast<bool>(posed[1]) ? SpectrumEnd::Largest : SpectrumEnd::Smallest,
        .values = script.values,
        .log_normalizer = nb::cast<double>(posed[2])};
  });
  if (!problem) throw InputError("{}", refusal);
  problem->symmetry = script.symmetry.value_or(problem->graph.structure().symmetry);
  return std::move(*problem);
}

Model bound_to(const std::shared_ptr<Job>& job, const Script& script) {
  Model model = script.model;
  if (script.generates) {
    model.generate = [job, name = model.name](const Parameters& parameters, Rng& rng) {
      return draw(*job, name, parameters, rng);
    };
  }
  model.posterior = [job, script](const Parameters& parameters, const Observation& data) {
    return pose(*job, script, parameters, data);
  };
  return model;
}

void define_model(const std::string& name, const std::string& summary, ParameterTable parameters,
                  bool generates, std::vector<double> values, std::optional<Symmetry> symmetry) {
  Script script{{name, summary, std::move(parameters)}, generates, std::move(values), symmetry};
  if (std::ranges::count(script.model.parameters, "n", &Parameter::name) > 0) {
    script.model.complete = [](Parameters& given, const Observation* data) {
      if (data != nullptr && !given.has("n"))
        given.set("n", static_cast<std::int64_t>(data->size()));
    };
  }
  Registry(*known().compiled).add(bound_to(nullptr, script));  // which refuses a bad one
  known().scripts.insert_or_assign(name, std::move(script));
}

Parameter make_parameter(const std::string& name, const std::string& help, Parameter::Kind kind,
                         const std::optional<std::string>& fallback, double low, double high,
                         Parameter::Role role) {
  Parameter row{.name = name, .help = help, .kind = kind, .range = {low, high}, .role = role};
  if (fallback) row.fallback = row.parse(*fallback);
  return row;
}

/// Loads the plugins on PLANTED_PLUGIN_PATH and then `files`, in place of all earlier ones.
void set_plugins(const std::vector<std::string>& files) {
  auto registry = std::make_shared<Registry>(builtin_registry());
  load_plugins(*registry, files);
  Registry with_scripts = *registry;
  for (const auto& [name, script] : known().scripts) with_scripts.add(bound_to(nullptr, script));
  known().compiled = std::move(registry);
}

/// The library's messages name the command's flags, which are keywords here.
std::string with_keywords(std::string message) {
  std::vector<std::string> keywords;
  for (std::string name : {"header", "columns", "values", "label-column", "format", "fields"}) {
    if (message.find("--" + name) == std::string::npos) continue;
    std::ranges::replace(name, '-', '_');
    keywords.push_back(name == "columns" ? "columns= or weight=" : name + "=");
  }
  if (keywords.empty()) return message;
  return fmt::format("{} (in Python, {})", message, fmt::join(keywords, " and "));
}

void translate(const std::exception_ptr& error, void* /*payload*/) {
  try {
    std::rethrow_exception(error);
  } catch (const InputError& bad) {
    PyErr_SetString(PyExc_ValueError, with_keywords(report::one_line(bad.what())).c_str());
  } catch (const Interrupted&) {
    PyErr_SetNone(PyExc_SystemExit);  // only Job::finish_all stops work that is still waited for
  }
}

}  // namespace

std::shared_ptr<const Registry> current_registry(const std::shared_ptr<Job>& job) {
  if (known().scripts.empty()) return known().compiled;
  auto registry = std::make_shared<Registry>(*known().compiled);
  for (const auto& [name, script] : known().scripts) registry->add(bound_to(job, script));
  return registry;
}

Assignments respelled(Assignments keywords, const ParameterTable& table) {
  for (auto& [name, value] : keywords) {
    if (std::ranges::count(table, name, &Parameter::name) == 0)
      std::ranges::replace(name, '_', '-');
  }
  return keywords;
}

std::uint64_t read_seed(const std::optional<std::string>& seed) {
  if (!seed) return fresh_seed();
  return std::get<std::int64_t>(find_parameter(run_settings(), "seed", "a run").parse(*seed));
}

void bind_registry(nb::module_& module) {
  nb::enum_<Symmetry>(module, "Symmetry")
      .value("none", Symmetry::None)
      .value("flip", Symmetry::Flip)
      .value("cyclic", Symmetry::Cyclic)
      .value("permutation", Symmetry::Permutation);
  nb::enum_<Parameter::Kind>(module, "Kind")
      .value("flag", Parameter::Kind::Flag)
      .value("integer", Parameter::Kind::Integer)
      .value("real", Parameter::Kind::Real)
      .value("text", Parameter::Kind::Text);
  nb::enum_<Parameter::Role>(module, "Role")
      .value("setting", Parameter::Role::Setting)
      .value("generator", Parameter::Role::Generator)
      .value("learnable", Parameter::Role::Learnable);
  nb::class_<Parameter>(module, "Parameter").def(nb::new_(&make_parameter));

  module.def("define_model", define_model);
  module.def("set_plugins", set_plugins);
  module.def("describe_models", [](const std::string& name, bool json) {
    return present::describe_models(*current_registry(nullptr), name, json);
  });
  module.def("describe_methods", [](const std::string& name, bool json) {
    return present::describe_methods(*current_registry(nullptr), name, json);
  });
}

}  // namespace planted::python

NB_MODULE(_core, module) {
  using namespace planted::python;
  // Notebooks and tracebacks hold on to results until the very end, which is no leak.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  module.attr("version") = std::string(planted::version());
  module.def("finish_all", Job::finish_all);
  bind_registry(module);
  bind_arrays(module);
  bind_networks(module);
  bind_labels(module);
  bind_instances(module);
  bind_reports(module);
  bind_studies(module);
}
