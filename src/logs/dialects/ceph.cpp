// Ceph's daemons. They print each crash up to three times.
//
//   *** Caught signal (Aborted) **
//    in thread 7fc794844700 thread_name:shard_tp
//    1: /lib64/libc.so.6(+0x3c050) [0x7fc7b5dc1390]
//    2: pthread_cond_wait()
//    3: (Depot::finish_move(unsigned int)+0x48) [0x557e796d46a8]

#include "logs/crash_draft.h"

namespace inquest::dialects {
namespace {

std::optional<ThreadHeader> parse_header(std::string_view line) {
  Scanner text(line);
  if (!text.skip("in thread ") || text.hex_digits().size() < 8 || !(text.done() || text.skip(" thread_name:")))
    return std::nullopt;
  return ThreadHeader{.name = text.rest(), .is_crashing = true};
}

std::optional<Marker> parse_marker(std::string_view line) {
  return line.starts_with("ceph version ") ? std::optional(Marker{Marker::Kind::frame_heading}) : std::nullopt;
}

bool ends_stack(std::string_view line) {
  return line.starts_with("NOTE: a copy of the executable");
}

std::optional<ParsedFrame> parse_frame(std::string_view line) {
  Scanner text(line);
  const auto number = text.number();
  if (!number || !text.skip(": ")) return std::nullopt;
  auto parsed = parse_glibc_frame(text.rest());
  if (const std::string_view name = text.rest(); !parsed && name.ends_with("()") && !contains(name, " ")) {
    // The frame has no address. An offset keeps it from being taken for an inlined one.
    parsed = ParsedFrame{.frame = {.function = std::string(name)}, .offset = "?"};
  }
  if (!parsed) return std::nullopt;
  parsed->number = number;
  // "3: " is also srun's prefix.
  parsed->needs_open_stack = !text.skip("(") || !parsed->frame.address;
  return parsed;
}

/// The logger's prefix is "[N> ]TIME THREAD -1 ".
void cut_own_prefix(std::string_view& before) {
  std::string_view rest = before;
  if (cut_last_word(rest) != "-1" || !parse_hex(cut_last_word(rest))) return;
  // Before version 15, the date and the time of day were two words.
  if (!contains(cut_last_word(rest), "T")) cut_last_word(rest);
  before = rest;
  if (cut_last_word(rest).ends_with('>')) before = rest;
}

/// "FILE: 12: FAILED ceph_assert(r == 0)"
bool read_assertion(std::string_view line, CrashDraft& crash) {
  const std::size_t start = std::min(line.find("FAILED "), line.find("ceph_abort_msg("));
  if (start == std::string_view::npos || !line.ends_with(')')) return false;
  crash.set_cause(line[start] == 'F' ? mechanisms::assertion : mechanisms::abort, line.substr(start));
  crash.check = between(line.substr(start), "(", ')');
  std::string_view before = line.substr(0, start);
  if (cut_ending(before, ": ")) crash.place.line = static_cast<int>(cut_last_number(before).value_or(0));
  return true;
}

std::optional<CrashPart> parse_headline(std::string_view& before, std::string_view text, CrashDraft& crash) {
  crash.is_printed_repeatedly = true;
  if (text.starts_with("*** Caught signal (")) {
    cut_own_prefix(before);
    const int number = core_signal_named(text.substr(text.find('(') + 1));
    if (number == 0) return std::nullopt;
    crash.set_signal(number);
    crash.is_printed_by_handler = true;
    return CrashPart::signal;
  }
  if (text.starts_with(": In function '")) {
    crash.thread_pointer = hex_after(text, "' thread ");
    if (!crash.thread_pointer) return std::nullopt;
    crash.place.file = cut_last_word(before);
    crash.place.function = between(text, "'", '\'');
    crash.set_time(text.substr(text.rfind('\'')));
    crash.set_cause(mechanisms::assertion, "");
    cut_own_prefix(before);
    return CrashPart::cause;
  }
  if (!cut_ending(before, ": ") || !cut_last_number(before) || !read_assertion(text, crash)) return std::nullopt;
  cut_last_word(before);
  return CrashPart::cause;
}

bool read_detail(std::string_view line, CrashDraft& crash) {
  if (line.starts_with("in thread ")) crash.thread_pointer = hex_after(line, "in thread ");
  if (Scanner text(line); text.skip("ceph version ")) crash.set_version(text.word());
  return crash.message.empty() && !crash.mechanism.empty() && read_assertion(line, crash);
}

}  // namespace

extern const Dialect ceph = {
    .name = "Ceph",
    .is_self_report = true,
    .initials = "ic0123456789",
    .parse_header = parse_header,
    .parse_marker = parse_marker,
    .ends_stack = ends_stack,
    .parse_frame = parse_frame,
    .crash_phrases = "*** Caught signal (|: In function '|FAILED ceph_assert(|FAILED assert(",
    .parse_headline = parse_headline,
    .read_detail = read_detail,
};

}  // namespace inquest::dialects
