#include "diagnose/origin/source_view.h"

#include <algorithm>

#include "arch/architecture.h"
#include "base/text.h"
#include "signature/function_name.h"
#include "unwind/symbolize.h"
#include "values/library_types.h"

namespace inquest {
namespace {

using Kind = LocationPiece::Kind;

/// The register and the offset, if the expression is one DW_OP_breg.
std::optional<Operand> register_plus_offset(const DwarfExpression& expression) {
  if (expression.size() != 1 || expression[0].code < DW_OP_breg0 || expression[0].code > DW_OP_breg31)
    return std::nullopt;
  return Operand{.kind = Operand::Kind::memory, .base = expression[0].code - DW_OP_breg0, .value = expression[0].first};
}

/// glibc has a version of each string function for each kind of CPU: "__strchr_avx2" is "strchr".
std::string without_cpu_variant(const std::string& name) {
  const bool is_variant = name.starts_with("__str") || name.starts_with("__mem") || name.starts_with("__wcs");
  return is_variant ? name.substr(2, name.find('_', 2) - 2) : name;
}

bool is_library_header(std::string_view file) {
  return contains(file, "/include/c++/") || contains(file, "/usr/include/");
}

NamedObject global_object(const std::string& name, const DebugType* type) {
  return {.type = type, .expression = name, .kind = origin_kinds::global, .name = name};
}

}  // namespace

std::vector<Frame> SourceView::frames(const ValueFlow& flow, std::size_t point) const {
  const Address code = flow.graph[point].address;
  std::vector<Frame> all = frames_at(image, code);
  // gcc may give an inlined library function a line, but no code. Its caller's line is the last one before.
  Frame& innermost = all.front();
  if (is_library_header(innermost.file) && !is_library(innermost) && scope(flow, point) != nullptr) {
    const ProcessImage::Loaded loaded = image.binary_at(code);
    const SourceFrame own = loaded.binary->debug_scopes()->last_line_outside(code - loaded.bias, is_library_header);
    innermost.file = own.file;
    innermost.line = own.line;
  }
  return all;
}

bool SourceView::is_library(const Frame& frame) const {
  return runtime_.matches(frame) || is_library_name(bare_name(frame.function));
}

Frame SourceView::own_frame(ValueFlow& flow, std::size_t point) const {
  constexpr int max_frames = 12;
  ValueFlow* outer = &flow;
  for (int passed = 0; outer != nullptr && passed < max_frames; ++passed, outer = outer->caller()) {
    for (const Frame& frame : frames(*outer, passed == 0 ? point : outer->stop)) {
      if (!is_library(frame)) return frame;
    }
  }
  return frames(flow, point).front();
}

Frame SourceView::reading_frame(ValueFlow& flow, const Definition& load) const {
  if (load.memory.base == no_register) return own_frame(flow, load.at);
  std::optional<std::size_t> depth;
  for (const HeldVariable& held : variables_in(flow, {load.memory.base}, load.at)) {
    if (!held.is_in_library) depth = held.depth;
  }
  const std::vector<Frame> all = frames(flow, load.at);
  return depth ? all[all.size() - 1 - *depth] : own_frame(flow, load.at);
}

std::optional<std::int64_t> SourceView::slot_of(ValueFlow& flow, std::size_t point, const LocationPiece& piece) const {
  if (piece.kind != Kind::memory) return std::nullopt;
  if (const auto operand = register_plus_offset(piece.expression)) return flow.slot_of(*operand, point);
  const DwarfOperation* relative = piece.only(DW_OP_fbreg);
  if (relative == nullptr) return std::nullopt;
  const LocationPiece& base = scope(flow, point)->frame_base;
  if (base.only(DW_OP_call_frame_cfa) != nullptr) return relative->first;
  if (base.kind != Kind::reg) return std::nullopt;
  return flow.slot_of(
      {.kind = Operand::Kind::memory, .base = static_cast<Register>(base.number), .value = relative->first}, point);
}

std::vector<HeldVariable> SourceView::variables_in(ValueFlow& flow, Location location, std::size_t point) const {
  std::vector<HeldVariable> held;
  const CodeScope* found = scope(flow, point);
  if (found == nullptr) return held;
  const auto add_if_held = [&](HeldVariable one, const LocationPiece& piece) {
    if (location.reg == no_register) {
      const auto start = slot_of(flow, point, piece);
      const std::uint64_t size = piece.size != 0 ? piece.size : start ? one.variable->type->size() : 0;
      if (!start || static_cast<std::uint64_t>(location.slot - *start) >= size) return;
      one.offset += location.slot - *start;
      one.is_in_memory = piece.size == 0;
    } else if (const auto sum = piece.kind == Kind::value ? register_plus_offset(piece.expression) : std::nullopt) {
      if (sum->base != location.reg) return;
      one.added = static_cast<std::int64_t>(sum->value);
    } else if (piece.kind != Kind::reg || piece.number != static_cast<std::uint64_t>(location.reg)) {
      return;
    }
    held.push_back(one);
  };
  const std::vector<Frame> names = frames(flow, point);
  for (std::size_t level = std::min(found->functions.size(), names.size()); level-- > 0;) {
    const bool is_in_library = is_library(names[level]);
    for (const DebugVariable& variable : found->functions[level].variables) {
      HeldVariable one{.variable = &variable, .depth = names.size() - 1 - level, .is_in_library = is_in_library};
      for (const LocationPiece& piece : variable.pieces) {
        add_if_held(one, piece);
        one.offset += static_cast<std::int64_t>(piece.size);
      }
    }
  }
  return held;
}

std::vector<NamedObject> SourceView::pointers_to(Address address, const ValueFlow& flow) const {
  constexpr std::size_t max_frames = 3;
  std::vector<NamedObject> pointers;
  StackValues values(image, flow.stack(), {});
  for (std::size_t frame = flow.frame; frame < flow.frame + max_frames; ++frame) {
    const CodeScope* found = values.scope_of(frame);
    for (std::size_t level = found != nullptr ? found->functions.size() : 0; level-- > 0;) {
      for (const DebugVariable& variable : found->functions[level].variables) {
        if (variable.type->is_pointer() && values.locate(frame, variable, false).word(0) == address)
          pointers.push_back(HeldVariable{&variable}.object());
      }
    }
  }
  return pointers;
}

CalledFunction SourceView::called_at(ValueFlow& flow, std::size_t point) const {
  const Instruction& call = flow.graph[point];
  const Operand& operand = call.operands[0];
  std::optional<Address> target = call.direct_target(), slot;
  const Architecture& architecture = image.architecture();
  if (target && architecture.through_stub(image, *target) != *target) slot = architecture.slot_of_stub(image, *target);
  if (operand.kind == Operand::Kind::memory) slot = flow.address_of(operand, point);
  if (operand.kind == Operand::Kind::reg) target = flow.value({operand.base}, point);
  if (slot) target = image.word(*slot);
  CalledFunction called;
  const ProcessImage::Loaded caller = image.binary_at(call.address);
  // The caller's own name for it is the public one: "strchr", and not "__strchr_avx2".
  if (slot && caller.binary != nullptr) called.name = bare_name(caller.binary->import_at(*slot - caller.bias));
  if (target) {
    const Frame callee = frames_at(image, *target).back();
    called.is_library = is_library(callee);
    if (called.name.empty()) called.name = without_cpu_variant(bare_name(callee.function));
  }
  if (const CodeScope* callee = target ? scope_at(image, *target) : nullptr) {
    called.result = callee->functions.back().result;
  } else if (scope(flow, point) != nullptr) {
    if (const DebugCall* site = caller.binary->debug_scopes()->call_returning_to(call.end() - caller.bias))
      called.result = site->result;
  }
  return called;
}

bool SourceView::is_import(Address address) const {
  const ProcessImage::Loaded loaded = image.binary_at(address);
  return loaded.binary != nullptr && loaded.binary->is_offset_table(address - loaded.bias);
}

std::optional<std::pair<NamedObject, std::int64_t>> SourceView::thread_local_at(Address address, ValueFlow& flow,
                                                                                std::size_t point) const {
  const Address code = flow.graph[point].address;
  const Module* module = image.module_at(code);
  const auto thread_pointer = flow.thread_pointer();
  if (module == nullptr || !module->is_program || !thread_pointer || scope(flow, point) == nullptr) return std::nullopt;
  const ProcessImage::Loaded program = image.binary_of(*module);
  const auto block = program.binary->thread_local_block();
  constexpr std::uint64_t max_block_size = 1 << 20;
  const std::uint64_t offset = address - *thread_pointer - block.value_or(0);
  const auto variable = block && offset < max_block_size
                            ? program.binary->debug_scopes()->thread_local_at(offset, code - program.bias)
                            : std::nullopt;
  if (!variable) return std::nullopt;
  return std::pair(global_object(variable->name, variable->type), variable->offset);
}

std::optional<std::pair<NamedObject, std::int64_t>> SourceView::global_at(Address address, ValueFlow& flow,
                                                                          std::size_t point) const {
  const ProcessImage::Loaded owner = image.binary_at(address);
  const auto symbol = owner.binary != nullptr ? owner.binary->data_symbol_at(address - owner.bias) : std::nullopt;
  if (!symbol) return thread_local_at(address, flow, point);
  const auto offset = static_cast<std::int64_t>(address - owner.bias - symbol->start);
  const Address code = flow.graph[point].address;
  if (DebugScopes* scopes = owner.binary->debug_scopes()) {
    if (const auto defined = scopes->global_starting_at(symbol->start, code - owner.bias))
      return std::pair(global_object(defined->name, defined->type), defined->offset + offset);
  }
  // An imported variable's symbol may end with a version.
  const std::string name = symbol->name.substr(0, symbol->name.find('@'));
  const ProcessImage::Loaded user = image.binary_at(code);
  DebugScopes* scopes = user.binary != nullptr ? user.binary->debug_scopes() : nullptr;
  NamedObject object = global_object(name, scopes != nullptr ? scopes->external_type(name, code - user.bias) : nullptr);
  if (object.type == nullptr && symbol->size() > image.architecture().pointer_size) object.kind = origin_kinds::member;
  return std::pair(std::move(object), offset);
}

}  // namespace inquest
