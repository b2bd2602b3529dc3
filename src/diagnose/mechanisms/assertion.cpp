#include "diagnose/rules.h"
#include "diagnose/site/deliberate_death.h"

namespace inquest {

std::optional<Diagnosis> rules::assertion(const Crash& crash) {
  if (!crash.aborted()) return std::nullopt;
  const auto frame = crash.find_fatal_frame(FatalCause::assertion);
  if (!frame && !is_fatal_message(FatalCause::assertion, crash.abort_message)) return std::nullopt;

  Diagnosis diagnosis{.mechanism = mechanisms::assertion, .message = crash.abort_message};
  if (frame) diagnosis.evidence.push_back(fmt::format("The abort came from {}.", crash.frames[*frame].function));
  if (!crash.abort_message.empty())
    diagnosis.evidence.emplace_back("The C library kept the assertion's text in its abort message.");
  // The message ends "Assertion `EXPRESSION' failed."
  constexpr std::string_view before = "Assertion `", after = "' failed.";
  if (const std::size_t start = diagnosis.message.find(before);
      start != std::string::npos && diagnosis.message.ends_with(after))
    diagnosis.check = diagnosis.message.substr(
        start + before.size(), saturating_sub(diagnosis.message.size(), after.size() + start + before.size()));
  const std::string site = blame_deliberate_death(crash, frame ? *frame + 1 : 0, diagnosis);
  diagnosis.summary = describe_death(diagnosis.mechanism, site);
  return diagnosis;
}

}  // namespace inquest
