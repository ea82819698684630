#include "planted/study/instance_folder.hpp"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <utility>

#include "planted/core/version.hpp"
#include "planted/io/gzip.hpp"
#include "planted/io/matrix_market.hpp"
#include "planted/io/npy.hpp"
#include "planted/io/output_folder.hpp"
#include "planted/io/text_writer.hpp"
#include "planted/study/instances.hpp"
#include "planted/study/json.hpp"
#include "planted/study/label_reader.hpp"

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
  /// Of each other file, by its name. Format 1 has none.
  std::optional<std::map<std::string, std::uint64_t>> checksums;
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
  if (version >= 2) {
    manifest.checksums.emplace();
    for (const auto& item : member("checksums", &Json::is_object, "an object").items()) {
      if (!item.value().is_number_unsigned()) input.fail({}, "a checksum must be a whole number");
      (*manifest.checksums)[item.key()] = item.value().get<std::uint64_t>();
    }
  }
  return manifest;
}

/// Null if the folder lacks the file. Throws InputError if it is not the one that was saved.
std::unique_ptr<const Input> open_member(const fs::path& folder, const std::string& name,
                                         const Manifest& manifest, const Monitor& monitor) {
  const bool listed = manifest.checksums && manifest.checksums->contains(name);
  if (!fs::exists(folder / name)) {
    // A teacher may hand out an instance without its truth.
    if (!listed || name == truth_name) return nullptr;
    throw InputError("{} is missing, so the folder was not written whole; generate it again",
                     (folder / name).string());
  }
  auto input = std::make_unique<const Input>(folder / name, monitor);
  if (!manifest.checksums) return input;
  std::uint32_t checksum = 0;
  if (name == dense_name) checksum = add_to_checksum(0, input->bytes());
  // Text keeps its checksum through Windows' line ends.
  for (std::string_view text = name == dense_name ? "" : input->text(); !text.empty();) {
    const std::size_t end = std::min(text.find('\r'), text.size());
    checksum = add_to_checksum(checksum, text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  if (!listed || manifest.checksums->at(name) != checksum) {
    input->fail({},
                "this file does not belong with {}; generate the folder again, or read your own "
                "files with --data and --truth",
                manifest_name);
  }
  return input;
}

Matrix read_matrix(const fs::path& folder, const Manifest& manifest, const Monitor& monitor) {
  const auto dense = open_member(folder, dense_name, manifest, monitor);
  const auto sparse = open_member(folder, sparse_name, manifest, monitor);
  if (!dense == !sparse) {
    throw InputError("{} must hold either {} or {}; generate it again", folder.string(), dense_name,
                     sparse_name);
  }
  const ReadOptions as_given{{}, DataUse::Weights, Storage::AsGiven};
  return (dense ? read_npy_matrix(*dense, as_given) : read_matrix_market(*sparse, as_given)).matrix;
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
  Json checksums;
  const auto stage = [&](const char* name, const std::function<void(const Append&)>& write) {
    std::uint32_t checksum = 0;
    output.stage(name, [&](const Append& append) {
      write([&](std::string_view piece) {
        checksum = add_to_checksum(checksum, piece);
        append(piece);
      });
    });
    checksums[name] = checksum;
  };
  // The observation is the first to go and the last to come, so a folder that has one is whole.
  stage(data.matrix->is_dense() ? dense_name : sparse_name, [&](const Append& append) {
    (data.matrix->is_dense() ? write_npy : write_matrix_market)(*data.matrix, append);
  });
  if (!data.fields.empty()) {
    stage(fields_name,
          [&](const Append& append) { write_lines(append, data.fields, std::identity()); });
  }
  if (!instance.truth.empty()) {
    const std::vector<std::string> labels = state_space(registry, instance).labels;
    stage(truth_name, [&](const Append& append) {
      write_lines(append, instance.truth,
                  [&](State state) { return std::string_view(labels.at(state)); });
    });
  }
  const Json manifest = {{"format_version", instance_format_version},
                         {"files", output.files()},
                         {"checksums", checksums},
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

  instance.observation.matrix = read_matrix(folder, manifest, monitor);
  const NodeNames nodes{instance.observation.size()};
  if (instance.parameters.has("n") &&
      std::cmp_not_equal(instance.parameters.integer("n"), nodes.size)) {
    input.fail({}, "n is {}, but the observation has {}", instance.parameters.integer("n"),
               counted(nodes.size, "row"));
  }
  if (auto file = open_member(folder, fields_name, manifest, monitor)) {
    instance.observation.fields = NodeValues(std::move(file), nodes, {}).numbers(nodes);
  }
  if (auto file = open_member(folder, truth_name, manifest, monitor)) {
    instance.truth = LabelReader(state_space(registry, instance), instance, nodes)
                         .truth({std::move(file), nodes, {}});
  }
  return instance;
}

}  // namespace planted
