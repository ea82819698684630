#include "apps/cli/source.hpp"

#include "planted/study/instances.hpp"

namespace planted::cli {

void add_source_flags(Command& /*command*/) {}

Instance read_source(const Call& call, Request& request) {
  if (call.words.empty()) throw InputError("name a model; `planted models` lists them");
  return generate(call.registry, call.words[0], parse_assignments(std::span(call.words).subspan(1)),
                  request.options.seed);
}

}  // namespace planted::cli
