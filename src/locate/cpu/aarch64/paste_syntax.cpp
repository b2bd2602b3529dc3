#include "arch/aarch64.h"
#include "arch/decoders/aarch64_decoder.h"
#include "locate/cpu/aarch64/aarch64.h"
#include "locate/cpu/aarch64/assembly_text.h"

namespace inquest::locate_aarch64 {
namespace {

/// Appends an instruction written as one number, "f9400001". The kernel's "(f9400001)" also marks it as faulting.
bool append_word(std::string_view word, Snippet& run) {
  const bool marked = word.starts_with('(') && word.ends_with(')');
  if (marked) word = word.substr(1, word.size() - 2);
  if (word.starts_with("0x")) word.remove_prefix(2);
  const bool known = word != "????????";
  const auto value = known ? parse_hex(word) : 0;
  if (word.size() != 8 || !value) return false;
  if (marked) run.marked = run.bytes.size();
  for (int shift = 0; shift < 32; shift += 8) run.bytes.push_back(static_cast<std::uint8_t>(*value >> shift));
  run.known.resize(run.bytes.size(), known);
  run.architecture = &aarch64::architecture;
  return true;
}

}  // namespace

/// The assembly may be alone, or follow the instruction's word or its four bytes.
std::optional<CodeLine> Aarch64::read_instruction(Scanner text, std::string_view /*next*/, CodeLine line) const {
  Snippet content{.symbol = line.content.symbol, .architecture = &aarch64::architecture};
  text.skip_spaces();
  if (!looks_like_aarch64(text.rest())) {
    if (Scanner ahead = text; append_word(ahead.word(), content)) {
      text = ahead;
    } else {
      while (content.bytes.size() < 4 && append_byte(text.word(), content)) text.skip_spaces();
    }
    if (content.bytes.size() != 4) return std::nullopt;
    const std::string mnemonic = AssemblyText(text.rest()).mnemonic;
    const bool is_shared =
        (mnemonic == "ret" || mnemonic == "nop") && aarch64::disassemble(content.bytes, 0) == mnemonic;
    if (!is_shared && mnemonic != ".inst" && mnemonic != ".word" && !looks_like_aarch64(text.rest()))
      return std::nullopt;
  }
  line.content = std::move(content);
  read_text(text.rest(), line);
  return line;
}

bool Aarch64::is_assembly(std::string_view line) const {
  // "b" and "bl" could also start a sentence.
  const std::string_view code = line.substr(0, line.find_first_of("<;/"));
  return looks_like_aarch64(line) && (contains(code, ",") || split_words(code).size() <= 2) && !contains(code, "=");
}

std::optional<Snippet> Aarch64::read_kernel_code(Scanner text) const {
  // dump_kernel_instr (Linux, arch/arm64/kernel/traps.c) prints a few words, the last in parentheses.
  // Without that mark, the text may be any log's error code.
  Snippet words;
  while (text.skip_spaces() && append_word(text.word(), words)) continue;
  return words.marked ? std::optional(words) : std::nullopt;
}

}  // namespace inquest::locate_aarch64
