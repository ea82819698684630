#include "planted/study/observed.hpp"

#include <algorithm>
#include <utility>

#include "planted/study/data_use.hpp"
#include "planted/study/instances.hpp"
#include "planted/study/label_reader.hpp"

namespace planted {
namespace {

NodeNames node_names(const Network& network) {
  return {network.matrix->size(), network.nodes, network.ids};
}

/// Keeps the isolated nodes that `n=` counts.
void apply_size(const Input& data, const Assignments& parameters, Network& network) {
  for (const auto& [key, text] : parameters) {
    const std::size_t listed = network.matrix->size();
    const std::int64_t n = key == "n" ? parse_whole(text).value_or(0) : 0;
    if (n <= 0) continue;  // the model's table refuses a bad value
    if (std::cmp_less(n, listed) || (network.lists_all_nodes && std::cmp_greater(n, listed))) {
      data.fail({}, "there are {}, but n={}", counted(listed, "node"), n);
    }
    if (std::cmp_equal(n, listed)) {
      network.lists_all_nodes = true;
      continue;
    }
    require_size(data, {}, n, network.matrix->pairs());
    if (const auto misfit = fill_numbering(network, n)) {
      data.fail({}, "n={} needs nodes that are numbered from 0 or 1, but one of the {} is {}", n,
                listed, excerpt(*misfit));
    }
    network.notes.push_back(fmt::format("added {} to number the nodes from {} to {}",
                                        counted(n - listed, "isolated node"), network.nodes.front(),
                                        network.nodes.back()));
  }
}

/// As opposed to typing errors or a row of totals.
bool are_isolated_nodes(const NodeValues& values, std::span<const std::string> strangers,
                        const Network& network) {
  const std::size_t known = values.values().size() - strangers.size();
  if (std::all_of(network.nodes.begin(), network.nodes.end(), is_integer)) {
    // Rows that pandas numbered from 0 must not shift against nodes that are numbered from 1.
    return known >= (values.has_default_index() ? network.nodes.size() : 1) &&
           std::all_of(strangers.begin(), strangers.end(), is_integer);
  }
  const auto is_total = [](const std::string& name) { return lowercase(name) == "total"; };
  return known >= network.nodes.size() &&
         std::none_of(strangers.begin(), strangers.end(), is_total);
}

/// Keeps the isolated nodes that values by node name, or count in the gaps of the numbering.
void apply_values(const NodeValues& values, Network& network) {
  const std::size_t listed = network.nodes.size();
  if (network.lists_all_nodes) return;
  if (const auto length = values.length()) {
    // One value too many is a mistake, not a node: the last id must end the numbering.
    const std::size_t last = network.nodes[0] == "0" ? *length - 1 : *length;
    if (*length > listed && network.nodes.back() == std::to_string(last))
      fill_numbering(network, *length);
  } else if (const auto strangers = values.strangers(node_names(network));
             are_isolated_nodes(values, strangers, network)) {
    add_isolated(network, strangers);
  }
  if (network.nodes.size() > listed) {
    network.notes.push_back(fmt::format("added {} from {}",
                                        counted(network.nodes.size() - listed, "isolated node"),
                                        values.input().name()));
  }
}

}  // namespace

Loaded observe_data(const Registry& registry, const Model& model, const Assignments& parameters,
                    UserData data) {
  Network& network = data.network;
  if (data.fields && !model.takes_fields) throw InputError("model {} takes no fields", model.name);
  require_meaning_kept(data.name, network, model);
  apply_size(Input(data.name, ""), parameters, network);
  std::optional<NodeValues> fields;
  std::optional<NodeValues> truth;
  if (data.fields) {
    apply_values(fields.emplace(data.fields(node_names(network), NodeQuery::Kind::Numbers)),
                 network);
    note_columns(*fields, "fields", network.notes);
  }
  if (data.truth) {
    apply_values(truth.emplace(data.truth(node_names(network), NodeQuery::Kind::AllLabels)),
                 network);
    note_columns(*truth, "truth", network.notes);
  }

  Observation observation{.matrix = network.matrix};
  if (fields) observation.fields = fields->numbers(node_names(network));
  Loaded loaded{observe(registry, model.name, parameters, std::move(observation))};
  Instance& instance = loaded.instance;
  instance.notes = reading_notes(network, model.uses);
  if (truth) {
    LabelReader reader(state_space(registry, instance), instance, node_names(network));
    instance.truth = reader.truth(*truth);
    loaded.label_names = reader.names();
    if (!reader.names().empty()) instance.notes.push_back(reader.note());
  }
  instance.nodes = std::move(network.nodes);
  loaded.ids = std::move(network.ids);
  return loaded;
}

void note_columns(const NodeValues& values, std::string_view what,
                  std::vector<std::string>& notes) {
  if (!values.roles().empty()) notes.push_back(fmt::format("{}: {}", what, values.roles()));
}

}  // namespace planted
