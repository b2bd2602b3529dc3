// Android's tombstones, and their copies in logcat. An address is an offset in its module.
//
//   pid: 900, tid: 921, name: mixer  >>> com.example.tunes <<<
//   signal 11 (SIGSEGV), code 1 (SEGV_MAPERR), fault addr 0x0
//     #01 pc 0000000000012278  /data/app/lib/arm64/libtunes.so (tunes::Mixer::pull(int)+256) (BuildId: 524acc06)

#include "logs/crash_draft.h"

namespace inquest::dialects {
namespace {

std::optional<ThreadHeader> parse_header(std::string_view line) {
  Scanner text(line);
  if (!text.skip("pid: ") || !text.number() || !text.skip_past(", tid: ")) return std::nullopt;
  const auto id = text.number();
  text.skip(", name: ");
  return ThreadHeader{id, trim(text.rest().substr(0, text.rest().find(">>>")))};
}

bool claims_numbered(const NumberedLine& line) {
  return line.text.starts_with("pc ");
}

std::optional<ParsedFrame> parse_frame(std::string_view line) {
  Scanner start(line);
  start.skip("pc ");
  start.skip("0x");
  ParsedFrame parsed{.frame = {.address = parse_hex(start.hex_digits())}};
  if (!parsed.frame.address || (!start.done() && !start.skip_spaces())) return std::nullopt;
  parsed.frame.module_offset = *parsed.frame.address;
  std::string_view text = start.rest();
  if (contains(text, " (BuildId: ")) parsed.build_id = Scanner(cut_last(text, " (BuildId: ")).hex_digits();
  const std::string_view path = text.substr(0, text.find(" ("));
  // A library that was loaded from inside an APK follows "!".
  if (!path.starts_with('<')) set_module(parsed, path.substr(path.find('!') + 1));
  Scanner rest(text.substr(path.size()));
  for (const std::string_view note : {" (deleted", " (offset "}) {
    if (rest.skip(note)) rest.skip_past(")");
  }
  std::string_view name = between(rest.rest(), "(", ')');
  if (std::string_view bare = name; parse_integer(cut_last(bare, "+"))) name = bare;
  set_function(parsed.frame, name);
  return parsed;
}

/// "signal 11 (SIGSEGV), code 1 (SEGV_MAPERR), fault addr 0x0"
bool read_signal(std::string_view text, CrashDraft& crash) {
  const int number = core_signal_named(text.substr(text.find('(') + 1));
  if (number == 0 || !contains(text, "), code ")) return false;
  crash.signal =
      SignalInfo{number, signal_code_in(text), hex_after(text, "fault addr "), number_after(text, " from pid ")};
  crash.needs_stack = false;
  return true;
}

std::optional<CrashPart> parse_headline(std::string_view& before, std::string_view text, CrashDraft& crash) {
  crash.patience = 60;
  if (text.starts_with("Fatal signal ")) {
    // The process's own last line: "..., in tid 921 (mixer), pid 900 (m.example.tunes)".
    crash.thread = number_after(text, " in tid ");
    crash.pid = number_after(text, "), pid ");
    crash.patience = 0;
    return read_signal(text, crash) ? std::optional(CrashPart::observation) : std::nullopt;
  }
  if (text.starts_with("Build fingerprint: '")) {
    crash.labels["system"] = between(text, "'", '\'');
    return CrashPart::preamble;
  }
  const std::size_t start = before.rfind("pid: ", before.rfind(", ppid: "));
  if (start == std::string_view::npos || !contains(text, ">>> ")) return std::nullopt;
  crash.pid = number_after(before.substr(start), "pid: ");
  crash.thread = number_after(text, "tid: ");
  crash.program = trim(between(text.substr(0, text.rfind("<<")), ">>> ", '<'));
  crash.needs_stack = true;
  before = before.substr(0, start);
  return CrashPart::signal;
}

bool read_detail(std::string_view line, CrashDraft& crash) {
  if (const auto time = field(line, "Timestamp: ")) crash.set_time(*time);
  if (line == "ABI: 'arm64'") crash.architecture = "aarch64";
  if (line.starts_with("Abort message: '"))
    crash.message = line.substr(16, line.size() - 16 - (line.size() > 16 && line.ends_with('\'') ? 1 : 0));
  if (line.starts_with("Cause: ")) crash.evidence.push_back(fmt::format("The tombstone says \"{}\".", line));
  if (line.starts_with("Cause: ") && contains(line, "stack overflow")) crash.mechanism = mechanisms::stack_overflow;
  if (line.starts_with("sp ") || line.starts_with("lr ")) crash.sp = crash.sp ? crash.sp : hex_after(line, "sp ");
  // Each further thread has the same first line, after the memory of the one before.
  if (line.starts_with("memory near ") || line.starts_with("memory map ")) crash.patience = 5000;
  if (line.starts_with("pid: "))
    return crash.pid && number_after(line, "pid: ") == crash.pid && number_after(line, "tid: ") != crash.thread;
  return line.starts_with("Abort message: ") || (line.starts_with("signal ") && read_signal(line, crash));
}

}  // namespace

extern const Dialect android = {
    .name = "Android",
    .is_self_report = true,
    .initials = "p",
    .parse_header = parse_header,
    .claims_numbered = claims_numbered,
    .parse_frame = parse_frame,
    .crash_phrases = ", tid: |Fatal signal |Build fingerprint: '",
    .parse_headline = parse_headline,
    .read_detail = read_detail,
};

}  // namespace inquest::dialects
