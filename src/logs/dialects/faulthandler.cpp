// Python's faulthandler, and the interpreter's own fatal errors. Python 3.14 adds the native stack.
//
//   Fatal Python error: Segmentation fault
//
//   Current thread 0x00007f195c810740 [python3] (most recent call first):
//     File "/srv/fit.py", line 15 in measure_name
//
//   Current thread's C stack trace (most recent call first):
//     Binary file "/lib/libffi.so.8", at ffi_call+0x101 [0x7f195c34a561]

#include <algorithm>

#include "logs/crash_draft.h"

namespace inquest::dialects {
namespace {

constexpr std::string_view native_stack = "C stack";

std::optional<ThreadHeader> parse_header(std::string_view line) {
  if (!line.ends_with("(most recent call first):")) return std::nullopt;
  if (line.starts_with("Current thread's C stack")) return ThreadHeader{.name = native_stack};
  Scanner text(line);
  const bool is_current = text.skip("Current thread ");
  if (!is_current && !text.skip("Thread "))
    return line.starts_with("Stack (") ? std::optional(ThreadHeader{}) : std::nullopt;
  return ThreadHeader{.id = take_thread_id(text), .name = between(line, " [", ']'), .is_crashing = is_current};
}

std::optional<ParsedFrame> parse_native_frame(std::string_view line) {
  Scanner text(line);
  if (!text.skip("Binary file \"")) return std::nullopt;
  const std::string_view path = text.take_while([](char c) { return c != '"'; });
  std::string_view symbol = text.rest();
  const std::string_view address = cut_last(symbol, " [");
  auto parsed = parse_glibc_frame(fmt::format("({}) [{}", field(symbol, "\", at").value_or(""), address));
  if (parsed) set_module(*parsed, path);
  return parsed;
}

std::optional<ParsedFrame> parse_frame(std::string_view line) {
  Scanner text(line);
  auto parsed = take_python_position(text);
  if (!parsed) return parse_native_frame(line);
  if (!text.skip(" in ")) return std::nullopt;
  parsed->frame.function = text.rest();
  return parsed;
}

std::optional<CrashPart> parse_headline(std::string_view& /*before*/, std::string_view text, CrashDraft& crash) {
  const std::string_view reason = text.substr(text.find(':') + 1);
  const int number = std::ranges::count(trim(reason), ' ') <= 2 ? core_signal_named(trim(reason)) : 0;
  if (number != 0) {
    crash.set_signal(number);
    crash.is_printed_by_handler = true;
    return CrashPart::signal;
  }
  // Py_FatalError puts the name of its caller first.
  Scanner rest(trim(reason));
  const std::string_view function = rest.take_while(is_word_char);
  const bool has_function = rest.skip(": ");
  if (has_function) crash.place.function = function;
  crash.set_cause(mechanisms::abort, text);
  crash.check = has_function ? constant_start(rest.rest()) : "";
  return trim(reason).empty() || contains(reason, "%s") ? std::nullopt : std::optional(CrashPart::cause);
}

/// The native stack goes on top of the Python one, down to where the interpreter called out.
bool finish_crash(CrashDraft& crash) {
  const auto current = std::ranges::find_if(crash.stacks, &DraftStack::is_crashing);
  if (current == crash.stacks.end()) {
    if (crash.stacks.size() > 1 && crash.stacks.front().id) {
      crash.has_site = false;
      crash.evidence.emplace_back("No thread is marked as current, so the crashing thread was running no Python code.");
    }
    return true;
  }
  if (current->id) crash.thread_pointer = static_cast<Address>(*current->id);
  const auto native = std::ranges::find(crash.stacks, native_stack, &DraftStack::name);
  if (native == crash.stacks.end() || native == current) return true;
  const auto interpreter = std::ranges::find_if(
      native->frames, [](const Frame& frame) { return frame.function.starts_with("_PyEval_EvalFrame"); });
  current->frames.insert(current->frames.begin(), native->frames.begin(), interpreter);
  crash.stacks.erase(native);
  return true;
}

}  // namespace

extern const Dialect faulthandler = {
    .name = "faulthandler",
    .is_self_report = true,
    .initials = "BCFST",
    .parse_header = parse_header,
    .parse_frame = parse_frame,
    .crash_phrases = "Fatal Python error: ",
    .parse_headline = parse_headline,
    .finish_crash = finish_crash,
};

}  // namespace inquest::dialects
