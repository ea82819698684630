#pragma once

#include "apps/assignments/chains.hpp"
#include "planted/theory/theory.hpp"

namespace planted::assignments {

/// The run that the cards game's second exercise prescribes.
struct CardsProtocol {
  double n = 0;
  double delta = 0;
  double steps = 0;    ///< in all
  double burn_in = 0;  ///< in steps
  std::int64_t repeats = 0;

  [[nodiscard]] Assignments game(double noise) const {
    return {{"n", fmt::format("{:.0f}", n)}, {"delta", to_text(noise)}};
  }

  [[nodiscard]] Assignments settings(int chains = 1) const {
    return {{"chains", std::to_string(chains)},
            {"burn-in-steps", fmt::format("{:.0f}", burn_in)},
            {"steps", fmt::format("{:.0f}", steps - burn_in)}};
  }

  [[nodiscard]] Experiment experiment(double noise, TraceRequest trace) const {
    return {game(noise), {metropolis}, settings(), repeats, trace};
  }
};

inline CardsProtocol read_protocol(Sheet& sheet) {
  return {sheet.real("chain-n"), sheet.real("delta"), sheet.real("steps"),
          sheet.real("burn-in-steps"), sheet.integer("chain-repeats")};
}

inline double limiting_mmse(const Sheet& sheet, const Parameters& parameters) {
  return predict(sheet.model().theory(parameters)).mmse.value();
}

}  // namespace planted::assignments
