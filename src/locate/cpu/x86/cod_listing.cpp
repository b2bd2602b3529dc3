#include <algorithm>
#include <deque>
#include <set>

#include "arch/decoders/zydis_support.h"
#include "arch/x86_32.h"
#include "arch/x86_64.h"
#include "base/scanner.h"
#include "locate/cpu/instruction_set.h"
#include "locate/cpu/x86/cod_operands.h"
#include "locate/images/formats.h"
#include "locate/images/unlinked_image.h"

namespace inquest {
namespace {

/// Each run of consecutive offsets gets its own address range, this far from the previous one.
constexpr Address block_spacing = Address{1} << 32;
constexpr std::size_t max_line_length = 1 << 20;
/// Each part of a routine has a copy of its name. The copies may total this many times the listing's size.
constexpr std::size_t max_name_expansion = 4;

const Architecture& architecture_of_listing(std::string_view text) {
  // Only 32-bit listings have a .model line, but an excerpt may have lost it.
  const bool uses_wide_registers = contains(text, "[rsp") || contains(text, " rax") || contains(text, " rcx");
  const bool uses_narrow_stack = contains(text, "[esp") || contains(text, "[ebp");
  const bool has_model = contains(text, "\t.model") || contains(text, " .model");
  return has_model || (uses_narrow_stack && !uses_wide_registers) ? x86_32::architecture : x86_64::architecture;
}

/// An MSVC assembly listing with machine code (/FAcs).
class Listing final : public UnlinkedImage {
 public:
  explicit Listing(std::string_view text) : UnlinkedImage(architecture_of_listing(text)) {
    has_c_decoration_ = instruction_set.decorates_c_names(architecture);
    name_budget_ = (1 << 20) + max_name_expansion * text.size();
    for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
      end = std::min(text.find('\n', start), text.size());
      if (end - start > max_line_length)
        fail("a line is longer than the limit of {} bytes", with_commas(max_line_length));
      read_line(text.substr(start, end - start));
    }
    end_block();
    if (blocks.empty()) fail("the listing holds no code bytes; compile with /FAcs and without /GL");
    if (!open_routine_.symbol.empty()) caveats.push_back("the listing is truncated inside " + open_routine_.symbol);
    resolve_references();
    finish_reading();
  }

  std::vector<SourcePlace> source_at(Address address) override {
    const Line* line = find_range(lines_, address);
    if (line == nullptr || line->number == 0) return {};
    return {{"", files_[line->file], line->number}};
  }

  std::string instruction_text(Address address) const override {
    const Line* line = find_range(lines_, address);
    return line != nullptr && line->start == address ? line->text : "";
  }

  std::string source_text(Address address) const override {
    const Line* line = find_range(lines_, address);
    return line != nullptr ? source_texts_[line->source] : "";
  }

 private:
  struct Line : Range {
    std::string text;
    std::size_t file = 0;
    std::size_t source = 0;
    int number = 0;
  };

  void read_line(std::string_view text) {
    Scanner line(text);
    const bool indented = line.skip_spaces();
    if (line.skip(";")) return read_comment(line);
    if (!open_routine_.symbol.empty() && read_code(line)) return;
    const std::string_view first = line.word();
    line.skip_spaces();
    const std::string_view second = line.word();
    if (first == "PUBLIC") {
      public_symbols_.emplace(second);
    } else if (second == "PROC") {
      begin_routine(first, line);
    } else if (second == "ENDP") {
      end_block();
      open_routine_ = {};
    } else if (second == "SEGMENT") {
      // Unwind tables refer to every routine, but those references are not calls.
      in_unwind_data_ = contains(first, "pdata") || contains(first, "xdata");
    } else if (second == "DD" || second == "DQ") {
      if (!indented && !in_unwind_data_) variables_.push_back({{next_data_, next_data_}, std::string(first)});
      read_data(trim(text.substr(static_cast<std::size_t>(second.data() - text.data()))));
    } else if (first == "DD" || first == "DQ") {
      read_data(trim(text));
    }
  }

  void read_comment(Scanner line) {
    line.skip_spaces();
    if (line.skip("File ")) {
      files_.emplace_back(trim(line.rest()));
      return;
    }
    const bool without_text = line.skip("Line ");
    const auto number = line.number();
    line.skip_spaces();
    if (!number || *number > INT32_MAX || (!without_text && !line.skip(":"))) return;
    // If several source lines precede the code, it belongs to the last.
    line_number_ = static_cast<int>(*number);
    source_texts_.emplace_back(trim(line.rest()));
  }

  void begin_routine(std::string_view symbol, Scanner rest) {
    end_block();
    std::string_view readable = rest.skip_past(";") ? trim(rest.rest()) : "";
    if (readable.ends_with("COMDAT")) readable = trim(readable.substr(0, readable.size() - 6));
    if (readable.ends_with(',')) readable.remove_suffix(1);
    open_routine_ = {{}, std::string(symbol), false, std::string(readable)};
    // x64 funclets are listed twice.
    is_repeat_ = !defined_.emplace(symbol, 0).second;
    line_number_ = 0;
  }

