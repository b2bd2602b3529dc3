#pragma once

#include "binary/dwarf/debug_scopes.h"
#include "code/value_flow.h"
#include "values/datum.h"

namespace inquest {

/// What is in scope at an address of the process; null where the code has no DWARF.
const CodeScope* scope_at(ProcessImage& image, Address code);

/// Finds the variables of a stack's frames in the dump.
class StackValues {
 public:
  /// `vector_registers` are the innermost frame's, and may be empty. The arguments must outlive this object.
  StackValues(ProcessImage& image, const RawStack& stack, ByteView vector_registers)
      : image_(image), stack_(stack), vector_registers_(vector_registers) {}

  /// Null where the frame's code has no DWARF, or the place in it is not known.
  const CodeScope* scope_of(std::size_t frame);
  Datum locate(std::size_t frame, const DebugVariable& variable, bool is_inlined);
  bool has_read_vector_registers() const { return has_read_vector_registers_; }

 private:
  using Value = std::optional<std::uint64_t>;

  Address place_of(std::size_t frame);
  Value register_in(std::size_t frame, std::uint64_t dwarf_number);
  Value frame_base(std::size_t frame);
  Value result_of(std::size_t frame, DwarfExpression expression);
  bool was_called_by_next(std::size_t frame, const DebugCall& call);
  Value passed_by_caller(std::size_t frame, const DwarfOperation& key);
  Datum::KnownBytes bytes_of(std::size_t frame, const LocationPiece& piece, std::uint64_t size);

  ProcessImage& image_;
  const RawStack& stack_;
  ByteView vector_registers_;
  std::map<std::size_t, std::unique_ptr<ValueFlow>> flows_;
  std::map<std::size_t, bool> is_callee_;
  /// An entry value may be another entry value, a frame further out.
  int depth_ = 0;
  /// The variable that is being located is an inlined function's.
  bool is_inlined_ = false;
  bool has_read_vector_registers_ = false;
};

}  // namespace inquest
