// The traceback of a Python exception.
//
//   Traceback (most recent call last):
//     File "/srv/fit.py", line 90, in <module>
//       run_epoch()
//   ValueError: the batch is empty

#include <algorithm>
#include <array>

#include "logs/crash_draft.h"

namespace inquest::dialects {
namespace {

constexpr std::string_view heading = "Traceback (most recent call last):";

std::optional<ThreadHeader> parse_header(std::string_view line) {
  return line == heading ? std::optional(ThreadHeader{}) : std::nullopt;
}

std::optional<ParsedFrame> parse_frame(std::string_view line) {
  Scanner text(line);
  auto parsed = take_python_position(text);
  if (!parsed || !text.skip(", in ")) return std::nullopt;
  parsed->frame.function = text.rest();
  return parsed;
}

std::optional<CrashPart> parse_headline(std::string_view& before, std::string_view text, CrashDraft& crash) {
  if (text != heading || before.ends_with("Original ")) return std::nullopt;
  crash.needs_stack = true;
  crash.mechanism = mechanisms::uncaught_exception;
  crash.section = "frames";
  return CrashPart::cause;
}

bool read_detail(std::string_view line, CrashDraft& crash) {
  // Of a chain of exceptions, the last one ended the program.
  if (line.starts_with("During handling of the above") || line.starts_with("The above exception was the direct")) {
    crash.section = "chained";
    return true;
  }
  if (line == heading && crash.section == "chained") {
    crash.section = "frames";
    return true;
  }
  Scanner text(line);
  const std::string_view type = text.take_while([](char c) { return is_word_char(c) || c == '.'; });
  const std::string_view name = type.substr(type.rfind('.') + 1);
  if (crash.section != "frames" || name.empty() || !(text.done() || text.skip(": ")) || name.front() < 'A' ||
      name.front() > 'Z' || (crash.is_indented && !name.ends_with("Error") && !name.ends_with("Exception")))
    return false;
  crash.set_cause(
      name == "MemoryError" || name == "OutOfMemoryError" ? mechanisms::out_of_memory : mechanisms::uncaught_exception,
      line);
  crash.check = type;
  crash.section.clear();
  crash.patience = 3;
  return true;
}

/// A traceback starts at the frame that caught its exception, so only one that starts at the top can be uncaught.
/// A script may also catch one there, and log it.
bool finish_crash(CrashDraft& crash) {
  if (crash.stacks.empty() || crash.check.empty() || crash.check == "KeyboardInterrupt" || crash.check == "SystemExit")
    return false;
  const auto last = std::ranges::find_if(crash.stacks.rbegin(), crash.stacks.rend(), [](const DraftStack& stack) {
    return stack.dialect->parse_frame == parse_frame;
  });
  if (last == crash.stacks.rend()) return false;
  last->is_crashing = true;
  last->id.reset();
  const std::string& outermost = last->frames.back().function;
  const std::string previous = to_lower(crash.previous_line);
  const auto says = [&](std::string_view word) { return contains(previous, word); };
  const bool was_logged =
      std::ranges::any_of(std::array{"error", "exception", "fail", "warn", "retry", "ignor"}, says) &&
      !matches_wildcards("*Error: *", crash.previous_line) && !says("stderr");
  crash.may_have_survived = true;
  return (outermost == "<module>" || outermost == "_run_module_as_main") && !was_logged;
}

}  // namespace

extern const Dialect python_traceback = {
    .name = "Python",
    .is_self_report = true,
    .is_outermost_first = true,
    .initials = "TF",
    .parse_header = parse_header,
    .parse_frame = parse_frame,
    .crash_phrases = heading,
    .parse_headline = parse_headline,
    .read_detail = read_detail,
    .finish_crash = finish_crash,
};

}  // namespace inquest::dialects
