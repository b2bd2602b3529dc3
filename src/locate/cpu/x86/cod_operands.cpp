#include "locate/cpu/x86/cod_operands.h"

#include <set>
#include <string>

#include "arch/decoders/zydis_support.h"
#include "base/scanner.h"

namespace inquest::locate_x86 {
namespace {

bool is_symbol_char(char c) {
  return is_word_char(c) || c == '?' || c == '@' || c == '$' || c == '<' || c == '>' || (c & 0x80) != 0;
}

}  // namespace

std::vector<std::string_view> linked_symbols(std::string_view text) {
  static const std::set<std::string, std::less<>> not_symbols = [] {
    std::set<std::string, std::less<>> words;
    for (const auto word : split_words("BYTE WORD DWORD QWORD FWORD TBYTE OWORD MMWORD XMMWORD YMMWORD ZMMWORD PTR "
                                       "OFFSET FLAT SHORT NEAR FAR ST imagerel")) {
      words.emplace(word);
    }
    for (int r = 1; r <= ZYDIS_REGISTER_MAX_VALUE; ++r)
      words.emplace(ZydisRegisterGetString(static_cast<ZydisRegister>(r)));
    return words;
  }();
  std::vector<std::string_view> symbols;
  Scanner operands(text.substr(0, text.find(';')));
  const std::string_view mnemonic = operands.word();
  if (mnemonic == "lock" || mnemonic.starts_with("rep")) {
    operands.skip_spaces();
    operands.word();
  }
  while (operands.take_while([](char c) { return !is_symbol_char(c); }), !operands.done()) {
    const std::string_view word = operands.take_while(is_symbol_char);
    const std::string_view rest = operands.rest();
    const bool on_stack = rest.starts_with("[esp") || (rest.starts_with("[ebp") && !rest.starts_with("[ebp*")) ||
                          rest.starts_with("[rsp") || rest.starts_with("[rbp");
    // A funclet reaches its parent's variables through any register; their names end in "$" or "$1", or start "$T".
    const bool named_as_local =
        word.starts_with("$T") || word.substr(0, word.find_last_not_of("0123456789") + 1).ends_with('$');
    const bool is_local = rest.starts_with('[') && !word.starts_with('?') && (on_stack || named_as_local);
    if (!is_digit(word.front()) && !is_local && !not_symbols.contains(word)) symbols.push_back(word);
  }
  return symbols;
}

}  // namespace inquest::locate_x86
