#pragma once

#include <functional>
#include <optional>
#include <string>

#include "planted/plugin/options.hpp"
#include "planted/plugin/problem.hpp"
#include "planted/plugin/result.hpp"

namespace planted {

/// Why a method cannot handle a problem, in one line that names a method which can.
using Refusal = std::optional<std::string>;

/// A sampler or estimator.
struct Method {
  enum class Kind : std::uint8_t {
    Sampler,    ///< Markov chains that converge to the posterior
    Exact,      ///< the posterior, without error
    Estimator,  ///< an approximation, or labels alone
    Optimizer,  ///< the most probable state
    Selector    ///< picks another method
  };

  std::string name;
  std::string summary;  ///< one line
  Kind kind = Kind::Estimator;
  ParameterTable options;

  /// Optional, and quick. It is asked before `run`.
  std::function<Refusal(const Problem&, const Options&)> refusal;

  std::function<Result(const Problem&, const Options&)> run;

  [[nodiscard]] Refusal refuses(const Problem& problem, const Options& how) const {
    return refusal ? refusal(problem, how) : std::nullopt;
  }
};

}  // namespace planted
