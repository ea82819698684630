#include "apps/cli/run_flags.hpp"

#include <cstdlib>

namespace planted::cli {

void add_run_flags(Command& command) {
  command.flags.insert(command.flags.end(), run_settings().begin(), run_settings().end());
  command.flags.push_back(Parameter::text(
      "init", Request().init,
      "start: mixed, random, planted, a METHOD (for half the chains) or a FILE of labels"));
  command.flags.push_back(
      Parameter::text("reveal", {}, "give away a SHARE of the true labels, or those in a FILE"));
  command.repeatable_flags.push_back(
      Parameter::text("assume", {}, "key=value: analyse with another value than the instance's"));
}

bool reveals_file(const Call& call) {
  if (!call.flags.has("reveal")) return false;
  char* end = nullptr;
  static_cast<void>(std::strtod(call.flags.text("reveal").c_str(), &end));
  return *end != '\0';
}

Request read_request(const Call& call) {
  Request request = make_request(call.flags);
  request.options.monitor = call.monitor;
  request.init = call.flags.text("init");
  request.assumed = parse_assignments(call.lists.at("assume"));
  if (call.flags.has("reveal") && !reveals_file(call)) {
    request.reveal_share = std::get<double>(
        Parameter::real("--reveal", {}, {0, 1}, "").parse(call.flags.text("reveal")));
  }
  return request;
}

}  // namespace planted::cli
