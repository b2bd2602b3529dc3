// lldb.
//
//   * thread #1, name = 'app', tid = 0x1f
//     * frame #0: 0x0000555500001100 app`run(x=1) + 63 at a.c:3:1

#include "logs/crash_draft.h"

namespace inquest::dialects {
namespace {

constexpr auto npos = std::string_view::npos;

std::optional<ThreadHeader> parse_header(std::string_view line) {
  Scanner text(line);
  if (!text.skip("thread #") && !text.skip("* thread #")) return std::nullopt;
  auto id = text.number();
  if (text.skip_past("tid = ")) id = take_thread_id(text);
  const std::string_view name = between(line, "name = '", '\'');
  return ThreadHeader{.id = id, .name = name.substr(0, name.find('\'')), .is_crashing = line.starts_with('*')};
}

std::optional<Marker> parse_marker(std::string_view line) {
  Scanner text(line);
  if (text.skip("(lldb)")) return Marker{Marker::Kind::prompt};
  return text.skip("Process ") && text.number() && text.skip(" ") ? std::optional(Marker{Marker::Kind::new_listing})
                                                                  : std::nullopt;
}

bool claims_numbered(const NumberedLine& line) {
  return line.has_frame_word && line.has_address();
}

std::optional<ParsedFrame> parse_frame(std::string_view line) {
  Scanner start(line);
  Frame frame{.address = start.address()};
  if (!frame.address || (!start.done() && !start.skip_spaces())) return std::nullopt;
  std::string_view text = start.rest();
  const std::size_t tick = text.find('`');
  frame.module = text.substr(0, tick);
  text = tick == npos ? "" : text.substr(tick + 1);
  if (text.ends_with(" [opt]")) cut_last(text, " [opt]");
  cut_location(text, frame);
  if (std::string_view before = text; parse_integer(cut_last(before, " + "))) text = before;
  if (Scanner callee(text); callee.skip_past(" [inlined] ")) {
    text = callee.rest();
    frame.inlined = true;
  }
  // Parameter types are part of the name; arguments ("name=value") are not.
  for (std::size_t at = text.find('('); at != npos; at = text.find('(', at + 1)) {
    Scanner inside(text.substr(at + 1));
    if (!inside.take_while(is_word_char).empty() && inside.skip("=")) text = text.substr(0, at);
  }
  set_function(frame, text);
  return ParsedFrame{std::move(frame)};
}

std::optional<CrashPart> parse_headline(std::string_view& before, std::string_view text, CrashDraft& crash) {
  if (const auto path = field(text, " launched: '")) {
    const auto pid = cut_last_number(before);
    if (!pid || !cut_ending(before, "Process ")) return std::nullopt;
    crash.pid = pid;
    crash.program = path->substr(0, path->find('\''));
    crash.patience = 60;
    return CrashPart::preamble;
  }
  const std::size_t start = before.rfind("* thread #");
  const std::string_view reason = text.substr(text.find('=') + 2);
  const int number = reason.starts_with("EXC_BAD_ACCESS")        ? signals::segv
                     : reason.starts_with("EXC_BAD_INSTRUCTION") ? signals::illegal
                     : reason.starts_with("EXC_ARITHMETIC")
                         ? signals::arithmetic
                         : core_signal_named(field(reason, "signal ").value_or(reason));
  if (start == npos || number == 0 || number == signals::trap) return std::nullopt;
  before = before.substr(0, start);
  const auto address = contains(reason, "address=") ? hex_after(reason, "address=") : hex_after(reason, "address: ");
  crash.signal = SignalInfo{.number = number, .code = signal_code_in(reason), .address = address};
  crash.section = reason;
  crash.patience = 200;
  return CrashPart::signal;
}

/// lldb repeats the stop's line above each backtrace.
bool read_detail(std::string_view line, CrashDraft& crash) {
  if (line.starts_with("(lldb) r") || line.starts_with("(lldb) target create")) crash.section.clear();
  return line.starts_with("* thread #") && !crash.section.empty() && line.ends_with(crash.section);
}

}  // namespace

extern const Dialect lldb = {
    .name = "lldb",
    .family = debugger_family,
    .initials = "Pt(*",
    .parse_header = parse_header,
    .parse_marker = parse_marker,
    .claims_numbered = claims_numbered,
    .parse_frame = parse_frame,
    .parse_lock = parse_lock_argument,
    .crash_phrases = ", stop reason = | launched: '",
    .parse_headline = parse_headline,
    .read_detail = read_detail,
};

}  // namespace inquest::dialects
