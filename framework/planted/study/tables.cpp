#include "planted/study/tables.hpp"

#include "planted/io/csv.hpp"
#include "planted/io/text_writer.hpp"
#include "planted/study/labels.hpp"

namespace planted {

std::string node_name(const Instance& instance, std::size_t i) {
  return instance.nodes.empty() ? std::to_string(i) : instance.nodes[i];
}

void write_node_table(const Instance& instance, const Inference& inference,
                      std::span<const std::string> label_names, const Append& append) {
  const Result& result = inference.result;
  const std::vector<std::string> labels = StateSpace(inference.posed.problem).labels;
  TextWriter out(append);
  out << "node,label,confidence" << (label_names.empty() ? "" : ",label_name") << '\n';
  for (std::size_t i = 0; i < result.estimate.size(); ++i) {
    const State state = result.estimate[i];
    out << csv_text(node_name(instance, i)) << ',' << labels[state] << ',';
    if (!result.marginals.empty()) out << result.marginals[i][state];
    if (!label_names.empty())
      out << ',' << (state < label_names.size() ? csv_text(label_names[state]) : "");
    out << '\n';
  }
  out.finish();
}

void write_trace_table(const Instance& instance, const Trace& trace, const Append& append) {
  const auto n = static_cast<double>(instance.observation.size());
  const bool has_overlap = !instance.truth.empty();
  TextWriter out(append);
  out << "chain,step,sweep,energy" << (has_overlap ? ",overlap" : "") << '\n';
  for (std::size_t chain = 0; chain < trace.size(); ++chain) {
    const ChainTrace& records = trace[chain];
    for (std::size_t k = 0; k < records.updates.size(); ++k) {
      out << chain << ',' << records.updates[k] << ',' << csv_number(records.updates[k] / n) << ','
          << csv_number(records.energy[k]);
      if (has_overlap) out << ',' << csv_number(records.overlap[k]);
      out << '\n';
    }
  }
  out.finish();
}

}  // namespace planted
