#include "locate/snippet/snippet.h"

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include "arch/instruction.h"
#include "base/terminal_codes.h"
#include "locate/cpu/instruction_set.h"
#include "locate/snippet/code_line.h"

namespace inquest {
namespace {

using Lines = std::vector<std::string_view>;

/// Drops NULs, and the colour codes that a terminal's log keeps.
std::string without_escapes(std::string_view text) {
  std::string plain = std::string(text) + '\n';
  std::erase(plain, '\0');
  remove_terminal_codes(plain);
  return plain;
}

/// Without indentation or the quote marks of mail.
Lines clean_lines(std::string_view text) {
  Lines lines;
  for (std::string_view line : split(text, '\n')) {
    for (line = trim(line); line.starts_with('>');) line = trim(line.substr(1));
    if (!line.empty() && !line.starts_with("```")) lines.push_back(line);
  }
  return lines;
}

std::size_t extent(const Snippet& run) {
  std::size_t size = 0;
  for (const PastedInstruction& instruction : run.instructions) size += std::max<std::size_t>(instruction.length, 1);
  return std::max(size, run.bytes.size());
}

bool is_only_bytes(std::string_view text) {
  Snippet scratch;
  const auto words = split_words(text);
  return std::all_of(words.begin(), words.end(), [&](std::string_view word) { return append_byte(word, scratch); });
}

/// Reads the kernel's "Code:" at `lines[at]`, with the lines that it was wrapped onto.
Snippet read_kernel_code(const Lines& lines, std::size_t& at) {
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

class PasteReader {
 public:
  std::vector<Snippet> read(const Lines& lines) {
    for (std::size_t at = 0; at < lines.size(); ++at) {
      if (const auto line = read_code_line(lines[at], at + 1 < lines.size() ? lines[at + 1] : "")) {
        add_line(*line);
      } else if (contains(lines[at], "Code:")) {
        add_kernel_run(read_kernel_code(lines, at));
      } else {
        read_context(lines[at]);
      }
    }
    for (Snippet& run : runs_) mark(run);
    std::erase_if(runs_, [](const Snippet& run) {
      return !run.bytes.empty() && std::find(run.known.begin(), run.known.end(), true) == run.known.end();
    });
    return std::move(runs_);
  }

 private:
  void add_kernel_run(Snippet run) {
    // Other logs have fields such as "Code: 11".
    if (run.bytes.size() < 4) return;
    run.symbol = std::exchange(label_, {});
    runs_.push_back(std::move(run));
  }

  void read_context(std::string_view line) {
    if (std::string label = read_label(line); !label.empty()) {
      // A 32-bit kernel names the routine after its bytes.
      const bool follows = contains(line, "EIP: ") && !runs_.empty() && !runs_.back().address;
      (follows && runs_.back().symbol.empty() ? runs_.back().symbol : label_) = std::move(label);
    }
    for (const std::string_view name : {"(pc=0x", "eip=", "rip="}) {
      Scanner scanner(line);
      if (!scanner.skip_past(name)) continue;
      if (const auto pc = parse_hex(scanner.hex_digits())) counters_.insert(*pc);
    }
  }

  bool continues_run(const CodeLine& line) const {
    if (runs_.empty() || !runs_.back().address) return false;
    const Snippet& run = runs_.back();
    if (run.bytes.empty() != line.content.bytes.empty()) return false;
    if (!run.bytes.empty()) return line.address == *run.address + run.bytes.size();
    return line.address > last_address_ && line.address - last_address_ <= max_instruction_length;
  }

  void add_line(const CodeLine& line) {
    if (line.text.empty() && line.content.bytes.empty()) return;
    const bool continues = continues_run(line);
    if (!continues && line.has_unknown_mnemonic && !line.has_arrow) return;
    if (!continues) runs_.push_back({.address = line.address});
    Snippet& run = runs_.back();
    const Snippet& content = line.content;
    if (content.architecture != nullptr) run.architecture = content.architecture;
    if (continues && content.bytes.empty()) run.instructions.back().length = line.address - last_address_;
    if (!line.text.empty() && (!continues || !run.instructions.empty())) run.instructions.push_back({0, line.text});
    // A line without text holds the rest of a long instruction.
    if (!run.instructions.empty()) run.instructions.back().length += content.bytes.size();
    run.bytes.insert(run.bytes.end(), content.bytes.begin(), content.bytes.end());
    run.known.insert(run.known.end(), content.known.begin(), content.known.end());

    if (!content.symbol.empty()) label_ = content.symbol;
    if (!continues || ((line.has_arrow || line.has_operand_note) && !label_.empty())) run.symbol = label_;
    if (line.has_arrow) arrows_.insert(line.address);
    if (line.has_operand_note) notes_.insert(line.address);
    last_address_ = line.address;
  }

  /// Marks the faulting instruction: by an arrow, else by an operand note, else by the program counter's value.
  /// A kind of mark that occurs more than once in the run is ignored.
  void mark(Snippet& run) const {
    if (!run.address) return;
    const Address end = saturating_add(*run.address, extent(run));
    for (const std::set<Address>* marks : {&arrows_, &notes_, &counters_}) {
      const auto first = marks->lower_bound(*run.address);
      if (first == marks->end() || *first >= end) continue;
      if (const auto second = std::next(first); second != marks->end() && *second < end) continue;
      run.marked = *first - *run.address;
      return;
    }
  }

  std::vector<Snippet> runs_;
  std::string label_;
  Address last_address_ = 0;
  std::set<Address> arrows_;
  std::set<Address> notes_;
  std::set<Address> counters_;
};

/// With `may_hold_addresses`, a word of 8 or 16 hex digits is refused: it could be an address or bytes.
Snippet read_hex(std::string text, bool may_hold_addresses) {
  std::replace_if(text.begin(), text.end(), [](char c) { return c == ',' || c == '"'; }, ' ');
  for (std::size_t at = 0; (at = text.find("\\x", at)) != std::string::npos;) text.replace(at, 2, "  ");
  Snippet run;
  for (const std::string_view word : split_words(text)) {
    if (may_hold_addresses && (word.size() == 8 || word.size() == 16) && parse_hex(word)) {
      fail("'{}' could be an address; if it is bytes, put spaces between them or use --bytes", word);
    }
    if (!append_byte(word, run) && !append_joined_bytes(word, run)) {
      fail("'{}' is not a byte: give two hex digits for each, or ?? for one that is not known", word.substr(0, 40));
    }
  }
  if (std::find(run.known.begin(), run.known.end(), true) == run.known.end()) fail("it holds no known byte");
  return run;
}

}  // namespace

std::vector<Snippet> read_paste(std::string_view text) {
  const std::string plain = without_escapes(text);
  const Lines lines = clean_lines(plain);
  if (lines.empty()) fail("it is empty");
  std::vector<Snippet> runs = PasteReader().read(lines);
  if (!runs.empty()) return runs;
  try {
    return {read_hex(join({lines.begin(), lines.end()}, " "), true)};
  } catch (const Error& error) {
    fail("it holds no disassembly with addresses and no Code: line, and as bare hex, {}", error.what());
  }
}

Snippet read_bytes(std::string_view text) {
  return read_hex(std::string(text), false);
}

std::size_t best_run(const std::vector<Snippet>& runs) {
  // Kernel Code: lines have no address. If there are several, the first belongs to the fault.
  const auto rank = [](const Snippet& run) {
    return std::tuple(run.marked.has_value(), !run.bytes.empty(), run.address ? extent(run) : SIZE_MAX);
  };
  const auto worse = [&](const Snippet& a, const Snippet& b) { return rank(a) < rank(b); };
  return static_cast<std::size_t>(std::max_element(runs.begin(), runs.end(), worse) - runs.begin());
}

}  // namespace inquest
