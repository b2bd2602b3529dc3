#include "locate/snippet/code_line.h"

#include <algorithm>

#include "arch/aarch64_decoder.h"
#include "arch/zydis_support.h"
#include "locate/snippet/aarch64_syntax.h"
#include "locate/snippet/mnemonics.h"

namespace inquest {
namespace {

constexpr auto npos = std::string_view::npos;

std::string without_offset(std::string_view name) {
  const std::size_t plus = name.rfind('+');
  if (plus != npos && plus + 1 < name.size() && is_hex_digit(name[plus + 1])) name = name.substr(0, plus);
  return std::string(trim(name));
}

bool skip_arrow(Scanner& line) {
  if (line.skip("FAULT")) line.skip_spaces();
  const bool found = line.skip("=>") || line.skip("->");
  line.skip_spaces();
  return found;
}

std::optional<Address> read_address(Scanner& line) {
  const bool prefixed = line.skip("0x");
  std::string digits(line.hex_digits());
  if (line.skip("`")) digits += line.hex_digits();
  // Only objdump prints short addresses without "0x", and it puts a colon after them.
  if (!prefixed && digits.size() < 8 && line.peek() != ':') return std::nullopt;
  if (prefixed && digits.size() <= 2) return std::nullopt;
  return line.skip(":") || is_space(line.peek()) ? parse_hex(digits) : std::nullopt;
}

/// Reads "<name+4>:", whose name may hold ">::".
bool read_position(Scanner& line, std::string& symbol) {
  const std::string_view rest = line.rest();
  std::size_t end = rest.find(">:");
  while (end != npos && rest.substr(end + 2).starts_with(':')) end = rest.find(">:", end + 2);
  if (end == npos) return false;
  symbol = without_offset(rest.substr(1, end - 1));
  line = Scanner(rest.substr(end + 2));
  return true;
}

void read_spaced_bytes(Scanner& line, Snippet& run) {
  for (Scanner ahead = line;; line = ahead) {
    ahead.skip_spaces();
    const std::string_view word = ahead.word();
    if (word.size() == 5 && word[2] == '-' && append_byte(word.substr(0, 2), run)) {
      // WinDbg's `db` parts its sixteen bytes with a dash, and follows them with their characters.
      append_byte(word.substr(3), run);
      while (run.bytes.size() < 16 && ahead.skip_spaces() && append_byte(ahead.word(), run)) continue;
      line = Scanner("");
      return;
    }
    if (!append_byte(word, run)) return;
  }
}

bool is_one_instruction(ByteView bytes) {
  ZydisInstruction instruction;
  const auto fits = [&](unsigned size) {
    return instruction.decode(size, bytes) && instruction.info.length == bytes.size();
  };
  return fits(4) || fits(8);
}

bool could_be_mnemonic(std::string_view word) {
  return std::ranges::all_of(word, is_word_char) && !std::ranges::all_of(word, is_hex_digit) && is_letter(word.front());
}

/// Drops notes such as "ds:0023:00000010=????????", and evens out the spaces.
void read_text(std::string_view text, CodeLine& line) {
  std::vector<std::string> words;
  for (const std::string_view word : split_words(text)) {
    const std::size_t equals = word.find('=');
    if (word.size() > 3 && word.substr(1, 2) == "s:" && equals != npos) {
      // Dr. Watson's shorter form, without a selector, stands on every line.
      line.has_operand_note |= equals > std::string_view("ds:00000000").size();
    } else {
      words.emplace_back(word);
    }
  }
  line.text = join(words, " ");
}

/// Reads what follows the address, if it is AArch64 assembly: alone, or after its word or its four bytes.
bool read_aarch64(Scanner scanner, CodeLine& line) {
  Snippet content{.symbol = line.content.symbol, .is_aarch64 = true};
  scanner.skip_spaces();
  if (!looks_like_aarch64(scanner.rest())) {
    if (Scanner ahead = scanner; append_word(ahead.word(), content)) {
      scanner = ahead;
    } else {
      while (content.bytes.size() < 4 && append_byte(scanner.word(), content)) scanner.skip_spaces();
    }
    if (content.bytes.size() != 4) return false;
    const std::string mnemonic = Aarch64Text(scanner.rest()).mnemonic;
    const bool is_shared =
        (mnemonic == "ret" || mnemonic == "nop") && aarch64::disassemble(content.bytes, 0) == mnemonic;
    if (!is_shared && mnemonic != ".inst" && mnemonic != ".word" && !looks_like_aarch64(scanner.rest())) return false;
  }
  line.content = std::move(content);
  read_text(scanner.rest(), line);
  return true;
}

}  // namespace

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
  run.is_aarch64 = true;
  return true;
}

