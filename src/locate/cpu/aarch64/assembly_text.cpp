#include "locate/cpu/aarch64/assembly_text.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <map>

#include "base/scanner.h"

namespace inquest::locate_aarch64 {
namespace {

std::string usual_spelling(std::string_view word) {
  static const std::map<std::string_view, std::string_view> spellings = {
      {"fp", "x29"},     {"lr", "x30"},       {"xip0", "x16"},  {"xip1", "x17"},   {"cs", "hs"},
      {"cc", "lo"},      {"b.cs", "b.hs"},    {"b.cc", "b.lo"}, {"sxtl", "sshll"}, {"sxtl2", "sshll2"},
      {"uxtl", "ushll"}, {"uxtl2", "ushll2"}, {"not", "mvn"}};
  const auto found = spellings.find(word);
  return std::string(found != spellings.end() ? found->second : word);
}

std::uint64_t number_in(std::string_view word) {
  if (word.starts_with("0x")) return parse_hex(word.substr(2)).value_or(0);
  if (!contains(word, ".")) return parse_integer(word).value_or(0);
  double value = 0;
  std::from_chars(word.data(), word.data() + word.size(), value);
  return std::bit_cast<std::uint64_t>(value);
}

bool is_register(std::string_view word, std::string_view letters) {
  const std::string_view name = word.substr(0, word.find('.'));
  return name.size() >= 2 && name.size() <= 3 && contains(letters, name.substr(0, 1)) &&
         (name.substr(1) == "zr" || parse_integer(name.substr(1)));
}

}  // namespace

AssemblyText::AssemblyText(std::string_view line) {
  const std::string text = to_lower(trim(line.substr(0, std::min(line.find("//"), line.find_first_of(";<")))));
  Scanner scanner(text);
  mnemonic = usual_spelling(scanner.word());
  const auto is_part = [](char c) { return is_word_char(c) || c == '.' || c == '!'; };
  while (!scanner.done()) {
    const std::string_view gap = scanner.take_while([&](char c) { return !is_part(c); });
    std::string word(scanner.take_while(is_part));
    if (word.empty()) break;
    if (!is_digit(word.front())) {
      words.push_back(usual_spelling(word));
      // A list of vector registers may be written out or as a range, so only its first register is compared.
      if (contains(gap, "{")) scanner.skip_past("}");
      continue;
    }
    if (contains(word, ".") && word.ends_with('e'))
      word += scanner.take_while([](char c) { return is_digit(c) || c == '+' || c == '-'; });
    if (const std::uint64_t number = number_in(word)) numbers.push_back(gap.ends_with('-') ? -number : number);
  }
}

bool looks_like_aarch64(std::string_view line) {
  constexpr auto without_registers = std::to_array<std::string_view>(
      {"b",   "bl",   "svc",   "brk",     "udf",     "bti",     "dmb",     "dsb",   "isb",   "hint",
       "msr", "prfm", "yield", "paciasp", "autiasp", "pacibsp", "autibsp", "retaa", "retab", "xpaclri"});
  const AssemblyText text(line);
  if (text.mnemonic.starts_with("b.") || std::ranges::count(without_registers, text.mnemonic) > 0) return true;
  if (text.words.empty() || !is_letter(text.mnemonic.front())) return false;
  const std::string& first = text.words.front();
  const bool has_list = contains(line, ",");
  if (text.mnemonic == "dc" || text.mnemonic == "ic") return has_list && is_register(text.words.back(), "x");
  if (first == "sp") return text.words.size() > 1 && (text.words[1] == "sp" || is_register(text.words[1], "x"));
  const std::string_view operands = trim(trim(line).substr(Scanner(trim(line)).word().size()));
  const bool comes_first = !operands.starts_with('[') && !operands.starts_with('$');
  // "d0" or "b3" may also be a byte of a dump.
  const bool starts_with_byte = text.mnemonic.size() == 2 && parse_hex(text.mnemonic);
  return comes_first && !starts_with_byte && is_register(first, has_list ? "xwvqdshbzp" : "xw");
}

}  // namespace inquest::locate_aarch64