  /// Reads a line that starts with an offset, or the continuation line of a long instruction.
  bool read_code(Scanner line) {
    if (!awaits_text_) {
      const std::string_view digits = line.word();
      const auto offset =
          digits.size() >= 5 && digits.size() <= 8 && is_digit(digits[0]) ? parse_hex(digits) : std::nullopt;
      if (!offset) return false;
      if (*offset != next_offset_ || bytes_.empty()) begin_block(*offset);
      instruction_start_ = bytes_.size();
    }
    for (Scanner ahead = line;; line = ahead) {
      ahead.skip_spaces();
      const std::string_view word = ahead.word();
      // Bytes are in lower case; "DD" and "DB" are directives.
      const auto is_lower_hex = [](char c) { return is_digit(c) || (c >= 'a' && c <= 'f'); };
      if (word.size() != 2 || !is_lower_hex(word[0]) || !is_lower_hex(word[1])) break;
      bytes_.push_back(static_cast<std::uint8_t>(*parse_hex(word)));
      ++next_offset_;
    }
    awaits_text_ = trim(line.rest()).empty();
    if (!awaits_text_ && !is_repeat_) add_instruction(line.rest());
    return true;
  }

  void begin_block(Address offset) {
    end_block();
    block_start_ += block_spacing;
    next_offset_ = offset;
  }

  void end_block() {
    awaits_text_ = false;
    if (!bytes_.empty() && !is_repeat_) {
      const std::size_t name_size = open_routine_.symbol.size() + open_routine_.name.size();
      if (name_size > name_budget_) fail("the listing is damaged: a routine's offsets break off too often");
      name_budget_ -= name_size;
      const Range range{block_start_, block_start_ + bytes_.size()};
      blocks.push_back({range, storage_.emplace_back(std::move(bytes_))});
      Address& entry = defined_[open_routine_.symbol];
      Definition part{range, open_routine_.symbol, false, open_routine_.name};
      if (entry == 0) {
        entry = range.start;
      } else {
        // On 32-bit x86, a routine's unwind funclets are listed separately, with their own offsets.
        part.name = (part.name.empty() ? routine_name(part.symbol, has_c_decoration_) : part.name) + " (funclet)";
        part.symbol += "$funclet";
      }
      routines_.push_back(std::move(part));
    }
    bytes_.clear();
  }

  void add_instruction(std::string_view text) {
    const ByteView code = ByteView(bytes_).subspan(instruction_start_);
    const Address start = block_start_ + instruction_start_;
    const auto words = split_words(text);
    const Line& line = lines_.emplace_back(Line{{start, start + code.size()},
                                                join({words.begin(), words.end()}, " "),
                                                files_.size() - 1,
                                                source_texts_.size() - 1,
                                                line_number_});
    const std::vector<std::string_view> symbols = locate_x86::linked_symbols(line.text);
    if (symbols.empty()) return;
    if (words.front() == "DD" || words.front() == "DQ") {
      placeholders_.push_back(line);
      return;
    }
    ZydisInstruction decoded;
    if (!decoded.decode(architecture.pointer_size, code)) return;
    const auto& raw = decoded.info.raw;
    const auto add = [&](std::size_t offset, std::size_t bits, std::string_view symbol) {
      const bool is_jump_to_label = raw.imm[0].is_relative != 0 && symbol.starts_with('$');
      if (bits < 32 || is_jump_to_label) return;
      placeholders_.push_back({start + offset, start + offset + bits / 8});
      named_references_.emplace(symbol, Reference{start + offset, 0, instruction_set.use_of_field(code, offset)});
    };
    // In `mov [global], 0`, only the text shows which zero field is the placeholder.
    const bool immediate_is_symbol = contains(line.text, "OFFSET") || raw.disp.size == 0;
    if (immediate_is_symbol) add(raw.imm[0].offset, raw.imm[0].size, symbols.back());
    if (!immediate_is_symbol || symbols.size() > 1 || raw.imm[0].size == 0)
      add(raw.disp.offset, raw.disp.size, symbols.front());
  }

  void read_data(std::string_view text) {
    if (in_unwind_data_) return;
    for (const std::string_view symbol : locate_x86::linked_symbols(text))
      named_references_.emplace(symbol, Reference{next_data_, 0, Reference::table});
    ++next_data_;
  }

  /// A routine that is not PUBLIC can be called only from this listing, even if other files use the same name.
  void resolve_references() {
    for (Definition& routine : routines_) {
      routine.is_global = public_symbols_.empty() || public_symbols_.contains(routine.symbol);
      if (routine.is_global) continue;
      for (auto [entry, end] = named_references_.equal_range(routine.symbol); entry != end; ++entry) {
        local_references_.push_back({entry->second.site, routine.start, entry->second.kind});
      }
      named_references_.erase(routine.symbol);
    }
  }

  std::deque<Bytes> storage_;
  std::vector<Line> lines_;
  std::vector<std::string> files_{""};
  std::vector<std::string> source_texts_{""};
  std::set<std::string, std::less<>> public_symbols_;
  std::map<std::string, Address, std::less<>> defined_;

  Definition open_routine_;
  Bytes bytes_;
  Address block_start_ = 0;
  Address next_offset_ = 0;
  Address next_data_ = 1;
  std::size_t instruction_start_ = 0;
  std::size_t name_budget_ = 0;
  int line_number_ = 0;
  bool awaits_text_ = false;
  bool is_repeat_ = false;
  bool in_unwind_data_ = false;
};

}  // namespace

std::unique_ptr<CodeImage> read_listing(std::string_view text) {
  return std::make_unique<Listing>(text);
}

}  // namespace inquest
