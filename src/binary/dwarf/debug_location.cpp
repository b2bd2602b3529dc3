#include "binary/dwarf/debug_location.h"

#include <algorithm>
#include <span>

namespace inquest {
namespace {

using Kind = LocationPiece::Kind;
using Operations = std::span<const Dwarf_Op>;

constexpr std::size_t max_constant_size = 4096;

LocationPiece constant_piece(ByteView bytes) {
  bytes = bytes.first(std::min(bytes.size(), max_constant_size));
  return {.kind = Kind::constant, .bytes = {bytes.begin(), bytes.end()}};
}

std::optional<std::uint64_t> register_of(Operations ops) {
  if (ops.size() != 1) return std::nullopt;
  if (ops[0].atom >= DW_OP_reg0 && ops[0].atom <= DW_OP_reg31) return ops[0].atom - DW_OP_reg0;
  return ops[0].atom == DW_OP_regx ? std::optional(ops[0].number) : std::nullopt;
}

std::optional<DwarfOperation> read_conversion(Dwarf_Attribute& attribute, const Dwarf_Op& op) {
  if (op.number == 0) return DwarfOperation{DW_OP_convert};
  Dwarf_Die type;
  if (dwarf_getlocation_die(&attribute, &op, &type) != 0) return std::nullopt;
  const auto encoding = number_attribute(type, DW_AT_encoding);
  const std::uint64_t size = number_attribute(type, DW_AT_byte_size).value_or(0);
  // clang gives a type of one bit the size of a byte, and says otherwise only in its name.
  if (encoding == DW_ATE_float || size == 0 || size > 8 || name_of(type).ends_with("signed_1")) return std::nullopt;
  return DwarfOperation{DW_OP_convert, size, encoding == DW_ATE_signed || encoding == DW_ATE_signed_char};
}

/// Nothing for an operation that cannot be evaluated.
std::optional<DwarfOperation> resolve(Dwarf_Attribute& attribute, Operations ops, const Dwarf_Op& op) {
  Dwarf_Attribute linked;
  switch (op.atom) {
    case DW_OP_skip:
    case DW_OP_bra: {
      constexpr std::uint64_t branch_size = 3;
      const std::uint64_t target = op.offset + branch_size + static_cast<std::int16_t>(op.number);
      const auto found = std::ranges::lower_bound(ops, target, {}, &Dwarf_Op::offset);
      return DwarfOperation{op.atom, static_cast<std::uint64_t>(found - ops.begin())};
    }
    case DW_OP_addrx:
    case DW_OP_GNU_addr_index: {
      Dwarf_Addr address = 0;
      if (dwarf_getlocation_attr(&attribute, &op, &linked) != 0 || dwarf_formaddr(&linked, &address) != 0) break;
      return DwarfOperation{DW_OP_addr, address};
    }
    case DW_OP_entry_value:
    case DW_OP_GNU_entry_value: {
      Dwarf_Op* inner = nullptr;
      std::size_t count = 0;
      if (dwarf_getlocation_attr(&attribute, &op, &linked) != 0 || dwarf_getlocation(&linked, &inner, &count) != 0)
        break;
      if (const auto reg = register_of({inner, count})) return DwarfOperation{DW_OP_entry_value, *reg};
      break;
    }
    case DW_OP_GNU_parameter_ref: {
      Dwarf_Die parameter;
      if (dwarf_getlocation_die(&attribute, &op, &parameter) != 0) break;
      return DwarfOperation{op.atom, dwarf_dieoffset(&parameter)};
    }
    case DW_OP_convert:
    case DW_OP_GNU_convert:
      return read_conversion(attribute, op);
    case DW_OP_GNU_push_tls_address:
      return DwarfOperation{DW_OP_form_tls_address};
    default:
      return DwarfOperation{op.atom, op.number, op.number2};
  }
  return std::nullopt;
}

LocationPiece read_piece(Dwarf_Attribute& attribute, Operations ops) {
  if (!ops.empty() && ops.back().atom == DW_OP_GNU_uninit) ops = ops.first(ops.size() - 1);
  if (ops.empty()) return {};
  if (const auto reg = register_of(ops)) return {.kind = Kind::reg, .number = *reg};
  // The pointer was optimised away, though its target was not.
  if (ops[0].atom == DW_OP_implicit_pointer || ops[0].atom == DW_OP_GNU_implicit_pointer) return {};
  if (Dwarf_Block block; ops[0].atom == DW_OP_implicit_value) {
    if (dwarf_getlocation_implicit_value(&attribute, ops.data(), &block) != 0) return {};
    return constant_piece({block.data, block.length});
  }
  LocationPiece piece{.kind = ops.back().atom == DW_OP_stack_value ? Kind::value : Kind::memory};
  if (piece.kind == Kind::value) ops = ops.first(ops.size() - 1);
  for (const Dwarf_Op& op : ops) {
    const auto resolved = resolve(attribute, ops, op);
    if (!resolved) return {};
    piece.expression.push_back(*resolved);
  }
  return piece;
}

}  // namespace

std::vector<LocationPiece> read_location(Dwarf_Die die, unsigned attribute, Address address) {
  Dwarf_Attribute found;
  Dwarf_Op* first = nullptr;
  std::size_t count = 0;
  if (dwarf_attr_integrate(&die, attribute, &found) == nullptr ||
      dwarf_getlocation_addr(&found, address, &first, &count, 1) != 1)
    return {};
  std::vector<LocationPiece> pieces;
  for (Operations ops(first, count); !ops.empty();) {
    const auto end = std::ranges::find_if(
        ops, [](const Dwarf_Op& op) { return op.atom == DW_OP_piece || op.atom == DW_OP_bit_piece; });
    // The pieces that follow one with an odd number of bits are given up.
    if (end != ops.end() && end->atom == DW_OP_bit_piece && (end->number % 8 != 0 || end->number2 != 0)) break;
    pieces.push_back(read_piece(found, {ops.begin(), end}));
    if (end == ops.end()) break;
    pieces.back().size = end->atom == DW_OP_piece ? end->number : end->number / 8;
    ops = {end + 1, ops.end()};
  }
  return pieces;
}

std::optional<LocationPiece> read_constant(Dwarf_Die die) {
  Dwarf_Attribute found;
  if (dwarf_attr_integrate(&die, DW_AT_const_value, &found) == nullptr) return std::nullopt;
  if (Dwarf_Block block; dwarf_formblock(&found, &block) == 0) return constant_piece({block.data, block.length});
  if (const char* text = dwarf_formstring(&found)) return constant_piece(as_bytes(text));
  Dwarf_Word number = 0;
  return dwarf_formudata(&found, &number) == 0 ? std::optional(constant_piece(writable_bytes(number))) : std::nullopt;
}

}  // namespace inquest
