// The JVM's report of a fatal error: its summary on standard output, and the file hs_err_pidN.log.
//
//   # A fatal error has been detected by the Java Runtime Environment:
//   #  SIGSEGV (0xb) at pc=0x00007fa773cd27f4, pid=30909, tid=30910
//   Native frames: (J=compiled Java code, j=interpreted, Vv=VM code, C=native code)
//   V  [libjvm.so+0xed27f4]  Unsafe_PutInt+0x124
//   j  Failures.main([Ljava/lang/String;)V+36

#include "logs/crash_draft.h"

namespace inquest::dialects {
namespace {

constexpr auto npos = std::string_view::npos;

std::optional<ThreadHeader> parse_header(std::string_view line) {
  if (!line.starts_with("Current thread (0x")) return std::nullopt;
  return ThreadHeader{.id = number_after(line, "id="), .name = between(line, "\"", '"'), .is_crashing = true};
}

std::optional<Marker> parse_marker(std::string_view line) {
  // The summary's "problematic frame" is the first of the stack.
  if (line.starts_with("# V  [") || line.starts_with("# C  [")) return Marker{Marker::Kind::ignored};
  if (line.starts_with("Native frames: (J=")) return Marker{Marker::Kind::frame_heading};
  return line.starts_with("Java frames: (J=") ? std::optional(Marker{Marker::Kind::repeat}) : std::nullopt;
}

std::optional<ParsedFrame> parse_frame(std::string_view line) {
  if (line.size() < 4 || line[1] != ' ' || !contains("VCjJvA", line.substr(0, 1))) return std::nullopt;
  Scanner text(trim(line.substr(1)));
  ParsedFrame parsed{.needs_open_stack = true};
  Frame& frame = parsed.frame;
  if (text.skip("[")) {
    std::string_view module = text.take_while([](char c) { return c != ']'; });
    const std::string_view offset = cut_last(module, "+0x");
    if (!parse_hex(offset) || !text.skip("]")) return std::nullopt;
    set_module(parsed, module);
    frame.module_offset = parse_hex(offset).value_or(0);
    // Newer versions end with "  (file.cpp:12)".
    std::string_view name = trim(text.rest().substr(0, text.rest().find("  (", 2)));
    if (!cut_function_offset(name, parsed)) parsed.offset = offset;
    set_function(frame, name);
  } else if (line.front() == 'v' || line.front() == 'C') {
    frame.address = text.address();
    if (!frame.address && !text.skip("~")) return std::nullopt;
    if (!frame.address) frame.function = text.word();
    parsed.offset = "?";
  } else {
    // "J 1234 c2 Class.method(I)V (12 bytes) @ 0x7f10"
    std::string_view method = text.rest().substr(0, text.rest().find('('));
    frame.function = cut_last_word(method);
    frame.language = Language::java;
    if (!contains(frame.function, ".") || text.rest().find('(') == npos) return std::nullopt;
  }
  return parsed;
}

std::optional<CrashPart> parse_headline(std::string_view& before, std::string_view text, CrashDraft& crash) {
  if (!cut_ending(before, "# ")) return std::nullopt;
  crash.program = "java";
  crash.patience = 20;
  if (text.starts_with("There is insufficient memory")) {
    crash.set_cause(mechanisms::out_of_memory, text);
    crash.has_site = false;
  }
  return CrashPart::signal;
}

void read_summary(std::string_view line, CrashDraft& crash) {
  if (contains(line, ", pid=")) {
    crash.pid = number_after(line, ", pid=");
    // Java 8 gives the thread's pthread_t.
    if (!contains(line, "tid=0x")) crash.thread = number_after(line, ", tid=");
    crash.pc = hex_after(line, " at pc=");
    if (const int number = line.starts_with("EXCEPTION_ACCESS") ? signals::segv : core_signal_named(line))
      crash.set_signal(number);
    if (line.starts_with("Internal Error")) crash.section = "message";
  } else if (crash.section == "message" && !line.empty() && !line.starts_with("JRE version")) {
    crash.has_site = !says_out_of_memory(line);
    crash.set_cause(crash.has_site ? mechanisms::assertion : mechanisms::out_of_memory,
                    field(line, "fatal error:").value_or(line));
    crash.section.clear();
  } else if (const auto frame = parse_frame(line)) {
    crash.place = {frame->frame, frame->module_path};
  }
  if (line.starts_with("JRE version")) crash.labels["jvm"] = between(line, "(build ", ')');
  if (line.starts_with("An error report file with more")) crash.patience = 8;
}

bool read_detail(std::string_view line, CrashDraft& crash) {
  if (line.starts_with('#') && crash.patience <= 20) {
    if (contains(line, " the Java Runtime Environment")) return false;
    read_summary(trim(line.substr(1)), crash);
    return true;
  }
  if (contains(line, "S U M M A R Y") || contains(line, "T H R E A D")) crash.patience = 3000;
  if (const auto time = field(line, "Time: "); time && !crash.time) crash.set_time(*time);
  if (line.starts_with("siginfo: ") && crash.signal) {
    crash.signal->code = signal_code_in(line);
    if (contains(line, "FPE_") || contains(line, "ILL_")) crash.signal->code.reset();
    crash.signal->address = hex_after(line, "si_addr: ");
    crash.signal->sender_pid = number_after(line, "si_pid: ");
  }
  if (line.starts_with("RSP=")) crash.sp = hex_after(line, "RSP=");
  crash.is_complete = line == "END.";
  // The report's lists of events quote exceptions and signals.
  return crash.add_mapping(line) ||
         (crash.patience > 20 && !line.starts_with('#') && (line.starts_with("Event: ") || line.starts_with("SIG")));
}

}  // namespace

extern const Dialect hs_err = {
    .name = "the JVM",
    .initials = "CJN#",
    .parse_header = parse_header,
    .parse_marker = parse_marker,
    .parse_frame = parse_frame,
    .crash_phrases = "A fatal error has been detected by the Java|There is insufficient memory for the Java",
    .parse_headline = parse_headline,
    .read_detail = read_detail,
};

}  // namespace inquest::dialects
