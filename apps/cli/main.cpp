#include <cstdlib>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "apps/cli/parser.hpp"
#include "apps/cli/terminal.hpp"
#include "apps/report/drawing.hpp"
#include "planted/core/parallel.hpp"
#include "planted/core/text.hpp"
#include "planted/plugin/loader.hpp"

namespace planted::cli {
namespace {

Exit dispatch(const std::vector<std::string>& arguments, Terminal& terminal) {
  const std::vector<Command> commands = all_commands();
  const Parsed parsed = parse(commands, arguments);
  if (parsed.command == nullptr) {
    terminal.print(parsed.help);
    return Exit::Done;
  }
  // The wheel's launcher names its Python and the package's renderer, one on each line.
  if (const char* renderer = std::getenv("PLANTED_RENDERER"))
    report::draw_with(split(renderer, '\n'));
  Registry registry = builtin_registry();
  load_plugins(registry, parsed.lists.at("plugin"));
  const Call call{.registry = registry,
                  .words = parsed.words,
                  .flags = parsed.flags,
                  .lists = parsed.lists,
                  .monitor = terminal.monitor(!parsed.flags.flag("quiet")),
                  .json = parsed.flags.flag("json"),
                  .print = [&](std::string_view text) { terminal.print(text); },
                  .warn =
                      [&](std::string_view line) {
                        if (!line.empty()) terminal.complain(line);
                      }};
  Exit status = Exit::Done;
  with_threads(call.flags.has("threads") ? static_cast<int>(call.flags.integer("threads")) : 0,
               [&] { status = parsed.command->run(call); });
  return call.monitor.stop_requested() ? Exit::Interrupted : status;
}

Exit run(const std::vector<std::string>& arguments) {
  Terminal terminal;
  try {
    return dispatch(arguments, terminal);
  } catch (const Interrupted& stop) {
    terminal.complain(stop.what());
    return Exit::Interrupted;
  } catch (const InputError& error) {
    terminal.complain(error.what());
    return Exit::BadInput;
  } catch (const std::bad_alloc&) {
    terminal.complain("this needs more memory than there is");
    return Exit::BadInput;
  } catch (const std::exception& error) {
    terminal.complain(error.what());
    return Exit::Failed;
  }
}

}  // namespace
}  // namespace planted::cli

int main(int count, char** words) {
#ifdef __GLIBC__
  // Each stage then reuses the memory of the one before, which is far cheaper than fresh pages.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 256 << 20);
#endif
  return static_cast<int>(planted::cli::run({words + 1, words + count}));
}
