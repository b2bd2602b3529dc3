// The layouts are pcHeader, moduledata and _func, in Go's src/runtime/symtab.go and runtime2.go.

#include "binary/elf/go_table.h"

#include <algorithm>

#include "arch/architecture.h"

namespace inquest {
namespace {

constexpr std::uint32_t magic_of_1_18 = 0xfffffff0, magic_of_1_20 = 0xfffffff1;
/// Offsets in _func.
constexpr std::uint64_t name_field = 4, frame_size_field = 16, file_field = 20, line_field = 24, unit_field = 32;
/// FuncFlagTopFrame and FuncFlagSPWrite, in internal/abi/symtab.go.
constexpr std::uint32_t is_top_frame = 1, writes_stack_pointer = 2;

/// Since Go 1.26 the table leaves the start of the code to moduledata::text, which is in a section of its own.
Address text_in_module_data(const ElfFile& file, std::size_t word) {
  constexpr std::size_t text_index = 22;
  return ByteReader(file.content(file.find_section(".go.module")), "Go's module data")
      .seek(text_index * word)
      .read_word(word);
}

}  // namespace

std::optional<GoTable> GoTable::of(const ElfFile& file) {
  const auto* section = file.find_section(".gopclntab");
  if (section == nullptr) section = file.find_section(".data.rel.ro.gopclntab");
  if (section == nullptr) return std::nullopt;
  try {
    GoTable table;
    table.bytes_ = file.content(section);
    ByteReader header(table.bytes_, "Go's function table");
    const auto magic = header.read<std::uint32_t>();
    table.pc_quantum_ = header.seek(6).read<std::uint8_t>();
    const std::size_t word = header.read<std::uint8_t>();
    if ((magic != magic_of_1_18 && magic != magic_of_1_20) || (word != 4 && word != 8)) return std::nullopt;
    table.flag_field_ = magic == magic_of_1_18 ? 37 : 41;
    table.function_count_ = std::min<std::uint64_t>(header.read_word(word), table.bytes_.size() / 8);
    header.take(word);
    table.text_ = header.read_word(word);
    for (std::uint64_t* part : {&table.names_, &table.units_, &table.files_, &table.values_, &table.functions_})
      *part = header.read_word(word);
    if (table.text_ == 0) table.text_ = text_in_module_data(file, word);
    return table;
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::uint32_t GoTable::number_at(std::uint64_t offset) const {
  return saturating_add(offset, 4) <= bytes_.size() ? ByteReader(bytes_, "").seek(offset).read<std::uint32_t>() : 0;
}

std::string_view GoTable::text_at(std::uint64_t offset) const {
  return offset < bytes_.size() ? ByteReader(bytes_, "").seek(offset).read_string() : "";
}

/// The table has a pair of numbers for each function, its start and its record, and then the end of the last one.
std::optional<GoTable::Function> GoTable::find(Address address) const {
  const auto start_of = [&](std::uint64_t index) { return text_ + number_at(functions_ + 8 * index); };
  if (address < start_of(0) || address >= start_of(function_count_)) return std::nullopt;
  std::uint64_t low = 0;
  for (std::uint64_t high = function_count_; high - low > 1;) {
    const std::uint64_t middle = low + (high - low) / 2;
    (start_of(middle) <= address ? low : high) = middle;
  }
  const Function function{{start_of(low), start_of(low + 1)}, functions_ + number_at(functions_ + 8 * low + 4)};
  // Go's own linker also lists the C functions that it links, without their frame sizes.
  return number_at(function.record + frame_size_field) != 0 ? std::optional(function) : std::nullopt;
}

/// Each of a function's tables is pairs of variable-length numbers: a signed change of the value, and a length of code.
std::optional<std::int32_t> GoTable::value_at(const Function& function, std::uint64_t field, Address address) const {
  std::uint64_t next = saturating_add(values_, number_at(function.record + field));
  const auto read_number = [&] {
    std::uint32_t number = 0;
    for (unsigned shift = 0; shift < 32 && next < bytes_.size(); shift += 7) {
      number |= (bytes_[next] & 0x7fU) << shift;
      if (bytes_[next++] < 0x80) break;
    }
    return number;
  };
  std::uint32_t value = UINT32_MAX;
  for (Address end = function.start; next < bytes_.size();) {
    const std::uint32_t change = read_number();
    if (change == 0 && end != function.start) break;
    value += (change >> 1) ^ -(change & 1);
    end += read_number() * pc_quantum_;
    if (address < end) return static_cast<std::int32_t>(value);
  }
  return std::nullopt;
}

std::optional<Range> GoTable::function_at(Address address) const {
  return find(address);
}

SourceFrame GoTable::describe(Address address) const {
  const auto function = find(address);
  if (!function) return {};
  SourceFrame frame{.function = std::string(text_at(names_ + number_at(function->record + name_field)))};
  const auto file = value_at(*function, file_field, address);
  if (!file || *file < 0) return frame;
  const std::uint64_t slot = std::uint64_t{number_at(function->record + unit_field)} + *file;
  frame.file = text_at(files_ + number_at(units_ + 4 * slot));
  frame.line = std::max(0, value_at(*function, line_field, address).value_or(0));
  return frame;
}

std::optional<UnwindRule> GoTable::unwind_rule(Address address, const Architecture& architecture) const {
  const auto function = find(address);
  const auto size = function ? value_at(*function, frame_size_field, address) : std::nullopt;
  if (!function || !size || *size < 0) return std::nullopt;
  const std::string_view name = text_at(names_ + number_at(function->record + name_field));
  const std::int64_t pushed = architecture.pushed_by_call();
  UnwindRule rule{.cfa_register = architecture.sp, .cfa_offset = *size + pushed};
  if (pushed != 0 || *size > 0) {
    // With a link register, Go saves it at the bottom of the frame.
    rule.saved.push_back({.reg = architecture.pc, .offset = pushed != 0 ? -pushed : -std::int64_t{*size}});
  } else {
    constexpr std::uint8_t register_plus_offset = 0x92;  // DW_OP_bregx
    rule.saved.push_back({.reg = architecture.pc,
                          .expression = {{register_plus_offset, static_cast<std::uint64_t>(architecture.link), 0}},
                          .is_value = true});
  }
  // The signal handler's entry is marked as a top frame, but the kernel's signal frame is above it.
  const std::uint32_t flags = number_at(function->record + flag_field_);
  rule.is_outermost = (flags & (is_top_frame | writes_stack_pointer)) != 0 && name != "runtime.sigtramp";
  // The signal handler makes it look as if the interrupted instruction had called these.
  rule.is_signal_frame = name == "runtime.sigpanic" || name == "runtime.asyncPreempt";
  return rule;
}

}  // namespace inquest
