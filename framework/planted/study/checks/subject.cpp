#include "planted/study/checks/subject.hpp"

#include <algorithm>
#include <cmath>

#include "planted/plugin/draw.hpp"
#include "planted/study/instances.hpp"

namespace planted::checks {
namespace {

/// Large enough that terms of order 1/n pass, and small enough to draw a hundred instances.
constexpr std::size_t working_size = 512;

Observation random_data(const Model& model, Rng rng) {
  constexpr std::size_t n = 8;
  Observation data{
      draw_sparse(n, 0.4, rng, [&](Variable, Variable) { return rng.coin() ? 1 : -1; })};
  for (std::size_t i = 0; model.takes_fields && i < n; ++i) data.fields.push_back(rng.normal() / 2);
  return data;
}

std::int64_t smallest_value(const Parameter& row) {
  return static_cast<std::int64_t>(std::max(1.0, row.range.low));
}

}  // namespace

Subject::Subject(const Registry& registry, const CheckRequest& request)
    : registry_(&registry), model_(&registry.model(request.model)), request_(request) {
  Instance instance = draw(0);
  if (!model_->generate) return;
  find_size_parameter(instance);
  if (size_parameter_ == nullptr) return;
  const std::string& name = size_parameter_->name;
  const auto& given = request.parameters;
  if (std::any_of(given.begin(), given.end(), [&](const auto& p) { return p.first == name; }))
    return;
  while (instance.observation.size() > working_size) {
    const Subject smaller = with(name, instance.parameters.integer(name) / 2);
    std::optional<Instance> drawn = smaller.try_draw();
    if (!drawn || drawn->observation.size() >= instance.observation.size()) break;
    *this = smaller;
    instance = std::move(*drawn);
  }
}

// It is the first whole number that changes the number of variables, whatever its name.
void Subject::find_size_parameter(const Instance& instance) {
  for (const Parameter& row : model_->parameters) {
    if (row.kind != Parameter::Kind::Integer || !instance.parameters.has(row.name)) continue;
    const std::int64_t value = instance.parameters.integer(row.name);
    for (const std::int64_t other : {value / 2, value - 1, value + 1}) {
      const std::optional<Instance> drawn = with(row.name, other).try_draw();
      if (!drawn) continue;
      if (drawn->observation.size() == instance.observation.size()) break;
      size_parameter_ = &row;
      return;
    }
  }
}

std::optional<Subject> Subject::enumerable(std::string& refused) const {
  std::optional<Subject> largest;
  if (size_parameter_ == nullptr) return largest;
  for (auto value = smallest_value(*size_parameter_); value <= enumerable_bits; ++value) {
    const Subject candidate = with(size_parameter_->name, value);
    const std::optional<Instance> instance = candidate.try_draw();
    if (!instance) {
      refused = fmt::format("{}={}", size_parameter_->name, value);
      continue;
    }
    const FactorGraph graph = posterior(*instance).graph;
    if (static_cast<double>(graph.size()) * std::log2(graph.max_states()) > enumerable_bits) break;
    if (graph.size() > 1) largest = candidate;
  }
  return largest;
}

Instance Subject::draw(std::uint64_t index) const {
  monitor().throw_if_stopped();
  if (model_->generate) return generate(*registry_, model_->name, request_.parameters, seed(index));
  Instance instance{.observation = random_data(*model_, Rng(seed(index), Stream::Instance)),
                    .model = model_->name};
  instance.parameters =
      Parameters::parse(model_->parameters, request_.parameters, "model " + model_->name);
  if (model_->complete) model_->complete(instance.parameters, &instance.observation);
  return instance;
}

Problem Subject::posterior(const Instance& instance) const {
  return planted::posterior(*registry_, instance);
}

Request Subject::run(const std::string& method, std::uint64_t index) const {
  return {.method = method, .options = {.seed = seed(index), .monitor = monitor().silent()}};
}

std::uint64_t Subject::seed(std::uint64_t index) const {
  return Rng(request_.seed, Stream::Repeats).split(index)();
}

Subject Subject::with(const std::string& name, std::int64_t value) const {
  Subject changed = *this;
  Assignments& parameters = changed.request_.parameters;
  std::erase_if(parameters, [&](const auto& given) { return given.first == name; });
  parameters.emplace_back(name, std::to_string(value));
  return changed;
}

// Other parameters may rule out a size, for the generator or for the posterior, as a mean degree
// rules out a tiny graph.
std::optional<Instance> Subject::try_draw() const {
  try {
    Instance instance = draw(0);
    static_cast<void>(posterior(instance));
    return instance;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace planted::checks
