#pragma once

#include "binary/dwarf/dies.h"
#include "model/unwind_rule.h"

namespace inquest {

/// Where one part of a variable is (DWARF 5, section 2.6).
///
/// Operations that refer to other DWARF have been resolved. A branch holds the index of its target. DW_OP_entry_value
/// holds a register, DW_OP_GNU_parameter_ref the parameter's offset, and DW_OP_convert a size and whether it is signed.
struct LocationPiece {
  enum class Kind : std::uint8_t {
    lost,
    /// At the address that `expression` gives.
    memory,
    /// In the register with the DWARF number `number`.
    reg,
    /// It is the result of `expression`.
    value,
    /// It is `bytes`.
    constant,
  };

  Kind kind = Kind::lost;
  DwarfExpression expression;
  std::uint64_t number = 0;
  Bytes bytes;
  /// In bytes; 0 if it is the whole variable.
  std::uint64_t size = 0;

  /// The only operation of its expression, if that has this code; else null.
  const DwarfOperation* only(std::uint8_t code) const {
    return expression.size() == 1 && expression[0].code == code ? expression.data() : nullptr;
  }
};

/// The pieces, in order, that an attribute gives for an address in the code. Empty if it gives none.
std::vector<LocationPiece> read_location(Dwarf_Die die, unsigned attribute, Address address);

/// An entry's DW_AT_const_value.
std::optional<LocationPiece> read_constant(Dwarf_Die die);

}  // namespace inquest
