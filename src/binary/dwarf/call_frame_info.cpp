#include "binary/dwarf/call_frame_info.h"

#include <dwarf.h>

#include <array>
#include <cstdlib>
#include <memory>
#include <span>

#include "arch/architecture.h"

namespace inquest {
namespace {

DwarfExpression copy_expression(std::span<const Dwarf_Op> operations) {
  DwarfExpression expression;
  for (const Dwarf_Op& op : operations) expression.push_back({op.atom, op.number, op.number2});
  return expression;
}

SavedRegister saved_register(Register reg, std::span<const Dwarf_Op> ops) {
  SavedRegister saved{.reg = reg};
  if (ops.size() == 1 && ops[0].atom == DW_OP_regx) {
    saved.expression = {{DW_OP_bregx, ops[0].number, 0}};
    saved.is_value = true;
  } else if (ops.back().atom == DW_OP_stack_value) {
    saved.expression = copy_expression(ops.first(ops.size() - 1));
    saved.is_value = true;
  } else if (ops.size() == 2 && ops[0].atom == DW_OP_call_frame_cfa && ops[1].atom == DW_OP_plus_uconst) {
    saved.offset = static_cast<std::int64_t>(ops[1].number);
  } else {
    saved.expression = copy_expression(ops);
  }
  return saved;
}

// Version 1, with the encodings that every linker uses: 4-byte entries, relative to the header
// (Linux Standard Base Core, "The .eh_frame_hdr section").
constexpr std::uint32_t usual_header = 0x3b031b01;
constexpr std::size_t table_start = 12;

}  // namespace

std::optional<UnwindRule> read_unwind_rule(Dwarf_CFI* table, Address address, const Architecture& architecture) {
  Dwarf_Frame* frame = nullptr;
  if (table == nullptr || dwarf_cfi_addrframe(table, address, &frame) != 0) return std::nullopt;
  const std::unique_ptr<Dwarf_Frame, decltype(&std::free)> owner(frame, std::free);

  UnwindRule rule;
  const int return_column = dwarf_frame_info(frame, nullptr, nullptr, &rule.is_signal_frame);
  Dwarf_Op* ops = nullptr;
  std::size_t count = 0;
  if (return_column < 0 || dwarf_frame_cfa(frame, &ops, &count) != 0 || count == 0) return std::nullopt;
  if (count == 1 && ops[0].atom == DW_OP_bregx) {
    rule.cfa_register = static_cast<Register>(ops[0].number);
    rule.cfa_offset = static_cast<std::int64_t>(ops[0].number2);
  } else {
    rule.cfa_expression = copy_expression({ops, count});
  }

  std::array<Dwarf_Op, 3> scratch{};
  const auto read_column = [&](int column, Register reg) {
    if (dwarf_frame_register(frame, column, scratch.data(), &ops, &count) != 0 || count == 0) return false;
    SavedRegister saved = saved_register(reg, {ops, count});
    const bool is_cfa = saved.is_value && saved.expression.size() == 1 && ops[0].atom == DW_OP_call_frame_cfa;
    if (reg != architecture.sp || !is_cfa) rule.saved.push_back(std::move(saved));
    return true;
  };
  for (Register reg = 0; reg < architecture.general_count; ++reg) {
    if (reg != return_column) read_column(reg, reg);
  }
  if (read_column(return_column, architecture.pc)) return rule;
  // For the register rules of DWARF 5, section 6.4.1, dwarf_frame_register returns no operations for both
  // "undefined" and "same value". Only for "same value" is the pointer null.
  if (return_column == architecture.link && ops == nullptr) {
    rule.saved.push_back({.reg = architecture.pc,
                          .expression = {{DW_OP_bregx, static_cast<std::uint64_t>(architecture.link), 0}},
                          .is_value = true});
  } else {
    rule.is_outermost = true;
  }
  return rule;
}

std::vector<Address> function_starts_from_eh_frame(const ElfFile& file) {
  const auto* index = file.find_section(".eh_frame_hdr");
  ByteReader table(file.content(index), ".eh_frame_hdr");
  std::vector<Address> starts;
  if (table.remaining() < table_start || table.read<std::uint32_t>() != usual_header) return starts;
  for (table.seek(table_start); table.remaining() >= 8; table.take(4))
    starts.push_back(index->header.sh_addr + table.read<std::int32_t>());
  return starts;
}

std::optional<Range> function_extent_from_eh_frame(const ElfFile& file, Address address) {
  const auto* index = file.find_section(".eh_frame_hdr");
  const auto* frames = file.find_section(".eh_frame");
  ByteReader table(file.content(index), ".eh_frame_hdr");
  if (frames == nullptr || table.remaining() < table_start || table.read<std::uint32_t>() != usual_header) {
    return std::nullopt;
  }
  try {
    const auto entry_start = [&](std::size_t i) {
      return index->header.sh_addr + table.seek(table_start + 8 * i).read<std::int32_t>();
    };
    std::size_t low = 0;
    for (std::size_t high = table.seek(8).read<std::uint32_t>(); low < high;) {
      const std::size_t middle = low + (high - low) / 2;
      if (entry_start(middle) <= address) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    if (low == 0) return std::nullopt;
    const Address start = entry_start(low - 1);
    const Address start_field = index->header.sh_addr + table.read<std::int32_t>() + 8;
    ByteReader entry(file.content(frames), ".eh_frame");
    if (start_field + entry.seek(start_field - frames->header.sh_addr).read<std::int32_t>() != start)
      return std::nullopt;
    const Range extent{start, start + entry.read<std::uint32_t>()};
    return extent.contains(address) ? std::optional(extent) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace inquest
