#include <fmt/format.h>

#include "planted/graph/energy.hpp"
#include "planted/study/infer.hpp"
#include "planted/study/instances.hpp"

int main() {
  using namespace planted;
  const Registry registry = builtin_registry();
  const Instance game = generate(registry, "cards", {{"n", "128"}, {"delta", "0.5"}}, 1);

  // The energy difference of one flip, which is minus the log posterior ratio.
  const Problem problem = posterior(registry, game);
  fmt::print("flipping card 0 costs {}\n", flip_energy_change(problem.graph, game.truth, 0));

  // One Metropolis chain, with every visited state kept.
  const Request request{.method = "metropolis",
                        .options = {.seed = 1, .chains = 1, .steps = 7000, .burn_in_steps = 3000},
                        .trace = TraceRequest{.states = true}};
  const Inference found = infer(registry, game, request);
  fmt::print("{} states, overlap {}\n", found.trace[0].updates.size(), *found.scores.overlap);
}
