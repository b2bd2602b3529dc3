// The stack dump of a program built on LLVM. A frame with a source position has eu-stack's form, and one without a
// name has the sanitizers' form.
//
//   #3 0x000060512ebe7fd5 main (/usr/bin/clang+0xafd5)

#include "logs/frame_text.h"
#include "logs/symbol_name.h"

namespace inquest::dialects {
namespace {

bool claims_numbered(const NumberedLine& line) {
  std::string_view text = line.after_address();
  return line.has_address() && !line.has_frame_word && cut_module_offset(text);
}

std::optional<ParsedFrame> parse_frame(std::string_view line) {
  Scanner start(line);
  Frame frame{.address = start.address()};
  if (!frame.address || !start.skip_spaces()) return std::nullopt;
  std::string_view name = start.rest();
  const auto module = cut_module_offset(name);
  if (!module || !could_be_symbol_name(name)) return std::nullopt;
  frame.module = base_name(module->path);
  frame.module_offset = module->offset;
  set_function(frame, name);
  return ParsedFrame{std::move(frame)};
}

}  // namespace

extern const Dialect llvm_stack_dump = {
    .name = "LLVM",
    .is_self_report = true,
    .claims_numbered = claims_numbered,
    .parse_frame = parse_frame,
};

}  // namespace inquest::dialects
