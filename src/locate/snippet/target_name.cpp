#include "locate/snippet/target_name.h"

#include "base/scanner.h"

namespace inquest {
namespace {

constexpr auto npos = std::string_view::npos;

std::string_view symbol_in(std::string_view text) {
  Scanner scanner(text);
  const std::size_t comment = text.find(';'), bracket = text.find('<');
  if (comment < bracket) {
    // lldb: "; symbol stub for: puts", or "; resize at table.c:12".
    scanner.skip_past(";");
    scanner.skip_past("symbol stub for:");
    return trim(scanner.rest().substr(0, scanner.rest().find(" at ")));
  }
  if (bracket != npos) return text.ends_with('>') ? text.substr(bracket + 1, text.size() - bracket - 2) : "";
  if (scanner.skip_past("!")) {
    // WinDbg: "call qword ptr [app!_imp_free (00007ff6`12341000)]".
    scanner.skip("_imp_");
    return scanner.rest().substr(0, scanner.rest().rfind(" ("));
  }
  // perf, compilers and Visual Studio put the name in place of the address.
  const std::string mnemonic = to_lower(scanner.word());
  scanner.skip_spaces();
  const std::string_view word = scanner.word();
  const bool is_name = word.size() > 3 && (is_letter(word.front()) || word.front() == '_') && !parse_hex(word) &&
                       !to_lower(word).ends_with("word");
  return is_name && (mnemonic.starts_with("call") || mnemonic == "bl") ? word : "";
}

}  // namespace

std::string target_name(std::string_view instruction) {
  if (const std::size_t quote = instruction.find('"'); quote != npos) return std::string(instruction.substr(quote));
  const std::string_view symbol = symbol_in(instruction);
  const std::size_t plus = symbol.rfind('+');
  const std::string_view after = plus != npos ? trim(symbol.substr(plus + 1)) : "";
  return !after.empty() && is_digit(after.front()) ? "" : std::string(symbol);
}

}  // namespace inquest
