#include "diagnose/rules.h"
#include "diagnose/site/deliberate_death.h"

namespace inquest {

std::optional<Diagnosis> rules::abort(const Crash& crash) {
  if (!crash.aborted()) return std::nullopt;
  Diagnosis diagnosis{
      .mechanism = mechanisms::abort, .evidence = {"The process sent itself SIGABRT."}, .message = crash.abort_message};
  if (crash.find_fatal_frame(FatalCause::pure_virtual_call)) {
    diagnosis.evidence.emplace_back(
        "A pure virtual function was called, as on an object that is still being constructed or already being "
        "destroyed.");
  } else if (crash.find_fatal_frame(FatalCause::terminate)) {
    diagnosis.evidence.emplace_back("std::terminate was called, but no exception that caused it was found.");
  }
  const std::string site = blame_deliberate_death(crash, 0, diagnosis);
  diagnosis.summary = describe_death(diagnosis.mechanism, site);
  if (diagnosis.message.empty() && diagnosis.evidence.size() == 1)
    diagnosis.evidence.emplace_back("No message was found in the dump; the program's own log may say why.");
  return diagnosis;
}

}  // namespace inquest
