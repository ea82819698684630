#include "apps/cli/command.hpp"
#include "apps/present/catalog.hpp"

namespace planted::cli {

Command models_command() {
  return {.name = "models",
          .summary = "List the models, or explain one",
          .words = "[NAME]",
          .examples = {"planted models", "planted models noisy-edges"},
          .run = [](const Call& call) {
            if (call.words.size() > 1) throw InputError("name one model at most");
            const std::string name = call.words.empty() ? "" : call.words[0];
            call.print(present::describe_models(call.registry, name, call.json));
            return Exit::Done;
          }};
}

}  // namespace planted::cli
