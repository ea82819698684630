#include "apps/cli/command.hpp"
#include "apps/present/catalog.hpp"

namespace planted::cli {

Command methods_command() {
  return {.name = "methods",
          .summary = "List the methods, or explain one",
          .words = "[NAME]",
          .examples = {"planted methods", "planted methods metropolis"},
          .run = [](const Call& call) {
            if (call.words.size() > 1) throw InputError("name one method at most");
            const std::string name = call.words.empty() ? "" : call.words[0];
            call.print(present::describe_methods(call.registry, name, call.json));
            return Exit::Done;
          }};
}

}  // namespace planted::cli
