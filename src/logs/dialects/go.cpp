// Go's goroutine dumps, and its panics.
//
//   panic: the manifest has no version
//
//   goroutine 1 [chan receive, 2 minutes]:
//   main.(*Server).handle(0xc000090340?)
//       /src/server.go:16 +0x1b fp=0xc000086f38 sp=0xc000086f30 pc=0x465d00

#include <algorithm>

#include "logs/crash_draft.h"

namespace inquest::dialects {
namespace {

constexpr auto npos = std::string_view::npos;

Activity activity_of_state(std::string_view state) {
  const auto is = [&](std::string_view start) { return state.starts_with(start); };
  if (is("running") || is("runnable")) return Activity::running;
  if (is("sync.Mutex") || is("sync.RWMutex")) return Activity::lock;
  if (is("sync.WaitGroup")) return Activity::join;
  if (is("chan ") || is("select") || is("sync.Cond") || is("semacquire")) return Activity::condition;
  if (is("IO wait")) return Activity::io;
  return is("syscall") ? Activity::unknown : Activity::sleep;
}

std::optional<ThreadHeader> parse_header(std::string_view line) {
  if (line == "runtime stack:") return ThreadHeader{.name = "runtime stack"};
  Scanner text(line);
  const auto id = text.skip("goroutine ") ? text.number() : std::nullopt;
  if (!id || !line.ends_with("]:") || !text.skip_past(" [")) return std::nullopt;
  // Each thread's own stack is goroutine 0.
  return ThreadHeader{.id = *id != 0 ? id : std::nullopt, .activity = activity_of_state(text.rest())};
}

std::optional<Marker> parse_marker(std::string_view line) {
  const bool is_note = (line.starts_with("created by ") && contains(line, ".")) ||
                       (line.starts_with("...") && line.ends_with(" elided..."));
  return is_note ? std::optional(Marker{Marker::Kind::ignored}) : std::nullopt;
}

std::optional<ParsedFrame> parse_frame(std::string_view line) {
  const std::size_t arguments = line.ends_with(')') ? line.rfind('(') : npos;
  const std::string_view name = line.substr(0, arguments);
  if (arguments == npos || name.find_first_of(" \t:") != npos || (!contains(name, ".") && name != "panic"))
    return std::nullopt;
  return ParsedFrame{.frame = {.function = name == "panic" ? "runtime.gopanic" : std::string(name),
                               .inlined = line.ends_with("(...)"),
                               .language = Language::go},
                     .needs_open_stack = true};
}

/// The position under "created by" is taken too, but changes nothing.
bool extend_frame(std::string_view line, ParsedFrame& last) {
  Frame place;
  const std::string_view position =
      line.substr(0, std::min({line.find(" +0x"), line.find(" fp=0x"), line.find(" pc=0x")}));
  if (!set_position(place, position) || (!contains(place.file, ".") && !place.file.ends_with('>')) ||
      contains(place.file, ": ") || (contains(place.file, " ") && !place.file.starts_with('/')))
    return false;
  if (last.frame.line != 0) return true;
  last.frame.file = place.file;
  last.frame.line = place.line;
  last.frame.address = hex_after(line, " pc=");
  if (Scanner text(line); text.skip_past(" +0x")) last.offset = text.hex_digits();
  return true;
}

std::optional<CrashPart> parse_headline(std::string_view& before, std::string_view text, CrashDraft& crash) {
  // A panic that has been recovered is logged in other words: "http: panic serving", "recovered from panic: ".
  if (is_mid_sentence(before)) return std::nullopt;
  crash.needs_stack = true;
  if (text.starts_with("SIG")) {
    crash.set_signal(core_signal_named(text));
    return CrashPart::signal;
  }
  crash.set_cause(mechanisms::panic, field(text, "panic: ").value_or(text.substr(0, text.find(" [recovered"))));
  crash.check = constant_start(crash.message);
  const bool is_fatal = text.starts_with("fatal error: ");
  if (is_fatal && says_out_of_memory(text)) crash.mechanism = mechanisms::out_of_memory;
  if (text == "fatal error: stack overflow") crash.mechanism = mechanisms::stack_overflow;
  if (contains(text, "all goroutines are asleep")) crash.mechanism = mechanisms::deadlock;
  crash.has_site = crash.mechanism != mechanisms::deadlock;
  if (crash.mechanism != mechanisms::panic) crash.check.clear();
  return CrashPart::cause;
}

/// "[signal SIGSEGV: segmentation violation code=0x1 addr=0x8 pc=0x465d00]", or "PC=0x47e5e0 m=0 sigcode=1 addr=0x8".
bool read_detail(std::string_view line, CrashDraft& crash) {
  if (crash.has_stack)
    return line.starts_with("PC=0x") || line.starts_with("SIGQUIT: ") || line.starts_with("SIGABRT: ") ||
           line == "-----";
  if (const auto name = field(line, "[signal "); name && core_signal_named(*name) != 0)
    crash.set_signal(core_signal_named(*name));
  if (crash.signal && (line.starts_with("[signal ") || line.starts_with("PC=0x"))) {
    const auto code =
        line.starts_with('[') ? hex_after(line, "code=") : std::optional<Address>(number_after(line, "sigcode="));
    if (code && *code <= signals::sent_by_kernel) crash.signal->code = static_cast<int>(*code);
    if (crash.signal->code > 0) crash.signal->address = hex_after(line, " addr=");
    crash.pc = hex_after(line, line.starts_with('[') ? " pc=" : "PC=");
    // The signal says more than the runtime's words for it.
    if (crash.signal->number == signals::segv) crash.mechanism = crash.check = "";
    return true;
  }
  return crash.is_indented && line.starts_with("panic: ");
}

bool finish_crash(CrashDraft& crash) {
  const auto is_goroutine = [](const DraftStack& stack) {
    return stack.id && stack.frames.front().language == Language::go;
  };
  const auto first = std::ranges::find_if(crash.stacks, is_goroutine);
  if (first == crash.stacks.end()) return false;
  first->is_crashing = true;
  std::vector<LoggedFrame>& frames = first->frames;
  if (std::ranges::any_of(frames, [](const Frame& frame) { return frame.function == "runtime/debug.Stack"; }))
    return false;
  // Go cannot print C frames, but the wrapper that cgo wrote has the name of the C function that was called.
  if (frames.size() > 1 && frames[0].function == "runtime.cgocall" && contains(frames[1].function, "._Cfunc_")) {
    std::string_view wrapper = frames[1].function;
    frames.insert(frames.begin(),
                  LoggedFrame{{.address = crash.pc, .function = std::string(cut_last(wrapper, "._Cfunc_"))}});
    crash.evidence.emplace_back("The fault was in the C function that Go called, or in something that it called.");
  }
  return true;
}

}  // namespace

extern const Dialect go = {
    .name = "Go",
    .is_self_report = true,
    .initials = "gcr.",
    .parse_header = parse_header,
    .parse_marker = parse_marker,
    .parse_frame = parse_frame,
    .extend_frame = extend_frame,
    .crash_phrases = "panic: |fatal error: |SIGSEGV: |SIGABRT: |SIGBUS: |SIGFPE: |SIGILL: |SIGTRAP: ",
    .parse_headline = parse_headline,
    .read_detail = read_detail,
    .finish_crash = finish_crash,
};

}  // namespace inquest::dialects
