// Abseil has two loggers: CHECK and LOG(FATAL), and a raw one that formats on the stack, which StatusOr uses too.

#include "base/text.h"
#include "runtime/fatal/fatal_library.h"

namespace inquest {
namespace {

Death read(DyingThread& dying) {
  if (!dying.find("absl::*raw_log*_internal::*") && !dying.find("absl::*internal_statusor::*"))
    return {mechanisms::assertion, find_fatal_log_line(dying.search)};
  const auto after_prefix = [](std::string_view /*before*/, std::string_view from) {
    return std::string(first_line(from.substr(from.find(": ") + 2)));
  };
  std::string message = dying.search.find("] RAW: ", after_prefix);
  // If Abseil itself was built with exceptions, StatusOr::value throws.
  if (message.empty()) message = dying.search.find_formatted("Bad StatusOr access: %s");
  return {mechanisms::assertion, message.empty() ? find_fatal_log_line(dying.search) : message};
}

}  // namespace

const FatalLibrary fatal_libraries::abseil = {
    "Abseil",
    {"absl::*log_internal::LogMessage*::*", "absl::*raw_log*_internal::*", "absl::*internal_statusor::*"},
    read};

}  // namespace inquest
