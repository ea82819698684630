#pragma once

#include <string>
#include <vector>

#include "planted/io/node_values.hpp"
#include "planted/study/labels.hpp"

namespace planted {

/// Turns files of labels into states. The first file that it reads fixes what the labels mean.
class LabelReader {
 public:
  /// `instance` must outlive the reader. With a truth in it, labels are already the model's own.
  LabelReader(const Registry& registry, const Instance& instance, const NodeNames& nodes);

  Labels truth(const NodeValues& file);
  std::vector<Pin> revealed(const NodeValues& file);
  Labels start(const NodeValues& file);

  /// The user's label for each state, or nothing if those are the model's own.
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }

  /// Says which label became which state, if there are names.
  [[nodiscard]] std::string note() const;

 private:
  struct Parsed;
  enum class Use : std::uint8_t { Known, Start };

  [[nodiscard]] Parsed parse(const NodeValues& file) const;
  void take_names(const Parsed& parsed);
  Labels states_of(const Parsed& parsed, Use use);
  std::vector<Pin> pins(const Parsed& parsed, Use use);
  Labels complete(const NodeValues& file, Use use);

  const Instance& instance_;
  NodeNames nodes_;
  StateSpace space_;
  bool may_name_;  ///< no labels have a meaning yet
  std::vector<std::string> names_;
};

}  // namespace planted
