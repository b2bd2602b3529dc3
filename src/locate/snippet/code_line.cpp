#include "locate/snippet/code_line.h"

#include <vector>

#include <algorithm>
#include "locate/cpu/instruction_set.h"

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

/// Reads lldb's "prog[0x1bc7c]".
std::optional<Address> read_file_address(Scanner& line, std::string& module) {
  Scanner ahead = line;
  const std::string_view name = ahead.take_while([](char c) { return c != '[' && !is_space(c); });
  const auto address = !name.empty() && ahead.skip("[") ? ahead.address() : std::nullopt;
  if (!address || !ahead.skip("]") || !(ahead.skip(":") || ahead.rest().starts_with(" <"))) return std::nullopt;
  module = name;
  line = ahead;
  return address;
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

}  // namespace

void read_spaced_bytes(Scanner& line, Snippet& run) {
  for (Scanner ahead = line;; line = ahead) {
    ahead.skip_spaces();
    const std::string_view word = ahead.word();
    if (word.size() == 5 && word[2] == '-' && append_byte(word.substr(0, 2), run)) {
      // WinDbg's `db` puts a dash between the two halves of its sixteen bytes, and then prints them as characters.
      append_byte(word.substr(3), run);
      while (run.bytes.size() < 16 && ahead.skip_spaces() && append_byte(ahead.word(), run)) continue;
      line = Scanner("");
      return;
    }
    if (!append_byte(word, run)) return;
  }
}

void read_text(std::string_view text, CodeLine& line) {
  std::vector<std::string> words;
  for (const std::string_view word : split_words(text)) {
    const std::size_t equals = word.find('=');
    if (word.size() > 3 && word.substr(1, 2) == "s:" && equals != npos) {
      // Dr. Watson prints a shorter note, without a selector, on every line, so that form does not mark the fault.
      line.has_operand_note |= equals > std::string_view("ds:00000000").size();
    } else {
      words.emplace_back(word);
    }
  }
  line.text = join(words, " ");
}

bool append_byte(std::string_view word, Snippet& run) {
  const bool marked = word.size() == 4 && word.front() == '<' && word.back() == '>';
  if (marked) word = word.substr(1, 2);
  if (word.size() == 3 && word.starts_with("0x") && is_hex_digit(word[2]))
    return append_byte(std::string{'0', word[2]}, run);
  if (word.size() == 4 && word.starts_with("0x")) word.remove_prefix(2);
  if (word.size() != 2) return false;
  const bool known = is_hex_digit(word[0]) && is_hex_digit(word[1]);
  if (!known && word != "??") return false;
  if (marked) run.marked = run.bytes.size();
  run.bytes.push_back(known ? static_cast<std::uint8_t>(*parse_hex(word)) : 0);
  run.known.push_back(known);
  return true;
}

bool is_only_bytes(std::string_view text) {
  Snippet scratch;
  const auto words = split_words(text);
  return std::all_of(words.begin(), words.end(), [&](std::string_view word) { return append_byte(word, scratch); });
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
  auto address = read_file_address(scanner, line.module);
  if (!address) address = read_address(scanner);
  if (!address) return std::nullopt;
  line.address = *address;
  scanner.skip_spaces();
  line.has_position = scanner.peek() == '<';
  if (line.has_position && !read_position(scanner, line.content.symbol)) return std::nullopt;
  // In gdb's "0x401136 in main () at a.c:3", "in" is not the instruction of that name.
  if (!line.has_position && scanner.rest().starts_with("in ") && contains(scanner.rest(), " (")) return std::nullopt;

  for (const InstructionSet* set : all_instruction_sets()) {
    if (auto instruction = set->read_instruction(scanner, next, line)) return instruction;
  }
  read_spaced_bytes(scanner, line.content);
  return line.content.bytes.empty() ? std::nullopt : std::optional(line);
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
