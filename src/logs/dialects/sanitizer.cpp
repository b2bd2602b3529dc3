// The sanitizers of clang and gcc. Each stack of a report (the access, the free, the allocation) counts as one thread.
//
//   #0 0x562de89141ab in read_slot /src/slots.c:12:5                      AddressSanitizer, LeakSanitizer, UBSan
//   #1 0x562de8914330 in _start (/bin/app+0x2c330) (BuildId: 8fef64e5)    without debug information
//   #2 0x562de8914330  (/bin/app+0x2c330)                                 without symbols
//   #0 bump(void*) /src/a.cpp:7:21 (app+0xe6804)                          ThreadSanitizer

#include <algorithm>
#include <array>

#include "logs/crash_draft.h"
#include "logs/symbol_name.h"

namespace inquest::dialects {
namespace {

constexpr auto npos = std::string_view::npos;

/// Without debug information, the position is only the name of a source or object file.
bool is_position(std::string_view word) {
  constexpr auto extensions = std::to_array<std::string_view>({".c", ".cc", ".cpp", ".cxx", ".C", ".S", ".o", ".rs"});
  if (word.empty() || word.back() == ',' || word.find_first_of("\"()<>") != npos) return false;
  const std::size_t colon = word.rfind(':');
  return contains(word, "/") || (colon != npos && parse_integer(word.substr(colon + 1))) ||
         std::ranges::any_of(extensions, [&](std::string_view extension) { return word.ends_with(extension); });
}

/// Removes the source position from the end of `text`. An absolute path may contain spaces.
std::string_view cut_position(std::string_view& text) {
  const std::size_t space = std::min(text.find(" /"), text.rfind(' '));
  if (space == npos) return {};
  const std::string_view position = text.substr(space + 1);
  if (position != "<null>" && !is_position(position)) return {};
  text = text.substr(0, space);
  return position;
}

std::optional<ThreadHeader> parse_header(std::string_view line) {
  if (!line.ends_with(" here:")) return std::nullopt;
  if (line.starts_with("freed by thread ")) return ThreadHeader{.name = "freed"};
  const bool is_allocation =
      line.starts_with("allocated by thread ") || line.starts_with("previously allocated by thread ");
  return is_allocation ? std::optional(ThreadHeader{.name = "allocated"}) : std::nullopt;
}

bool claims_numbered(const NumberedLine& line) {
  std::string_view text = line.after_address();
  if (line.has_frame_word) return false;
  if (cut_module_offset(text)) return !line.has_address() || text.empty() || text.starts_with("in ");
  if (!line.has_address() || !text.starts_with("in ")) return false;
  // gdb starts a frame in the same way, but prints arguments, and "at" or "from" before the position.
  return find_arguments(text) == npos && !contains(text, " at ") && !contains(text, " from ") &&
         !cut_position(text).empty() && text != "in";
}

std::optional<ParsedFrame> parse_frame(std::string_view line) {
  Scanner start(line);
  ParsedFrame parsed{.frame = {.address = start.address()}};
  Frame& frame = parsed.frame;
  start.skip_spaces();
  if (frame.address) start.skip("in ");
  std::string_view text = start.rest();
  if (const auto module = cut_module_offset(text)) module->apply_to(parsed);
  const std::string_view position = cut_position(text);
  if (position.empty() && !frame.address) return std::nullopt;
  if (position != "<null>" && !set_position(frame, position)) frame.file = position;
  // Some symbolizers add the offset within the function.
  if (std::string_view name = text; parse_hex(cut_last(name, "+0x"))) text = name;
  if (!could_be_symbol_name(text)) return std::nullopt;
  set_function(frame, text);
  return parsed;
}

/// "FILE:LINE:COLUMN: runtime error: text"
std::optional<CrashPart> parse_undefined_behaviour(std::string_view& before, std::string_view text, CrashDraft& crash) {
  const std::string_view position = cut_last_word(before);
  if (std::ranges::count(position, ':') < 2 || !crash.set_place(position)) return std::nullopt;
  crash.set_cause(mechanism_of_sanitizer_report(text), text.substr(2));
  crash.may_have_survived = true;
  return CrashPart::cause;
}

std::optional<CrashPart> parse_headline(std::string_view& before, std::string_view text, CrashDraft& crash) {
  if (text.starts_with(": runtime error: ")) return parse_undefined_behaviour(before, text, crash);
  // "==4101==ERROR: AddressSanitizer: heap-use-after-free on address 0x6020 at pc 0x562d bp 0x7ffc sp 0x7ffc"
  std::string_view report(before.data(), before.size() + text.size());
  while (!before.empty() && is_letter(before.back())) before.remove_suffix(1);
  report.remove_prefix(before.size());
  const bool is_warning = cut_ending(before, "WARNING: ");
  if (!is_warning && !cut_ending(before, "ERROR: ")) return std::nullopt;
  if (is_warning && !report.starts_with("ThreadSanitizer") && !report.starts_with("MemorySanitizer"))
    return std::nullopt;
  if (cut_ending(before, "==")) {
    crash.pid = cut_last_number(before);
    cut_ending(before, "==");
  }
  if (contains(report, "(pid=")) crash.pid = number_after(report, "(pid=");
  crash.set_cause(mechanism_of_sanitizer_report(report),
                  report.substr(0, std::min({report.find(" at pc "), report.find(" (pc "), report.find(" (pid=")})));
  crash.may_have_survived = report.starts_with("ThreadSanitizer") && is_warning;
  crash.has_site = !report.starts_with("LeakSanitizer");
  crash.patience = 60;
  const std::string_view kind = text.substr(text.find(' ') + 1);
  if (kind.starts_with("stack-overflow")) crash.mechanism = mechanisms::stack_overflow;
  const int number = kind.starts_with("stack-overflow") ? signals::segv : core_signal_named(kind);
  if (number == 0) return CrashPart::cause;
  if (crash.mechanism != mechanisms::stack_overflow) crash.mechanism.clear();
  crash.signal =
      SignalInfo{.number = number, .address = number == signals::abort ? std::nullopt : hex_after(kind, " address ")};
  crash.pc = hex_after(kind, "(pc ");
  crash.sp = hex_after(kind, " sp ");
  return CrashPart::signal;
}

bool read_detail(std::string_view line, CrashDraft& crash) {
  if (line.starts_with("READ of size ") || contains(line, "caused by a READ ")) crash.access = "read";
  if (line.starts_with("WRITE of size ") || contains(line, "caused by a WRITE ")) crash.access = "write";
  if (contains(line, "dereference of a high value address") && crash.signal) {
    crash.signal->address.reset();
    crash.is_protection_fault = true;
  }
  if (contains(line, " is located ") && crash.evidence.empty()) crash.evidence.push_back(fmt::format("{}.", line));
  if (!line.starts_with("SUMMARY: ")) return line.ends_with("==ABORTING");
  // Only the map of shadow bytes is left before a handler of SIGABRT may print.
  if (!contains(line, "AddressSanitizer")) crash.patience = 4;
  return true;
}

}  // namespace

extern const Dialect sanitizer = {
    .name = "the sanitizers",
    .is_self_report = true,
    .initials = "afp",
    .parse_header = parse_header,
    .claims_numbered = claims_numbered,
    .parse_frame = parse_frame,
    .crash_phrases = "Sanitizer: |: runtime error: ",
    .parse_headline = parse_headline,
    .read_detail = read_detail,
};

}  // namespace inquest::dialects
