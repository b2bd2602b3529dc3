#include "base/text.h"
#include "diagnose/rules.h"

namespace inquest {

std::optional<Diagnosis> rules::assertion(const Crash& crash) {
  if (!crash.aborted()) return std::nullopt;
  const auto frame = crash.runtime_frame(
      {"__assert_fail", "__assert_perror_fail", "std::__glibcxx_assert_fail", "std::__replacement_assert"});
  const bool has_text = contains(crash.abort_message, ": Assertion `") && crash.abort_message.ends_with("' failed.");
  if (!frame && !has_text) return std::nullopt;
  Diagnosis diagnosis{.mechanism = mechanisms::assertion,
                      .summary = fmt::format("An assertion failed in {}.", crash.own_function()),
                      .message = crash.abort_message};
  if (frame) diagnosis.evidence.push_back(fmt::format("The abort came from {}.", crash.frames[*frame].function));
  if (!crash.abort_message.empty())
    diagnosis.evidence.emplace_back("The C library kept the assertion's text in __abort_msg.");
  return diagnosis;
}

}  // namespace inquest
