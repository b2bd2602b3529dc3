#include "locate/snippet/snippet.h"

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include "arch/instruction.h"
#include "base/terminal_codes.h"
#include "locate/snippet/address_line.h"
#include "locate/snippet/byte_dumps.h"
#include "locate/snippet/code_line.h"
#include "locate/snippet/unplaced_code.h"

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
    line = without_profile_columns(line);
    if (!line.empty() && !line.starts_with("```")) lines.push_back(line);
  }
  return lines;
}

std::size_t extent(const Snippet& run) {
  std::size_t size = 0;
  for (const PastedInstruction& instruction : run.instructions) size += std::max<std::size_t>(instruction.length, 1);
  return std::max(size, run.bytes.size());
}

class PasteReader {
 public:
  explicit PasteReader(const Lines& lines) {
    for (std::size_t at = 0; at < lines.size(); ++at) {
      if (auto run = read_byte_dump(lines, at)) {
        add_dump(std::move(*run));
      } else if (auto line = read_code_line(lines[at], at + 1 < lines.size() ? lines[at + 1] : "")) {
        listing_.push_back(std::move(*line));
      } else {
        read_context(lines[at]);
      }
    }
    end_listing();
    for (Snippet& run : runs_) mark(run);
    std::erase_if(runs_, [](const Snippet& run) {
      return !run.bytes.empty() && std::find(run.known.begin(), run.known.end(), true) == run.known.end();
    });
  }

  std::vector<Snippet> take_code() { return std::move(runs_); }

  std::vector<Snippet> addresses() const {
    std::vector<Snippet> runs;
    for (const PastedAddress& address : addresses_) {
      if (address.offset || address.loaded_at || address.file_offset)
        runs.push_back({.address = address.loaded_at, .marked = 0, .symbol = address.function, .place = address});
    }
    return runs;
  }

 private:
  void add_dump(Snippet run) {
    end_listing();
    if (run.symbol.empty()) run.symbol = std::exchange(label_, {});
    if (!run.place) run.place = std::exchange(latest_place_, std::nullopt);
    runs_.push_back(std::move(run));
  }

  /// `disassemble /m` lists a routine in the order of its source lines, and leaves out what was inlined from other
  /// files.
  void end_listing() {
    const auto by_address = [](const CodeLine& a, const CodeLine& b) { return a.address < b.address; };
    const auto is_out_of_order = [](const CodeLine& a, const CodeLine& b) { return b.address < a.address; };
    const auto jump = std::ranges::adjacent_find(listing_, is_out_of_order);
    std::set<Address> addresses;
    is_by_source_line_ =
        jump != listing_.end() && jump->ends_group && std::ranges::all_of(listing_, [&](const CodeLine& line) {
          return line.has_position && addresses.insert(line.address).second;
        });
    if (is_by_source_line_) std::ranges::sort(listing_, by_address);
    for (const CodeLine& line : std::exchange(listing_, {})) add_line(line);
  }

  void read_address(std::string_view line) {
    if (addresses_.empty() || !continue_kernel_report(line, addresses_.back())) {
      auto address = read_address_line(line);
      if (!address) return;
      // gdb's stop line.
      if (address->loaded_at && line.starts_with("0x")) counters_.insert(*address->loaded_at);
      addresses_.push_back(std::move(*address));
    }
    const PastedAddress& address = addresses_.back();
    if (address.mapping || (!address.module.empty() && contains(line, "# C "))) latest_place_ = address;
  }

  void read_context(std::string_view line) {
    if (!listing_.empty()) listing_.back().ends_group = true;
    // A line of source code starts with its number.
    if (!is_digit(line.front()) || line.ends_with(">:")) end_listing();
    read_address(line);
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
    constexpr std::size_t max_hidden_code = 256;
    const bool may_skip_far = is_by_source_line_ && last_ends_group_;
    return line.address > last_address_ &&
           line.address - last_address_ <= (may_skip_far ? max_hidden_code : max_instruction_length);
  }

  void add_line(const CodeLine& line) {
    if (line.text.empty() && line.content.bytes.empty()) return;
    const bool continues = continues_run(line);
    if (!continues && line.has_unknown_mnemonic && !line.has_arrow) return;
    if (!continues) runs_.push_back({.address = line.address, .place = latest_place_});
    if (!line.module.empty()) runs_.back().place = {.module = line.module};
    Snippet& run = runs_.back();
    const Snippet& content = line.content;
    if (content.architecture != nullptr) run.architecture = content.architecture;
    if (continues && content.bytes.empty()) {
      run.instructions.back().length = line.address - last_address_;
      run.instructions.back().may_hide_code = last_ends_group_;
    }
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
    last_ends_group_ = line.ends_group && line.has_position;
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
  /// The lines of code since the last line that was neither code nor source.
  std::vector<CodeLine> listing_;
  bool is_by_source_line_ = false;
  bool last_ends_group_ = false;
  std::vector<PastedAddress> addresses_;
  /// What a kernel or the JVM said of the code that it prints next.
  std::optional<PastedAddress> latest_place_;
  std::string label_;
  Address last_address_ = 0;
  std::set<Address> arrows_;
  std::set<Address> notes_;
  std::set<Address> counters_;
};

/// `perf annotate` gives an address only to the targets of jumps.
bool has_few_addresses(const std::vector<Snippet>& runs, const Snippet& unplaced) {
  std::size_t placed = 0;
  for (const Snippet& run : runs) {
    if (!run.bytes.empty()) return false;
    placed += run.instructions.size();
  }
  return 2 * placed < unplaced.instructions.size();
}

}  // namespace

std::vector<Snippet> read_paste(std::string_view text) {
  const std::string plain = without_escapes(text);
  const Lines lines = clean_lines(plain);
  if (lines.empty()) fail("it is empty");
  PasteReader reader(lines);
  std::vector<Snippet> runs = reader.take_code();
  if (Snippet unplaced = read_unplaced_code(lines); has_few_addresses(runs, unplaced)) return {std::move(unplaced)};
  if (runs.empty()) runs = reader.addresses();
  if (!runs.empty()) return runs;
  try {
    return {read_hex(join({lines.begin(), lines.end()}, " "), true)};
  } catch (const Error& error) {
    fail("it holds no disassembly, no dump of code and no address, and as bare hex, {}", error.what());
  }
}

Snippet read_bytes(std::string_view text) {
  return read_hex(std::string(text), false);
}

std::size_t best_run(const std::vector<Snippet>& runs) {
  // Kernel Code: lines have no address. If there are several, the first belongs to the fault.
  const auto rank = [](const Snippet& run) {
    return std::tuple(run.marked.has_value(), !run.bytes.empty(),
                      run.address && run.has_code() ? extent(run) : SIZE_MAX);
  };
  const auto worse = [&](const Snippet& a, const Snippet& b) { return rank(a) < rank(b); };
  return static_cast<std::size_t>(std::max_element(runs.begin(), runs.end(), worse) - runs.begin());
}

}  // namespace inquest
