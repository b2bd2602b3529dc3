#include "values/stack_values.h"

#include <algorithm>

#include "unwind/dwarf_expression.h"

namespace inquest {
namespace {

using Kind = LocationPiece::Kind;

/// Whether a chain of tail calls may have entered the function a second time, with other arguments.
bool may_reenter(ProcessImage& image, Address entry) {
  const ProcessImage::Loaded loaded = image.binary_at(entry);
  if (!loaded.binary->debug_scopes()->may_make_tail_calls(entry - loaded.bias)) return false;
  return std::ranges::any_of(code_reached_from(image, entry), [&](const FunctionCode& part) {
    return !part.contains(entry) && std::ranges::any_of(part.instructions, [&](const Instruction& jump) {
      return jump.operation != Operation::call && jump.direct_target() == entry;
    });
  });
}

}  // namespace

const CodeScope* scope_at(ProcessImage& image, Address code) {
  const ProcessImage::Loaded loaded = image.binary_at(code);
  DebugScopes* scopes = loaded.binary != nullptr ? loaded.binary->debug_scopes() : nullptr;
  const CodeScope* scope = scopes != nullptr ? &scopes->at(code - loaded.bias) : nullptr;
  return scope != nullptr && !scope->functions.empty() ? scope : nullptr;
}

Address StackValues::place_of(std::size_t frame) {
  return Unwinder(image_).place(stack_.frames[frame]);
}

const CodeScope* StackValues::scope_of(std::size_t frame) {
  if (frame >= stack_.frames.size() || stack_.frames[frame].place_unknown || stack_.frames[frame].is_signal_trampoline)
    return nullptr;
  return scope_at(image_, place_of(frame));
}

StackValues::Value StackValues::register_in(std::size_t frame, std::uint64_t dwarf_number) {
  if (dwarf_number >= static_cast<std::uint64_t>(image_.architecture().general_count)) return std::nullopt;
  const auto reg = static_cast<Register>(dwarf_number);
  const RawFrame& raw = stack_.frames[frame];
  if (raw.registers.has(reg) || frame == 0 || !raw.after_call) return raw.registers.get(reg);
  // A scratch register survives a call whose code has not written to it.
  const Value inner = register_in(frame - 1, dwarf_number);
  if (!inner) return std::nullopt;
  const auto [entry, is_new] = flows_.try_emplace(frame - 1);
  if (is_new) entry->second = ValueFlow::of(image_, stack_, frame - 1);
  ValueFlow* callee = entry->second.get();
  if (callee == nullptr || !callee->graph.code().is_callee) return std::nullopt;
  const std::vector<Definition>& reaching = callee->definitions({reg}, callee->stop);
  return reaching.size() == 1 && reaching[0].kind == Definition::Kind::entry ? inner : std::nullopt;
}

StackValues::Value StackValues::frame_base(std::size_t frame) {
  const CodeScope* scope = scope_of(frame);
  if (scope == nullptr) return std::nullopt;
  const LocationPiece& base = scope->frame_base;
  return base.kind == Kind::reg ? register_in(frame, base.number) : result_of(frame, base.expression);
}

/// Replaces the operations that depend on the frame with constants, and evaluates what is left.
StackValues::Value StackValues::result_of(std::size_t frame, DwarfExpression expression) {
  constexpr int max_depth = 24;
  if (depth_ == max_depth) return std::nullopt;
  ++depth_;
  const auto plus = [](Value base, std::uint64_t offset) { return base ? Value(*base + offset) : std::nullopt; };
  const bool is_complete = std::ranges::all_of(expression, [&](DwarfOperation& op) {
    Value constant;
    if (op.code >= DW_OP_breg0 && op.code <= DW_OP_breg31) {
      constant = plus(register_in(frame, op.code - DW_OP_breg0), op.first);
    } else if (op.code == DW_OP_bregx) {
      constant = plus(register_in(frame, op.first), op.second);
    } else if (op.code == DW_OP_fbreg) {
      constant = plus(frame_base(frame), op.first);
    } else if (op.code == DW_OP_call_frame_cfa) {
      const UnwindRule* rule = image_.unwind_rule(place_of(frame));
      if (rule != nullptr) constant = Unwinder(image_).frame_address(*rule, stack_.frames[frame].registers);
    } else if (op.code == DW_OP_addr) {
      // The linker leaves 0 for a variable that it discarded.
      if (op.first != 0) constant = op.first + image_.binary_at(place_of(frame)).bias;
    } else if (op.code == DW_OP_entry_value || op.code == DW_OP_GNU_parameter_ref) {
      constant = passed_by_caller(frame, op);
    } else {
      return true;
    }
    op = {DW_OP_constu, constant.value_or(0)};
    return constant.has_value();
  });
  --depth_;
  return is_complete ? evaluate(expression, {}, std::nullopt, image_) : std::nullopt;
}

/// If the next frame's call led to another function, which made a tail call, its arguments are not this frame's.
bool StackValues::was_called_by_next(std::size_t frame, const DebugCall& call) {
  const CodeScope* scope = scope_of(frame);
  const RawFrame& caller = stack_.frames[frame + 1];
  const auto instruction = call_in(image_, caller);
  if (scope == nullptr || !instruction) return false;
  Value callee;
  if (call.target.kind == Kind::reg) callee = register_in(frame + 1, call.target.number);
  if (call.target.kind == Kind::memory) callee = result_of(frame + 1, call.target.expression);
  if (!callee) callee = callee_of(image_, *instruction, caller.registers);
  const Address entry = scope->entry + image_.binary_at(place_of(frame)).bias;
  return callee && image_.architecture().through_stub(image_, *callee) == entry && !may_reenter(image_, entry);
}

StackValues::Value StackValues::passed_by_caller(std::size_t frame, const DwarfOperation& key) {
  if (scope_of(frame + 1) == nullptr || !stack_.frames[frame + 1].after_call) return std::nullopt;
  const ProcessImage::Loaded caller = image_.binary_at(place_of(frame + 1));
  const DebugCall* call = caller.binary->debug_scopes()->call_returning_to(place_of(frame + 1) + 1 - caller.bias);
  if (call == nullptr) return std::nullopt;
  const auto passed = std::ranges::find_if(call->arguments, [&](const DebugCall::Argument& argument) {
    return argument.key.code == key.code && argument.key.first == key.first;
  });
  if (passed == call->arguments.end()) return std::nullopt;
  // For an inlined function, gdb 13 evaluates this in the wrong frame. inquest never shows another value than gdb does.
  const bool is_inlined = std::exchange(is_inlined_, false);
  const Value value = result_of(frame + 1, passed->value);
  const bool is_disputed = is_inlined && value != result_of(frame, passed->value);
  is_inlined_ = is_inlined;
  if (!value || is_disputed) return std::nullopt;
  const auto [is_callee, is_new] = is_callee_.try_emplace(frame);
  if (is_new) is_callee->second = was_called_by_next(frame, *call);
  return is_callee->second ? value : std::nullopt;
}

Datum::KnownBytes StackValues::bytes_of(std::size_t frame, const LocationPiece& piece, std::uint64_t size) {
  Datum::KnownBytes bytes;
  const std::uint64_t vector = piece.number - image_.architecture().vector_registers.first_dwarf_number;
  if (piece.kind == Kind::reg && frame == 0 && vector < vector_registers_.size() / vector_register_size) {
    const ByteView whole = vector_registers_.subspan(vector * vector_register_size, vector_register_size);
    bytes.assign(whole.begin(), whole.end());
    has_read_vector_registers_ = true;
  } else if (piece.kind == Kind::reg || piece.kind == Kind::value) {
    append_number(bytes,
                  piece.kind == Kind::reg ? register_in(frame, piece.number) : result_of(frame, piece.expression));
    bytes.resize(image_.architecture().pointer_size);
  } else if (piece.kind == Kind::constant) {
    bytes.assign(piece.bytes.begin(), piece.bytes.end());
  } else if (const Value address = piece.kind == Kind::memory ? result_of(frame, piece.expression) : std::nullopt) {
    if (Bytes stored(size); image_.read(*address, stored) == ReadStatus::ok) bytes.assign(stored.begin(), stored.end());
  }
  bytes.resize(size);
  return bytes;
}

Datum StackValues::locate(std::size_t frame, const DebugVariable& variable, bool is_inlined) {
  is_inlined_ = is_inlined;
  constexpr std::uint64_t max_size = 4096;
  const std::vector<LocationPiece>& pieces = variable.pieces;
  if (pieces.size() == 1 && pieces[0].kind == Kind::memory && pieces[0].size == 0) {
    const Value address = result_of(frame, pieces[0].expression);
    return address ? Datum(image_, *variable.type, *address) : Datum(image_, *variable.type, Datum::KnownBytes());
  }
  Datum::KnownBytes bytes;
  for (const LocationPiece& piece : pieces) {
    const std::uint64_t size = std::min(piece.size != 0 ? piece.size : variable.type->size(), max_size - bytes.size());
    std::ranges::copy(bytes_of(frame, piece, size), std::back_inserter(bytes));
  }
  return {image_, *variable.type, std::move(bytes)};
}

}  // namespace inquest
