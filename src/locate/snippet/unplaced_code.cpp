#include "locate/snippet/unplaced_code.h"

#include <algorithm>

#include "base/scanner.h"
#include "locate/cpu/instruction_set.h"
#include "locate/snippet/code_line.h"

namespace inquest {
namespace {

/// perf draws arrows and rules with characters outside ASCII.
void skip_drawing(Scanner& text) {
  text.take_while([](char c) { return is_space(c) || c == '|' || c == '?' || static_cast<unsigned char>(c) > 127; });
}

void skip_label(Scanner& text) {
  Scanner ahead = text;
  const bool has_name = !ahead.take_while([](char c) { return is_word_char(c) || c == '.' || c == '$'; }).empty();
  if (has_name && ahead.skip(":") && !ahead.skip(":")) text = ahead;
  skip_drawing(text);
}

std::optional<CodeLine> read_line(std::string_view line) {
  Scanner text(line);
  const bool has_arrow = text.skip("=>") || text.skip("->");
  text.skip_spaces();
  // `objdump --no-addresses` and a cut paste of gdb's keep the position.
  if (text.peek() == '<' && text.skip_past(">:")) text.skip_spaces();
  skip_label(text);
  for (const InstructionSet* set : all_instruction_sets()) {
    auto read = set->read_instruction(text, "", {.has_arrow = has_arrow});
    if (read && !read->text.empty() && set->is_assembly(read->text)) return read;
  }
  return std::nullopt;
}

}  // namespace

std::string_view without_profile_columns(std::string_view line) {
  Scanner text(line);
  for (Scanner ahead = text;
       !ahead.digits().empty() && (ahead.skip(".") || ahead.skip(",")) && ahead.digits().size() == 2; text = ahead) {
    ahead.skip("%");
    if (!ahead.skip_spaces()) break;
  }
  text.skip(":");
  if (text.rest().size() < line.size() || static_cast<unsigned char>(text.peek()) > 127 || text.peek() == '|')
    skip_drawing(text);
  return text.rest();
}

Snippet read_unplaced_code(std::span<const std::string_view> lines) {
  Snippet run;
  bool has_operands = false, all_have_bytes = true;
  std::optional<std::size_t> marked_instruction;
  for (const std::string_view line : lines) {
    const auto read = read_line(line);
    if (!read) {
      // objdump wraps the bytes of a long instruction.
      if (!run.bytes.empty() && is_only_bytes(line)) {
        Scanner rest(line);
        read_spaced_bytes(rest, run);
        run.instructions.back().length += split_words(line).size();
      }
      if (run.instructions.empty() && run.symbol.empty()) run.symbol = read_label(line);
      continue;
    }
    const Snippet& content = read->content;
    if (content.architecture != nullptr) run.architecture = content.architecture;
    if (read->has_arrow) marked_instruction = run.instructions.size();
    run.instructions.push_back({content.bytes.size(), read->text});
    run.bytes.insert(run.bytes.end(), content.bytes.begin(), content.bytes.end());
    run.known.insert(run.known.end(), content.known.begin(), content.known.end());
    all_have_bytes = all_have_bytes && !content.bytes.empty();
    has_operands = has_operands || read->text.find_first_of(",%[") != std::string::npos;
  }
  if (!has_operands) return {};
  if (!all_have_bytes) {
    run.bytes.clear();
    run.known.clear();
    for (PastedInstruction& instruction : run.instructions) instruction.length = 0;
  }
  if (marked_instruction && all_have_bytes) {
    run.marked = 0;
    for (std::size_t i = 0; i < *marked_instruction; ++i) *run.marked += run.instructions[i].length;
  } else {
    run.marked_instruction = marked_instruction;
  }
  return run;
}

}  // namespace inquest
