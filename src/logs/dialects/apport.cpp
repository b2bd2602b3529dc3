// An apport report without its core. A field is "Key: value", and continues on indented lines. Its stacks are gdb's.
//
//   ProblemType: Crash
//   ExecutablePath: /usr/bin/compiz
//   SegvAnalysis:
//    source "0x4(%eax)" (0x00000004) not located in a known VMA region (needed readable region)!

#include "input/apport.h"
#include "logs/crash_draft.h"

namespace inquest::dialects {
namespace {

std::optional<CrashPart> parse_headline(std::string_view& /*before*/, std::string_view text, CrashDraft& crash) {
  crash.quotes_logs = true;
  crash.patience = 5000;
  return text == "ProblemType: Crash" ? std::optional(CrashPart::signal) : std::nullopt;
}

/// A report of a program that hung, or one that was cut short, has neither.
bool finish_crash(CrashDraft& crash) {
  return crash.signal || !crash.mechanism.empty() || !crash.stacks.empty();
}

void read_field(std::string_view key, std::string_view value, CrashDraft& crash) {
  const std::vector<std::string_view> words = split_words(value);
  if (words.empty()) return;
  if (key == "Date") crash.set_time(value);
  if (key == "ExecutablePath") crash.program = value;
  if (key == "Signal" && core_signal_numbered(parse_integer(value)) != 0 && !crash.signal)
    crash.set_signal(core_signal_numbered(parse_integer(value)));
  if (key == "AssertionMessage") crash.set_cause(mechanisms::assertion, value);
  if (key == "Architecture" && value == "arm64") crash.architecture = "aarch64";
  add_apport_label(key, value, crash.labels);
}

void read_continuation(std::string_view line, CrashDraft& crash) {
  const std::string& key = crash.section;
  if (key == "ProcMaps") crash.add_mapping(line);
  if (Scanner text(line); key == "ProcStatus" && text.skip("Pid:") && text.skip_spaces()) crash.pid = text.number();
  if (Scanner text(line);
      key == "Registers" && (text.skip("rsp ") || text.skip("esp ") || text.skip("sp ")) && text.skip_spaces())
    crash.sp = text.address();
  if (key == "SegvAnalysis" && contains(line, "not located in a known VMA")) {
    crash.signal = SignalInfo{.number = signals::segv, .address = hex_after(line, " (0x")};
    crash.access = contains(line, "needed writable")     ? "write"
                   : contains(line, "needed executable") ? "execute"
                                                         : "read";
  }
  // The report of a Python program ends this field with its exception.
  if (key == "Traceback") {
    crash.set_cause(mechanisms::uncaught_exception, line);
    crash.check = line.substr(0, line.find(':'));
  }
}

bool read_detail(std::string_view line, CrashDraft& crash) {
  Scanner text(line);
  const std::string_view key = text.take_while([](char c) { return is_word_char(c) || c == '.' || c == '-'; });
  if (crash.is_indented || !text.skip(":")) {
    read_continuation(line, crash);
    return crash.is_indented;
  }
  crash.section = key;
  read_field(key, trim(text.rest()), crash);
  return key != "ProblemType";
}

}  // namespace

extern const Dialect apport = {
    .name = "apport",
    .crash_phrases = "ProblemType: Crash",
    .parse_headline = parse_headline,
    .read_detail = read_detail,
    .finish_crash = finish_crash,
};

}  // namespace inquest::dialects
