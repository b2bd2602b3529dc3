// AddressSanitizer, UndefinedBehaviorSanitizer and their kin, run with abort_on_error=1.

#include <algorithm>

#include "base/text.h"
#include "runtime/fatal/fatal_library.h"
#include "signature/function_name.h"

namespace inquest {
namespace {

/// AddressSanitizer keeps its whole report in memory (error_message_buffer, in asan_report.cpp).
std::string report_headline(DyingThread& dying) {
  return dying.search.find("Sanitizer: ", [](std::string_view before, std::string_view from) {
    const std::size_t error = last_line(before).rfind("ERROR: ");
    const std::string_view line = first_line(from);
    if (error == std::string_view::npos || contains(line, "%")) return std::string();
    return fmt::format("{}{}", last_line(before).substr(error + 7), line.substr(0, line.find(" at pc ")));
  });
}

/// UndefinedBehaviorSanitizer may have released its text, but the name of its handler says what it found.
std::string undefined_behaviour(DyingThread& dying, std::size_t handler) {
  std::string text = dying.search.find("runtime error: ", [](std::string_view /*before*/, std::string_view from) {
    return std::string(contains(first_line(from), "%") || trim(first_line(from)).ends_with(":") ? ""
                                                                                                : first_line(from));
  });
  if (!text.empty()) return text;
  constexpr std::string_view prefix = "__ubsan_handle_";
  text = bare_name(dying.frames[handler].function);
  text.erase(0, text.find(prefix) + prefix.size());
  if (text.ends_with("_abort")) text.resize(text.size() - std::string_view("_abort").size());
  std::ranges::replace(text, '_', ' ');
  return "runtime error: " + text;
}

Death read(DyingThread& dying) {
  const auto handler = dying.find("*__ubsan_handle_*");
  std::string message = handler ? undefined_behaviour(dying, *handler) : report_headline(dying);
  const std::string_view mechanism = message.empty() ? mechanisms::abort : mechanism_of_sanitizer_report(message);
  return {mechanism, std::move(message), "a sanitizer reported an error", !dying.find("__lsan*")};
}

}  // namespace

const FatalLibrary fatal_libraries::sanitizers = {"the sanitizer",
                                                  {"__asan_report_*", "__asan::*", "*__ubsan_handle_*",
                                                   "__sanitizer::Die", "__tsan::*", "__lsan::*", "__msan_warning*"},
                                                  read};

}  // namespace inquest