bool append_byte(std::string_view word, Snippet& run) {
  const bool marked = word.size() == 4 && word.front() == '<' && word.back() == '>';
  if (marked) word = word.substr(1, 2);
  if (word.size() == 4 && word.starts_with("0x")) word.remove_prefix(2);
  if (word.size() != 2) return false;
  const bool known = is_hex_digit(word[0]) && is_hex_digit(word[1]);
  if (!known && word != "??") return false;
  if (marked) run.marked = run.bytes.size();
  run.bytes.push_back(known ? static_cast<std::uint8_t>(*parse_hex(word)) : 0);
  run.known.push_back(known);
  return true;
}

bool append_joined_bytes(std::string_view word, Snippet& run) {
  // "fadd" is the one mnemonic that is spelt like whole bytes.
  if (word.empty() || word.size() % 2 != 0 || to_lower(word) == "fadd") return false;
  for (std::size_t i = 0; i < word.size(); i += 2) {
    if (!append_byte(word.substr(i, 2), run)) return false;
  }
  return true;
}

std::optional<CodeLine> read_code_line(std::string_view text, std::string_view next) {
  CodeLine line;
  Scanner scanner(text);
  line.has_arrow = skip_arrow(scanner);
  const auto address = read_address(scanner);
  if (!address) return std::nullopt;
  line.address = *address;
  scanner.skip_spaces();
  if (scanner.peek() == '<' && !read_position(scanner, line.content.symbol)) return std::nullopt;

  if (read_aarch64(scanner, line)) return line;
  read_spaced_bytes(scanner, line.content);
  if (!line.content.bytes.empty()) {
    const bool is_instruction = starts_with_mnemonic(scanner.rest()) || is_one_instruction(line.content.bytes);
    if (is_instruction) read_text(scanner.rest(), line);
    return line;
  }
  scanner.skip_spaces();
  const std::string_view first = Scanner(scanner).word();
  line.has_unknown_mnemonic = !starts_with_mnemonic(first) && (first == "(bad)" || could_be_mnemonic(first));
  if (line.has_unknown_mnemonic || starts_with_mnemonic(first)) {
    read_text(scanner.rest(), line);
    return line;
  }
  // Stack and memory dumps also read "address, hex", so joined bytes need a mnemonic after them.
  if (!append_joined_bytes(scanner.word(), line.content)) return std::nullopt;
  read_text(scanner.rest(), line);
  if (line.text.empty() && starts_with_mnemonic(next)) read_text(next, line);
  if (starts_with_mnemonic(line.text)) return line;
  const bool is_code = could_be_mnemonic(Scanner(line.text).word()) && is_one_instruction(line.content.bytes);
  return is_code ? std::optional(line) : std::nullopt;
}

std::string read_label(std::string_view text) {
  Scanner line(text);
  if (line.skip("function:")) return std::string(trim(line.rest()));
  if (line.skip("# C ") || line.skip("# V ")) return line.skip_past("]") ? without_offset(line.rest()) : "";
  if (line.skip_past("RIP: ") || line.skip_past("EIP: ") || line.skip_past("EIP is at ") || line.skip_past("pc : ")) {
    for (const std::string_view word : split_words(line.rest())) {
      if (contains(word, "+0x")) return without_offset(word.substr(word.rfind(':') + 1));
    }
    return {};
  }
  if (!text.ends_with(':')) return {};
  text.remove_suffix(1);
  if (Scanner dump(text); dump.skip("Dump of assembler code for function ")) return std::string(dump.rest());
  if (std::string symbol; !line.hex_digits().empty() && line.skip_spaces() && line.peek() == '<') {
    return read_position(line, symbol) ? symbol : "";
  }
  const std::size_t module_end = text.find_first_of("!` \t");
  if (module_end == npos || is_space(text[module_end])) return {};
  text.remove_prefix(module_end + 1);
  return contains(text, "_lldb_unnamed_symbol") ? "" : without_offset(text.substr(0, text.find(" [")));
}

}  // namespace inquest
