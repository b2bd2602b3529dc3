#include "locate/snippet/byte_dumps.h"

#include <algorithm>

#include "base/scanner.h"
#include "locate/cpu/instruction_set.h"
#include "locate/snippet/code_line.h"

namespace inquest {
namespace {

using Lines = std::span<const std::string_view>;

/// Reads the kernel's "Code:" at `lines[at]`, with the lines that it was wrapped onto.
Snippet read_kernel_code(Lines lines, std::size_t& at) {
  Scanner first(lines[at]);
  first.skip_past("Code:");
  for (const InstructionSet* set : all_instruction_sets()) {
    if (auto run = set->read_kernel_code(first)) return std::move(*run);
  }
  std::string text(first.rest());
  const auto after_last_space = [](std::string_view part) { return part.find_last_of(" \t") + 1; };
  for (; at + 1 < lines.size(); ++at) {
    // A line can break inside a byte, whose halves must then be joined.
    const std::string last = text.substr(after_last_space(text));
    const std::string more = (is_only_bytes(last) ? " " : "") + std::string(lines[at + 1]);
    const std::string joined = last + more;
    const std::size_t tail = after_last_space(joined);
    const std::size_t tail_size = joined.size() - tail;
    const bool ends_in_half = tail_size == 1 || (tail_size < 4 && joined[tail] == '<');
    if (!is_only_bytes(std::string_view(joined).substr(0, ends_in_half ? tail : joined.size()))) break;
    text += more;
  }
  Snippet run;
  for (const std::string_view word : split_words(text)) {
    if (!append_byte(word, run)) break;
  }
  return run;
}

/// Go and Valgrind print the bytes from the instruction on, without leading zeros.
Snippet read_instruction_bytes(Lines lines, std::size_t& at) {
  Snippet run{.marked = 0};
  Scanner text(lines[at]);
  text.skip_past("instruction bytes:");
  read_spaced_bytes(text, run);
  while (at + 1 < lines.size() && lines[at + 1].starts_with("0x") && is_only_bytes(lines[at + 1])) {
    text = Scanner(lines[++at]);
    read_spaced_bytes(text, run);
  }
  return run;
}

/// Redis prints the routine from its start to a little past the fault, as one word. Earlier lines say where both are.
Snippet read_redis_dump(Lines lines, std::size_t& at) {
  Snippet run;
  std::string digits;
  const std::size_t heading = at;
  while (at + 1 < lines.size() && std::ranges::all_of(lines[at + 1], is_hex_digit)) digits += lines[++at];
  if (!append_joined_bytes(std::string_view(digits).substr(0, digits.size() / 2 * 2), run)) return run;
  std::optional<Address> fault;
  constexpr std::size_t max_report_lines = 2000;
  for (const std::string_view line : lines.first(heading).last(std::min(heading, max_report_lines))) {
    if (Scanner text(line); text.skip_past("Crashed running the instruction at: ")) fault = text.address();
    if (Scanner text(line); text.skip("Symbol: ")) {
      run.symbol = text.word();
      run.address = text.skip_past("(base: ") ? text.address() : std::nullopt;
    }
    if (Scanner text(line); text.skip("Module: ")) run.place = {.module = std::string(text.word())};
  }
  if (fault && run.address && *fault - *run.address < run.bytes.size()) run.marked = *fault - *run.address;
  return run;
}

}  // namespace

std::optional<Snippet> read_byte_dump(Lines lines, std::size_t& at) {
  const std::string_view line = lines[at];
  std::size_t last = at;
  Snippet run = contains(line, "Code:")                ? read_kernel_code(lines, last)
                : contains(line, "instruction bytes:") ? read_instruction_bytes(lines, last)
                : contains(line, "(hexdump of ")       ? read_redis_dump(lines, last)
                                                       : Snippet();
  // Other logs have fields such as "Code: 11".
  if (run.bytes.size() < 4) return std::nullopt;
  at = last;
  return run;
}

Snippet read_hex(std::string text, bool may_hold_addresses) {
  std::replace_if(text.begin(), text.end(), [](char c) { return c == ',' || c == '"'; }, ' ');
  for (std::size_t at = 0; (at = text.find("\\x", at)) != std::string::npos;) text.replace(at, 2, "  ");
  Snippet run;
  const std::vector<std::string_view> words = split_words(text);
  for (const std::string_view word : words) {
    if (word.size() == 1 && words.size() > 1 && append_byte("0" + std::string(word), run)) continue;
    if (may_hold_addresses && (word.size() == 8 || word.size() == 16) && parse_hex(word)) {
      fail(
          "'{}' could be an address; if it is bytes, put spaces between them or use --bytes, and if it is an address, "
          "write 0x before it",
          word);
    }
    if (!append_byte(word, run) && !append_joined_bytes(word, run)) {
      fail("'{}' is not a byte: give two hex digits for each, or ?? for one that is not known", word.substr(0, 40));
    }
  }
  if (std::find(run.known.begin(), run.known.end(), true) == run.known.end()) fail("it holds no known byte");
  return run;
}

}  // namespace inquest
