#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "apps/cli/command.hpp"
#include "planted/study/forecast.hpp"

namespace planted::cli {
namespace {

std::string_view meaning(Phase phase) {
  switch (phase) {
    case Phase::Impossible:
      return "no method does better than chance";
    case Phase::Metastable:
      return "no method does better than chance, though a planted start keeps the signal";
    case Phase::Hard:
      return "the data hold more signal than message passing finds from a random start";
    default:
      return "message passing from a random start is optimal";
  }
}

std::string describe(const Forecast& forecast) {
  Parameters shown = forecast.parameters;
  shown.erase("n");
  std::string text =
      fmt::format("{} {}, in the limit of large n\n", forecast.model, shown.to_text());
  const auto line = [&](std::string_view name, std::string_view value, std::string_view remark) {
    text += fmt::format("  {:<17}{:<16} {}\n", name, value, remark);
  };
  const auto number = [&](std::string_view name, std::optional<double> value,
                          std::string_view remark) {
    if (value) line(name, fmt::format("{:.4g}", *value), remark);
  };
  const Prediction& prediction = forecast.prediction;
  if (prediction.phase) line("phase", phase_name(*prediction.phase), meaning(*prediction.phase));
  number("signal to noise", forecast.signal_to_noise, "a random start finds the signal above 1");
  number("overlap", prediction.overlap, "message passing from a random start");
  if (prediction.phase == Phase::Hard || prediction.phase == Phase::Metastable) {
    number("planted overlap", prediction.planted_overlap, "message passing from the truth");
    number("optimal overlap", prediction.optimal_overlap, "the exact posterior");
  }
  number("PCA overlap", prediction.pca_overlap, "the top eigenvector");
  number("MMSE", prediction.mmse, "the least mean squared error of any method");

  for (const auto& [name, values] : forecast.thresholds) {
    line("threshold", fmt::format("{} = {:.4g}", name, fmt::join(values, ", ")),
         "a random start stops finding the signal");
  }
  if (const auto& transition = forecast.transition; transition && transition->spinodal) {
    const auto at = [&](double value) {
      return fmt::format("{} = {:.4g}", transition->parameter, value);
    };
    line("information", at(*transition->information), "recovery becomes impossible");
    line("spinodal", at(*transition->spinodal), "a planted start stops keeping the signal");
  }
  return text;
}

Exit run(const Call& call) {
  if (call.words.empty()) throw InputError("theory needs a model; `planted models` lists them");
  const Forecast result = forecast(call.registry, call.words.front(),
                                   parse_assignments(std::span(call.words).subspan(1)));
  call.print(call.json ? json_text(to_json(result)) + "\n" : describe(result));
  return Exit::Done;
}

}  // namespace

Command theory_command() {
  return {.name = "theory",
          .summary = "Predict a model's overlaps and thresholds at large n",
          .words = "MODEL [key=value…]",
          .examples = {"planted theory cards delta=0.5", "planted theory noisy-edges c=4 rho=0.2"},
          .run = run};
}

}  // namespace planted::cli
