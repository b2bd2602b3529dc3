#include "diagnose/rules.h"

namespace inquest {

std::optional<Diagnosis> rules::assertion(const Crash& crash) {
  if (!crash.aborted()) return std::nullopt;
  const auto frame = crash.find_fatal_frame(FatalCause::assertion);
  if (!frame && !is_fatal_message(FatalCause::assertion, crash.abort_message)) return std::nullopt;

  Diagnosis diagnosis{.mechanism = mechanisms::assertion,
                      .summary = fmt::format("An assertion failed in {}.", crash.own_function()),
                      .message = crash.abort_message};
  if (frame) diagnosis.evidence.push_back(fmt::format("The abort came from {}.", crash.frames[*frame].function));
  if (!crash.abort_message.empty())
    diagnosis.evidence.emplace_back("The C library kept the assertion's text in its abort message.");
  return diagnosis;
}

}  // namespace inquest
