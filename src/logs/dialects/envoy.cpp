// Envoy's signal handler. Its own prefix names the line of backtrace.h that printed, which varies from frame to frame.
//
//   [TIME][1][critical][backtrace] [backtrace.h:104] Caught Aborted, suspect faulting address 0x1
//   [TIME][1][critical][backtrace] [backtrace.h:96] #2: Envoy::Server::run() [0xf965a4]

#include "logs/crash_draft.h"
#include "logs/symbol_name.h"

namespace inquest::dialects {
namespace {

constexpr auto npos = std::string_view::npos;

/// The size of "[TIME][THREAD][critical][LOGGER] [FILE:LINE] " at the start of the line, or 0.
std::size_t own_prefix_size(std::string_view line) {
  Scanner text(line);
  const auto skip_brackets = [&] { return text.skip("[") && text.skip_past("]"); };
  const bool has_time = skip_brackets();
  if (!has_time || !skip_brackets() || !text.skip("[critical]") || !skip_brackets()) return 0;
  text.skip_spaces();
  if (Scanner ahead = text; contains(ahead.word(), ".h:") || contains(Scanner(text).word(), ".cc:")) text = ahead;
  text.skip_spaces();
  return line.size() - text.rest().size();
}

std::string_view without_own_prefix(std::string_view line) {
  line.remove_prefix(own_prefix_size(line));
  // Istio's format ends each line with the thread.
  return trim(line.substr(0, line.find("\tthread=")));
}

std::optional<ThreadHeader> parse_header(std::string_view line) {
  return without_own_prefix(line).starts_with("Backtrace (use tools/stack_decode") ? std::optional(ThreadHeader{})
                                                                                   : std::nullopt;
}

/// Before version 1.10 a frame was "thr<6> #0 0x4b47a5 name".
std::optional<ParsedFrame> parse_frame(std::string_view line) {
  Scanner text(without_own_prefix(line));
  const bool is_old = text.skip("thr<") && text.skip_past("> ");
  ParsedFrame parsed{.number = text.skip("#") ? text.number() : std::nullopt};
  if (!parsed.number || !text.skip(is_old ? " " : ": ")) return std::nullopt;
  if (is_old) parsed.frame.address = text.address();
  std::string_view name = text.rest();
  if (!is_old) parsed.frame.address = parse_hex(Scanner(name.ends_with(']') ? cut_last(name, "[0x") : "").hex_digits());
  if (!parsed.frame.address || !could_be_symbol_name(name)) return std::nullopt;
  set_function(parsed.frame, name);
  return parsed;
}

void cut_own_prefix(std::string_view& before) {
  const std::size_t level = before.rfind("][critical][");
  const std::size_t thread = level != npos ? before.rfind("][", level - 1) : npos;
  if (thread != npos) before = before.substr(0, std::min(before.rfind('[', thread), thread));
}

std::optional<CrashPart> parse_headline(std::string_view& before, std::string_view text, CrashDraft& crash) {
  text = text.substr(0, text.find("\tthread="));
  if (text.starts_with("assert failure: ") || text.starts_with("panic: ")) {
    if (!contains(before, "[critical][") && !contains(before, "\tenvoy assert")) return std::nullopt;
    crash.set_cause(text.starts_with('a') ? mechanisms::assertion : mechanisms::abort, text);
    crash.check = constant_start(text.substr(text.find(':') + 1));
    cut_own_prefix(before);
    return CrashPart::cause;
  }
  const std::size_t caught = before.rfind("Caught ");
  const int number = caught != npos ? core_signal_named(before.substr(caught + 7)) : 0;
  if (number == 0) return std::nullopt;
  crash.signal =
      SignalInfo{.number = number, .address = number == signals::abort ? std::nullopt : hex_after(text, "address ")};
  crash.program = "envoy";
  crash.is_printed_by_handler = true;
  before = before.substr(0, caught);
  cut_own_prefix(before);
  return CrashPart::signal;
}

/// "Envoy version: COMMIT/1.22.0/Clean/RELEASE/BoringSSL"
bool read_detail(std::string_view line, CrashDraft& crash) {
  Scanner text(line);
  if (!text.skip_past("Envoy version: ") || !text.skip_past("/")) return false;
  crash.set_version(text.take_while([](char c) { return c != '/'; }));
  return true;
}

}  // namespace

extern const Dialect envoy = {
    .name = "Envoy",
    .is_self_report = true,
    .initials = "[#Bt",
    .parse_header = parse_header,
    .parse_frame = parse_frame,
    .crash_phrases = ", suspect faulting address |assert failure: |panic: ",
    .parse_headline = parse_headline,
    .read_detail = read_detail,
};

}  // namespace inquest::dialects
