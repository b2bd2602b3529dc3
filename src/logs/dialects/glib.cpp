// GLib's failed assertions and fatal errors.
//
//   ERROR:widgets.c:12:count_widgets: assertion failed: (count > 5)
//   (process:29785): GLib-ERROR **: 10:11:55.376: gmem.c:136: failed to allocate 140737488355328 bytes

#include "logs/crash_draft.h"

namespace inquest::dialects {
namespace {

std::optional<CrashPart> parse_assertion(std::string_view& before, std::string_view text, CrashDraft& crash) {
  std::string_view place = cut_last_word(before);
  const std::string_view line(place.data(), place.size() + text.size());
  const std::size_t level = place.find("ERROR:");
  if (level == std::string_view::npos) return std::nullopt;
  place.remove_prefix(level + 6);
  crash.place.function = cut_last(place, ":");
  if (!crash.set_place(place)) return std::nullopt;
  crash.set_cause(mechanisms::assertion, line);
  const std::string_view expression = text.substr(0, text.find("): ") + (contains(text, "): ") ? 1 : 0));
  crash.check = between(contains(text, "): ") ? expression : text, "(", ')');
  return CrashPart::cause;
}

std::optional<CrashPart> parse_headline(std::string_view& before, std::string_view text, CrashDraft& crash) {
  if (!text.starts_with("ERROR **: ")) return parse_assertion(before, text, crash);
  const std::size_t open = before.rfind('(');
  if (open == std::string_view::npos || !contains(before.substr(open), "): ")) return std::nullopt;
  std::string_view process = between(before.substr(open), "(", ')');
  crash.pid = parse_integer(cut_last(process, ":"));
  if (process != "process") crash.program = process;
  before = before.substr(0, open);
  cut_ending(before, "** ");
  Scanner rest(text.substr(text.find(':') + 2));
  if (Scanner ahead = rest; matches_wildcards("*:*:*.*:", ahead.word())) rest = ahead;
  const bool is_out_of_memory = says_out_of_memory(rest.rest());
  crash.set_cause(is_out_of_memory ? mechanisms::out_of_memory : mechanisms::assertion, rest.rest());
  if (!is_out_of_memory) crash.check = constant_start(crash.message);
  return crash.pid ? std::optional(CrashPart::cause) : std::nullopt;
}

/// The test harness's protocol repeats the message.
bool read_detail(std::string_view line, CrashDraft& crash) {
  return line.starts_with("Bail out! ") || (line.starts_with("not ok ") && contains(line, crash.message));
}

}  // namespace

extern const Dialect glib = {
    .name = "GLib",
    .crash_phrases = "ERROR **: |: assertion failed|: code should not be reached",
    .parse_headline = parse_headline,
    .read_detail = read_detail,
};

}  // namespace inquest::dialects
