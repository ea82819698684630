#include "planted/study/instance_folder.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "planted/core/version.hpp"
#include "planted/io/matrix_market.hpp"
#include "planted/io/npy.hpp"
#include "planted/io/output_folder.hpp"
#include "planted/io/text_writer.hpp"
#include "planted/study/instances.hpp"
#include "planted/study/json.hpp"
#include "planted/study/label_files.hpp"

namespace planted {
namespace {

namespace fs = std::filesystem;

constexpr const char* manifest_name = "instance.json";
constexpr const char* dense_name = "observation.npy";
constexpr const char* sparse_name = "observation.mtx";
constexpr const char* fields_name = "fields.txt";
constexpr const char* truth_name = "truth.txt";

struct Manifest {
  std::string model;
  Assignments parameters;
  std::optional<std::uint64_t> seed;
};

Json parse_json(const Input& input) {
  const std::string_view text = input.text();
  if (std::count(text.begin(), text.end(), '[') + std::count(text.begin(), text.end(), '{') >
      1000) {
    input.fail({}, "this is too deeply nested to describe an instance");
  }
  try {
    return Json::parse(text);
  } catch (const Json::parse_error& error) {
    input.fail(text.substr(std::min(error.byte - 1, text.size())), "this is not valid JSON");
  } catch (const Json::out_of_range&) {
    input.fail({}, "a number is too large");
  }
}

Manifest read_manifest(const Input& input) {
  const Json json = parse_json(input);
  const auto member = [&](const char* key, bool (Json::*has_type)() const,
                          const char* type) -> const Json& {
    if (!json.contains(key) || !(json[key].*has_type)())
      input.fail({}, "'{}' must be {}", key, type);
    return json[key];
  };
  const auto version =
      member("format_version", &Json::is_number_unsigned, "a whole number").get<std::uint64_t>();
  if (version > instance_format_version) {
    input.fail({}, "format_version {} is newer than this program's {}; upgrade planted to read it",
               version, instance_format_version);
  }
  Manifest manifest{.model =
                        member("model", &Json::is_string, "a model's name").get<std::string>()};
  for (const auto& item : member("parameters", &Json::is_object, "an object").items()) {
    const Json& value = item.value();
    manifest.parameters.emplace_back(
        item.key(), value.is_string() ? value.get<std::string>() : json_text(value));
  }
  if (json.contains("seed") && !json["seed"].is_null()) {
    manifest.seed =
        member("seed", &Json::is_number_unsigned, "a whole number").get<std::uint64_t>();
  }
  return manifest;
}

Matrix read_matrix(const fs::path& folder, const Monitor& monitor) {
  const bool dense = fs::exists(folder / dense_name);
  if (dense == fs::exists(folder / sparse_name)) {
    throw InputError("{} must hold either {} or {}", folder.string(), dense_name, sparse_name);
  }
  const Input input(folder / (dense ? dense_name : sparse_name), monitor);
  return (dense ? read_npy_matrix : read_matrix_market)(input, Storage::AsGiven).matrix;
}

template <class Values, class Show>
void write_lines(const Append& append, const Values& values, Show show) {
  TextWriter out(append);
  for (const auto value : values) out << show(value) << '\n';
  out.finish();
}

}  // namespace

const std::vector<std::string>& instance_file_names() {
  static const std::vector<std::string> names = {manifest_name, dense_name, sparse_name,
                                                 fields_name, truth_name};
  return names;
}

void require_instance_folder(const fs::path& folder) {
  const OutputFolder checked(folder, instance_file_names());
}

std::string save_instance(const Registry& registry, const Instance& instance,
                          const fs::path& folder, const Monitor& monitor) {
  const Observation& data = instance.observation;
  if (!data.matrix || instance.model.empty())
    throw InputError("only a model's matrix can be saved as a folder");
  OutputFolder output(folder, instance_file_names(), monitor);
  output.stage(data.matrix->is_dense() ? dense_name : sparse_name, [&](const Append& append) {
    (data.matrix->is_dense() ? write_npy : write_matrix_market)(*data.matrix, append);
  });
  if (!data.fields.empty()) {
    output.stage(fields_name,
                 [&](const Append& append) { write_lines(append, data.fields, std::identity()); });
  }
  if (!instance.truth.empty()) {
    const std::vector<std::string> labels = state_space(registry, instance).labels;
    output.stage(truth_name, [&](const Append& append) {
      write_lines(append, instance.truth,
                  [&](State state) { return std::string_view(labels.at(state)); });
    });
  }
  const Json manifest = {{"format_version", instance_format_version},
                         {"files", output.files()},
                         {"model", instance.model},
                         {"parameters", to_json(instance.parameters)},
                         {"seed", or_null(instance.seed)},
                         {"version", version()}};
  output.stage(manifest_name, [&](const Append& append) { append(manifest.dump(2) + '\n'); });
  output.commit();
  return json_text(manifest);
}

Instance load_instance(const Registry& registry, const fs::path& folder, const Monitor& monitor) {
  if (!fs::exists(folder / manifest_name)) {
    throw InputError("{} has no {}, so `planted generate` did not write it", folder.string(),
                     manifest_name);
  }
  const Input input(folder / manifest_name);
  const Manifest manifest = read_manifest(input);
  Instance instance{.source = folder.string(), .model = manifest.model, .seed = manifest.seed};
  try {
    const Model& model = registry.model(manifest.model);
    instance.parameters =
        Parameters::parse(model.parameters, manifest.parameters, "model " + model.name);
  } catch (const InputError& error) {
    input.fail({}, "{}", error.what());
  }

  instance.observation.matrix = read_matrix(folder, monitor);
  const NodeNames nodes{instance.observation.size()};
  if (instance.parameters.has("n") &&
      std::cmp_not_equal(instance.parameters.integer("n"), nodes.size)) {
    input.fail({}, "n is {}, but the observation has {}", instance.parameters.integer("n"),
               counted(nodes.size, "row"));
  }
  const auto values = [&](const char* name) {
    return NodeValues(std::make_unique<Input>(folder / name, monitor), nodes, true);
  };
  if (fs::exists(folder / fields_name))
    instance.observation.fields = values(fields_name).numbers(nodes);
  if (fs::exists(folder / truth_name)) {
    instance.truth = LabelReader(registry, instance, nodes).truth(values(truth_name));
  }
  return instance;
}

}  // namespace planted
