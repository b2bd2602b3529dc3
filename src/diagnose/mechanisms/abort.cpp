#include "diagnose/rules.h"

namespace inquest {

std::optional<Diagnosis> rules::abort(const Crash& crash) {
  if (!crash.aborted()) return std::nullopt;
  Diagnosis diagnosis{.mechanism = mechanisms::abort,
                      .summary = fmt::format("{} aborted the process.", crash.own_function()),
                      .evidence = {"The process sent itself SIGABRT."},
                      .message = crash.abort_message};
  if (crash.find_fatal_frame(FatalCause::pure_virtual_call)) {
    diagnosis.evidence.emplace_back(
        "A pure virtual function was called, as on an object that is still being constructed or already being "
        "destroyed.");
  } else if (crash.find_fatal_frame(FatalCause::terminate)) {
    diagnosis.evidence.emplace_back("std::terminate was called, but no exception that caused it was found.");
  } else if (crash.abort_message.empty()) {
    diagnosis.evidence.emplace_back("No message from the C library was found; the program's own log may say why.");
  }
  return diagnosis;
}

}  // namespace inquest
