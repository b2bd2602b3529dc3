// The stack of a Java exception. One that the main thread does not catch is a crash.
//
//   Exception in thread "main" java.lang.IllegalStateException: the journal is closed
//       at Ledger.post(Ledger.java:12)

#include "logs/crash_draft.h"

namespace inquest::dialects {
namespace {

std::optional<ThreadHeader> parse_header(std::string_view line) {
  if (line.starts_with("Caused by: ") && contains(line, ".")) return ThreadHeader{.name = "cause"};
  Scanner text(line);
  if (!text.skip("Exception in thread \"")) return std::nullopt;
  return ThreadHeader{.name = text.take_while([](char c) { return c != '"'; })};
}

std::optional<CrashPart> parse_headline(std::string_view& /*before*/, std::string_view text, CrashDraft& crash) {
  Scanner rest(text);
  if (!rest.skip("Exception in thread \"main\" ")) return std::nullopt;
  const std::string_view type = rest.rest().substr(0, rest.rest().find(':'));
  crash.has_site = !type.ends_with("OutOfMemoryError");
  crash.set_cause(!crash.has_site                        ? mechanisms::out_of_memory
                  : type.ends_with("StackOverflowError") ? mechanisms::stack_overflow
                                                         : mechanisms::uncaught_exception,
                  rest.rest());
  if (crash.mechanism == mechanisms::uncaught_exception) crash.check = type;
  crash.program = "java";
  crash.may_have_survived = true;
  return CrashPart::cause;
}

}  // namespace

extern const Dialect java_exception = {
    .name = "Java exceptions",
    .family = java_family,
    .is_self_report = true,
    .initials = "aCE",
    .parse_header = parse_header,
    .parse_frame = parse_java_frame,
    .crash_phrases = "Exception in thread ",
    .parse_headline = parse_headline,
};

}  // namespace inquest::dialects
