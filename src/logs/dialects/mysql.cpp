// The signal handler of MySQL and MariaDB. Its frames are those of backtrace_symbols, or since MySQL 8.0.31 numbered.
//
//   2026-03-01T10:00:00Z UTC - mysqld got signal 11 ;
//   260301 10:00:00 [ERROR] /usr/sbin/mariadbd got signal 11 ;
//    #2 0x1403b3c _ZN4JOIN8optimizeEb at sql/sql_optimizer.cc:512

#include <algorithm>

#include "logs/crash_draft.h"

namespace inquest::dialects {
namespace {

std::optional<ThreadHeader> parse_header(std::string_view line) {
  return line.starts_with("stack_bottom = ") ? std::optional(ThreadHeader{}) : std::nullopt;
}

/// Removes the server's own prefix, which starts with a time: "TIME UTC - ", "DATE TIME 0 [ERROR] [CODE] ".
void cut_own_prefix(std::string_view& before) {
  constexpr int max_words = 7;
  std::string_view rest = before;
  for (int i = 0; i < max_words; ++i) {
    if (std::ranges::count(cut_last_word(rest), ':') < 2) continue;
    before = rest;
    if (const std::string_view date = cut_last_word(rest);
        !date.empty() && std::ranges::all_of(date, [](char c) { return is_digit(c) || c == '-'; }))
      before = rest;
    return;
  }
}

std::optional<CrashPart> parse_headline(std::string_view& before, std::string_view text, CrashDraft& crash) {
  if (text.starts_with("Assertion failure")) {
    if (!contains(before, "InnoDB")) return std::nullopt;
    crash.set_cause(mechanisms::assertion, text.substr(0, text.find(" thread ")));
    // MySQL has ": FILE:LINE:EXPRESSION", and MariaDB " in file FILE line LINE".
    const std::vector<std::string_view> parts = split(crash.message, ':');
    if (parts.size() > 3)
      crash.check = crash.message.substr(static_cast<std::size_t>(parts[3].data() - parts[0].data()));
    crash.patience = 25;
    before = before.substr(0, before.rfind("InnoDB"));
    cut_own_prefix(before);
    return CrashPart::cause;
  }
  Scanner rest(text);
  const int number = rest.skip(" got signal ") ? core_signal_numbered(rest.number()) : 0;
  rest.skip_spaces();
  if (number == 0 || !rest.skip(";")) return std::nullopt;
  crash.program = cut_last_word(before);
  cut_own_prefix(before);
  crash.set_signal(number);
  crash.is_printed_by_handler = true;
  crash.patience = 40;
  return CrashPart::signal;
}

bool read_detail(std::string_view line, CrashDraft& crash) {
  if (const auto expression = field(line, "InnoDB: Failing assertion: ")) {
    crash.check = *expression;
    crash.message.append(": ").append(*expression);
  }
  if (line.starts_with("Signal SIG") && crash.signal) {
    crash.signal->code = signal_code_in(line);
    if (crash.signal->code) crash.signal->address = hex_after(line, " at address ");
  }
  if (const auto id = field(line, "BuildID[sha1]="))
    crash.modules = {{.path = crash.program, .build_id = std::string(*id)}};
  if (Scanner text(line); text.skip("Server version: ")) crash.set_version(text.word());
  return line.starts_with("InnoDB: ") && !crash.signal && !contains(line, "Assertion failure");
}

}  // namespace

extern const Dialect mysql = {
    .name = "MySQL",
    .family = glibc_family,
    .is_self_report = true,
    .initials = "s",
    .parse_header = parse_header,
    .parse_frame = parse_glibc_frame,
    .crash_phrases = " got signal |Assertion failure",
    .parse_headline = parse_headline,
    .read_detail = read_detail,
};

}  // namespace inquest::dialects
