// Rust's panics and backtraces.
//
//   thread 'main' (30845) panicked at src/main.rs:9:13:
//   the session must exist
//   stack backtrace:
//      5: app::require_session
//                at ./src/main.rs:9:13
//     12:     0x55d1c0a1b2c3 - app::main::h0123456789abcdef

#include "logs/crash_draft.h"
#include "logs/symbol_name.h"

namespace inquest::dialects {
namespace {

std::optional<ThreadHeader> parse_header(std::string_view line) {
  return line == "stack backtrace:" || line == "Stack backtrace:" ? std::optional(ThreadHeader{}) : std::nullopt;
}

std::optional<ParsedFrame> parse_frame(std::string_view line) {
  constexpr std::size_t hash_size = 19;
  Scanner text(line);
  ParsedFrame parsed{.number = text.number(), .needs_open_stack = true};
  if (!parsed.number || !text.skip(":") || !text.skip_spaces()) return std::nullopt;
  parsed.frame.address = text.address();
  if (parsed.frame.address && !text.skip(" - ")) return std::nullopt;
  std::string_view name = text.rest();
  if (name.size() > hash_size && matches_wildcards("::h*", name.substr(name.size() - hash_size)) &&
      parse_hex(name.substr(name.size() - 16)))
    name.remove_suffix(hash_size);
  if (!could_be_symbol_name(name) || is_digit(name.front()) || name.ends_with(':')) return std::nullopt;
  set_function(parsed.frame, name);
  parsed.needs_open_stack =
      *parsed.number != 0 || !(contains(name, "rust_begin_unwind") || name.starts_with("std::backtrace"));
  return parsed;
}

bool extend_frame(std::string_view line, ParsedFrame& last) {
  const auto position = field(line, "at ");
  return position && set_position(last.frame, *position);
}

/// Reads and removes "thread 'NAME' (ID)".
bool cut_thread(std::string_view& before, CrashDraft& crash) {
  const std::size_t start = before.rfind("thread '");
  if (start == std::string_view::npos) return false;
  const std::string_view thread = before.substr(start);
  before = before.substr(0, start);
  crash.thread = number_after(thread, "' (");
  const bool is_main = thread.starts_with("thread 'main'");
  if (is_main) crash.pid = crash.thread;
  crash.may_have_survived = !is_main;
  return true;
}

void set_message(std::string_view message, CrashDraft& crash) {
  crash.set_cause(mechanisms::panic, message);
  crash.check = constant_start(message);
}

std::optional<CrashPart> parse_headline(std::string_view& before, std::string_view text, CrashDraft& crash) {
  if (text.starts_with("memory allocation of ")) {
    crash.set_cause(mechanisms::out_of_memory, text);
    return text.ends_with(" bytes failed") && !is_mid_sentence(before) ? std::optional(CrashPart::cause) : std::nullopt;
  }
  if (!cut_thread(before, crash)) return std::nullopt;
  auto rest = field(text, " panicked at ");
  if (!rest) {
    crash.set_cause(mechanisms::stack_overflow, "");
    crash.may_have_survived = false;
  } else if (rest->starts_with('\'')) {
    // Before 1.73: "panicked at 'MESSAGE', FILE:LINE:COLUMN".
    if (!crash.set_place(cut_last(*rest, "', "))) crash.section = "old message";
    set_message(rest->substr(std::min<std::size_t>(1, rest->size())), crash);
  } else {
    if (!cut_ending(*rest, ":") || !crash.set_place(*rest)) return std::nullopt;
    crash.set_cause(mechanisms::panic, "");
    crash.section = "message";
  }
  return CrashPart::cause;
}

bool read_detail(std::string_view line, CrashDraft& crash) {
  if (crash.section == "message") {
    crash.section.clear();
    set_message(line, crash);
    return true;
  }
  if (crash.section == "old message" && crash.set_place(cut_last(line, "', "))) crash.section.clear();
  // A panic that reaches a function which may not unwind is followed by a second one, in the library.
  const bool aborts = matches_wildcards("* panicked at *library/core/src/panicking.rs*", line) ||
                      line.starts_with("fatal runtime error: ");
  if (aborts) crash.may_have_survived = false;
  return aborts;
}

}  // namespace

extern const Dialect rust = {
    .name = "Rust",
    .is_self_report = true,
    .initials = "sS0",
    .parse_header = parse_header,
    .parse_frame = parse_frame,
    .extend_frame = extend_frame,
    .crash_phrases = " panicked at | has overflowed its stack|memory allocation of ",
    .parse_headline = parse_headline,
    .read_detail = read_detail,
};

}  // namespace inquest::dialects
