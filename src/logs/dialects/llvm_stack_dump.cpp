// The stack dump of a program built on LLVM. A frame with a source position has eu-stack's form, and one without a
// name has the sanitizers' form.
//
//   #3 0x000060512ebe7fd5 main (/usr/bin/clang+0xafd5)

#include "logs/crash_draft.h"
#include "logs/symbol_name.h"

namespace inquest::dialects {
namespace {

bool claims_numbered(const NumberedLine& line) {
  std::string_view text = line.after_address();
  return line.has_address() && !line.has_frame_word && cut_module_offset(text);
}

std::optional<ParsedFrame> parse_frame(std::string_view line) {
  Scanner start(line);
  ParsedFrame parsed{.frame = {.address = start.address()}};
  Frame& frame = parsed.frame;
  if (!frame.address || !start.skip_spaces()) return std::nullopt;
  std::string_view name = start.rest();
  const auto module = cut_module_offset(name);
  if (!module || !could_be_symbol_name(name)) return std::nullopt;
  module->apply_to(parsed);
  set_function(frame, name);
  return parsed;
}

std::optional<CrashPart> parse_headline(std::string_view& before, std::string_view text, CrashDraft& crash) {
  if (is_mid_sentence(before)) return std::nullopt;
  if (const auto message = field(text, "LLVM ERROR: ")) {
    crash.set_cause(says_out_of_memory(*message) ? mechanisms::out_of_memory : mechanisms::abort, text);
    crash.needs_stack = true;
    return CrashPart::cause;
  }
  if (text != "Stack dump:" && !text.starts_with("Stack dump without symbol names")) return std::nullopt;
  crash.is_printed_by_handler = true;
  crash.patience = 30;
  return CrashPart::signal;
}

bool read_detail(std::string_view line, CrashDraft& crash) {
  if (Scanner text(line); text.skip_past("Program arguments: ")) crash.program = text.word();
  Scanner text(line);
  return (text.number() && text.skip(".")) || (line.starts_with("Stack dump without") && !crash.has_stack);
}

}  // namespace

extern const Dialect llvm_stack_dump = {
    .name = "LLVM",
    .is_self_report = true,
    .claims_numbered = claims_numbered,
    .parse_frame = parse_frame,
    .crash_phrases = "Stack dump|LLVM ERROR: ",
    .parse_headline = parse_headline,
    .read_detail = read_detail,
};

}  // namespace inquest::dialects
