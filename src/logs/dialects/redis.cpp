// The bug report of Redis and Valkey. Its frames are those of backtrace_symbols.
//
//   31017:M 01 Mar 2026 10:00:00.286 # Redis 7.0.15 crashed by signal: 11, si_code: 2
//   31017:M 01 Mar 2026 10:00:00.286 # ==> debug.c:530 '1 == 2' is not true

#include "logs/crash_draft.h"

namespace inquest::dialects {
namespace {

/// Reads and removes "PID:ROLE DAY MONTH YEAR TIME # ".
bool cut_own_prefix(std::string_view& before, CrashDraft& crash) {
  std::string_view rest = before.substr(0, before.rfind(" # "));
  constexpr int max_words = 5;
  for (int i = 0; i < max_words && rest.size() < before.size(); ++i) {
    Scanner word(cut_last_word(rest));
    const auto pid = word.number();
    if (!pid || !word.skip(":") || !is_letter(word.peek()) || word.rest().size() != 1) continue;
    crash.pid = pid;
    before = rest;
    return true;
  }
  return false;
}

std::optional<CrashPart> parse_headline(std::string_view& before, std::string_view text, CrashDraft& crash) {
  const std::string_view line(before.data(), before.size() + text.size());
  const std::string_view said = line.substr(before.rfind(" # ") + 3);
  if (!contains(before, " # ") || !cut_own_prefix(before, crash)) return std::nullopt;
  crash.patience = 1000;
  if (const auto message = field(said, "Guru Meditation: ")) {
    const std::size_t position = message->rfind(" #");
    crash.set_cause(says_out_of_memory(*message) ? mechanisms::out_of_memory : mechanisms::abort,
                    message->substr(0, position));
    crash.set_place(message->substr(position + 2));
    crash.check = crash.mechanism == mechanisms::abort ? constant_start(crash.message) : "";
    return CrashPart::cause;
  }
  if (auto assertion = field(said, "==> ")) {
    crash.set_place(Scanner(*assertion).word());
    crash.set_cause(mechanisms::assertion, *assertion);
    crash.check = between(*assertion, "'", '\'');
    return CrashPart::cause;
  }
  const int number = core_signal_numbered(number_after(text, "crashed by signal: "));
  if (number == 0) return std::nullopt;
  if (Scanner words(said); !words.word().empty() && words.skip_spaces() && is_digit(words.peek()))
    crash.set_version(words.word());
  const auto code = contains(text, "si_code: -6") ? signals::sent_by_tkill : number_after(text, "si_code: ");
  crash.signal = SignalInfo{.number = number, .code = code ? std::optional(static_cast<int>(*code)) : std::nullopt};
  crash.is_printed_by_handler = true;
  return CrashPart::signal;
}

bool read_detail(std::string_view line, CrashDraft& crash) {
  if (crash.signal) {
    if (contains(line, "# Accessing address: ")) crash.signal->address = hex_after(line, "address: ");
    if (contains(line, "# Killed by PID: ")) crash.signal->sender_pid = number_after(line, "PID: ");
    if (contains(line, " the instruction at: ")) crash.pc = hex_after(line, " at: ");
    if (contains(line, "RSP:")) crash.sp = hex_after(line, "RSP:");
  }
  if (const auto path = field(line, "executable:")) crash.program = *path;
  for (const std::string_view key : {"redis_version:", "valkey_version:"}) {
    if (const auto version = field(line, key)) crash.set_version(*version);
  }
  crash.is_complete = contains(line, " BUG REPORT END") || contains(line, "oO0OoO0OoO0Oo");
  return crash.is_complete;
}

/// The frame under "EIP:" is printed again in the backtrace.
std::optional<Marker> parse_marker(std::string_view line) {
  return line == "EIP:" ? std::optional(Marker{Marker::Kind::repeat}) : std::nullopt;
}

/// Since 7.2 each thread has a backtrace, under "ID NAME".
std::optional<ThreadHeader> parse_header(std::string_view line) {
  if (line == "Backtrace:") return ThreadHeader{};
  Scanner text(line);
  const auto id = text.number();
  if (!id || !text.skip(" ")) return std::nullopt;
  const std::string_view name = text.word();
  const bool is_crashing = text.skip(" *");
  const bool is_thread = name.starts_with("bio_") || name.starts_with("io_thd_") || name.ends_with("-server");
  return is_thread && text.done() ? std::optional(ThreadHeader{.id = id, .name = name, .is_crashing = is_crashing})
                                  : std::nullopt;
}

}  // namespace

extern const Dialect redis = {
    .name = "Redis",
    .family = glibc_family,
    .is_self_report = true,
    .initials = "BE123456789",
    .parse_header = parse_header,
    .parse_marker = parse_marker,
    .parse_frame = parse_glibc_frame,
    .crash_phrases = "crashed by signal: |Guru Meditation: | is not true",
    .parse_headline = parse_headline,
    .read_detail = read_detail,
};

}  // namespace inquest::dialects
