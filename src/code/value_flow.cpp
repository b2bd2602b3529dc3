// Which instructions give a location its value. value_flow_arithmetic.cpp reads their arithmetic,
// value_flow_paths.cpp rules out paths, and value_flow_values.cpp has the values themselves.

#include "code/value_flow.h"

#include <algorithm>

namespace inquest {
namespace {

using Kind = Definition::Kind;

bool is_register(const Operand& operand, Register reg) {
  return operand.kind == Operand::Kind::reg && operand.base == reg;
}

}  // namespace

std::unique_ptr<ValueFlow> ValueFlow::of(ProcessImage& image, const RawStack& stack, std::size_t frame) {
  if (frame >= stack.frames.size() || stack.frames[frame].place_unknown) return nullptr;
  const RawFrame& raw = stack.frames[frame];
  const auto call = call_in(image, raw);
  if (raw.after_call && !call) return nullptr;
  FlowGraph graph(image, code_of_frame(image, stack, frame));
  auto stop = graph.index_of(call ? call->address : Unwinder(image).pc(raw));
  // The linker pads a call with a prefix when it makes an indirect one direct.
  if (!stop && call) stop = graph.index_of(call->address - 1);
  return stop ? std::unique_ptr<ValueFlow>(new ValueFlow(image, stack, frame, std::move(graph), *stop)) : nullptr;
}

ValueFlow::ValueFlow(ProcessImage& image, const RawStack& stack, std::size_t index, FlowGraph code,
                     std::size_t stands_at)
    : graph(std::move(code)),
      frame(index),
      stop(stands_at),
      image_(image),
      architecture_(image.architecture()),
      stack_(stack) {
  if (const UnwindRule* rule = image.unwind_rule(graph[stop].address))
    frame_address_ = Unwinder(image).frame_address(*rule, stack.frames[frame].registers);
}

ValueFlow* ValueFlow::caller() {
  if (!caller_) {
    const bool is_sound = graph.code().is_callee && stack_.frames[frame + 1].trust != Trust::frame_pointer;
    caller_ = is_sound ? of(image_, stack_, frame + 1) : nullptr;
  }
  return caller_->get();
}

std::optional<Location> ValueFlow::in_caller(Location location) {
  const ValueFlow* outer = caller();
  if (outer == nullptr) return std::nullopt;
  if (location.reg != no_register) return location;
  if (location.slot < 0 || !frame_address_ || !outer->frame_address_) return std::nullopt;
  return Location{.slot = location.slot + static_cast<std::int64_t>(*frame_address_ - *outer->frame_address_)};
}

/// How far the stack pointer has fallen since the point, if that leads straight to the stop.
std::optional<std::int64_t> ValueFlow::pushed_since(std::size_t point) const {
  constexpr std::size_t max_distance = 64;
  if (stop - point > max_distance) return std::nullopt;
  std::int64_t pushed = 0;
  for (std::size_t index = point; index < stop; ++index) {
    const Instruction& instruction = graph[index];
    if (instruction.transfers_control()) return std::nullopt;
    if (instruction.operation == Operation::push) {
      pushed += architecture_.pointer_size;
    } else if (instruction.writes(architecture_.sp)) {
      return std::nullopt;
    }
  }
  return pushed;
}

std::optional<std::int64_t> ValueFlow::slot_of(const Operand& memory, std::size_t point) {
  if (memory.kind != Operand::Kind::memory || memory.index != no_register || memory.segment != no_register ||
      (memory.base != architecture_.sp && memory.base != architecture_.fp))
    return std::nullopt;
  const UnwindRule* rule = image_.unwind_rule(graph[point].address);
  if (rule == nullptr) return std::nullopt;
  const auto displacement = static_cast<std::int64_t>(memory.value);
  if (rule->cfa_register == memory.base) return displacement - rule->cfa_offset;
  // The unwind rule follows only one of the two. The other is as it is now, unless the code pushes arguments.
  const Registers& now = stack_.frames[frame].registers;
  const auto distance = static_cast<std::int64_t>(now.or_zero(memory.base) - frame_address_.value_or(0));
  if (const auto pushed = memory.base == architecture_.sp && frame_address_ ? pushed_since(point) : std::nullopt)
    return distance + *pushed + displacement;
  const bool holds_still = memory.base == architecture_.sp
                               ? graph[point].operation != Operation::push && !architecture_.passes_arguments_on_stack()
                               : rule->slot_of(architecture_.fp) == distance;
  return holds_still && frame_address_ && now.has(memory.base) ? std::optional(distance + displacement) : std::nullopt;
}

Definition ValueFlow::read_operand(const Operand& operand, std::size_t index) {
  Definition read{.at = index, .size = operand.size};
  if (operand.kind == Operand::Kind::immediate) {
    read.kind = Kind::constant;
    read.offset = static_cast<std::int64_t>(operand.value);
  } else if (operand.kind == Operand::Kind::reg && operand.base != no_register) {
    const auto slot = slot_of({.kind = Operand::Kind::memory, .base = operand.base}, index);
    read.kind = slot ? Kind::slot_address : Kind::copy;
    read.offset = slot.value_or(0);
    read.from.reg = operand.base;
  } else if (operand.kind == Operand::Kind::memory && operand.is_computable) {
    const auto slot = slot_of(operand, index);
    read.kind = slot ? Kind::copy : Kind::load;
    read.from.slot = slot.value_or(0);
    read.memory = operand;
  }
  return read;
}

std::vector<Definition> ValueFlow::register_definitions(std::size_t index, Register reg) {
  const Instruction& instruction = graph[index];
  const auto& [target, source, third, fourth, fifth, sixth] = instruction.operands;
  const Definition unknown{.at = index};
  for (const Operand& operand : instruction.operands) {
    if (operand.kind == Operand::Kind::memory && operand.base == reg && operand.write_back != 0)
      return {{.kind = Kind::copy, .at = index, .from = {reg}, .offset = operand.write_back}};
  }
  if (instruction.operation == Operation::load_pair) {
    Operand half = third;
    half.size /= 2;
    half.value += is_register(target, reg) ? 0 : half.size;
    return {read_operand(half, index)};
  }
  // A write to a small part of a register keeps the rest.
  if (!is_register(target, reg) || target.size < 4) return {unknown};
  const bool has_three = architecture_.has_three_operand_arithmetic;
  switch (instruction.operation) {
    case Operation::move:
    case Operation::extend:
    case Operation::pop: {
      Definition read = read_operand(instruction.operation == Operation::pop ? third : source, index);
      if (read.kind == Kind::constant && target.size == 4) read.offset = static_cast<std::uint32_t>(read.offset);
      return {read};
    }
    case Operation::select:
      return {read_operand(source, index), read_operand(has_three ? third : target, index)};
    case Operation::exclusive_or:
      return {{.kind = is_register(source, reg) ? Kind::constant : Kind::unknown, .at = index, .size = target.size}};
    case Operation::load_address:
    case Operation::add:
    case Operation::add_scaled:
    case Operation::subtract:
      return {sum_definition(index)};
    case Operation::insert_bits:
      return {built_constant(index)};
    default:
      return {arithmetic_definition(index)};
  }
}

const std::vector<std::int64_t>& ValueFlow::addresses_taken() {
  if (addresses_taken_) return *addresses_taken_;
  addresses_taken_.emplace();
  for (std::size_t index = 0; index < graph.size(); ++index) {
    const Operand& target = graph[index].operands[0];
    if (target.kind != Operand::Kind::reg || !target.is_written || target.base == architecture_.sp ||
        target.base == architecture_.fp)
      continue;
    for (const Definition& one : register_definitions(index, target.base)) {
      if (one.kind == Kind::slot_address) addresses_taken_->push_back(one.offset);
    }
  }
  return *addresses_taken_;
}

/// Whether the code passes on the address of the slot, or of an object that may hold it.
bool ValueFlow::is_given_away(std::int64_t slot) {
  constexpr std::int64_t max_object_size = 256;
  return std::ranges::any_of(addresses_taken(),
                             [&](std::int64_t start) { return slot >= start && slot < start + max_object_size; });
}

bool ValueFlow::stores_through_pointer(std::size_t index) {
  return std::ranges::any_of(graph[index].operands, [&](const Operand& operand) {
    return operand.kind == Operand::Kind::memory && operand.is_written && !slot_of(operand, index);
  });
}

/// Unoptimised code copies the stack pointer to another register, and stores a call's arguments through that.
std::optional<std::int64_t> ValueFlow::stored_slot(Operand memory, std::size_t index) {
  constexpr std::size_t max_distance = 4;
  if (memory.kind != Operand::Kind::memory) return std::nullopt;
  for (std::size_t at = index;
       at > 0 && index - at < max_distance && std::ranges::equal(graph.predecessors(at), std::array{at - 1});) {
    const Instruction& before = graph[--at];
    if (!before.writes(memory.base)) continue;
    if (before.operation == Operation::move && is_register(before.operands[1], architecture_.sp) &&
        memory.base != architecture_.fp)
      memory.base = architecture_.sp;
    break;
  }
  return slot_of(memory, index);
}

std::optional<Definition> ValueFlow::slot_definition(std::size_t index, std::int64_t slot) {
  const Instruction& instruction = graph[index];
  if (instruction.operation == Operation::call) return std::nullopt;
  for (const Operand& operand : instruction.operands) {
    const auto start = operand.is_written ? stored_slot(operand, index) : std::nullopt;
    if (!start || slot < *start || slot >= *start + operand.size) continue;
    const auto& [first, second, third, fourth, fifth, sixth] = instruction.operands;
    if (instruction.operation == Operation::store_pair && (slot - *start) % (operand.size / 2) == 0)
      return read_operand(slot == *start ? first : second, index);
    if (slot != *start) return Definition{.at = index};
    if (instruction.operation == Operation::push) return read_operand(first, index);
    if (instruction.operation == Operation::move) return read_operand(second, index);
    const bool adds = instruction.operation == Operation::add;
    if ((adds || instruction.operation == Operation::subtract) && second.kind == Operand::Kind::immediate) {
      const auto amount = static_cast<std::int64_t>(second.value);
      return Definition{.kind = Kind::copy,
                        .at = index,
                        .from = {.slot = slot},
                        .offset = adds ? amount : -amount,
                        .size = first.size};
    }
    return Definition{.at = index};
  }
  return std::nullopt;
}

/// A compiler that knows a call's target keeps values in the scratch registers that it leaves alone.
bool ValueFlow::is_spared_by(const Instruction& call, Register reg) {
  const auto target = call.direct_target();
  if (!target) return false;
  const auto [entry, is_new] = spared_.try_emplace({*target, reg});
  if (!is_new || architecture_.through_stub(image_, *target) != *target) return entry->second;
  const bool is_result = reg == architecture_.result;
  const auto writes = [&](const FunctionCode& part) {
    return std::ranges::any_of(part.instructions, [&](const Instruction& other) {
      return other.writes(reg) || (is_result && other.operation == Operation::call);
    });
  };
  const auto may_jump_away = [&](const Instruction& other) {
    return is_result && other.operation == Operation::jump && !other.direct_target();
  };
  const FunctionCode own = function_code(image_, *target);
  return entry->second = !own.instructions.empty() && !writes(own) &&
                         std::ranges::none_of(own.instructions, may_jump_away) &&
                         std::ranges::none_of(code_reached_from(image_, *target), writes);
}

/// Empty if the instruction leaves the location as it was.
std::vector<Definition> ValueFlow::defined_by(std::size_t index, Location location) {
  const Instruction& instruction = graph[index];
  if (location.reg == no_register) {
    const auto stored = slot_definition(index, location.slot);
    return stored ? std::vector{*stored} : std::vector<Definition>();
  }
  if (instruction.operation != Operation::call)
    return instruction.writes(location.reg) ? register_definitions(index, location.reg) : std::vector<Definition>();
  if (architecture_.is_callee_saved(location.reg)) return {};
  if (is_spared_by(instruction, location.reg)) return {};
  return {{.kind = location.reg == architecture_.result ? Kind::returned : Kind::unknown, .at = index}};
}

const std::vector<Definition>& ValueFlow::definitions(Location location, std::size_t point, bool is_zero) {
  const auto [entry, is_new] = definitions_.try_emplace({location, point, is_zero});
  std::vector<Definition>& found = entry->second;
  if (!is_new) return found;
  const auto cannot_have_returned = [&](std::size_t index) {
    const auto target = graph[index].direct_target();
    return target && (is_unbound_stub(image_, *target) || never_returns(image_, *target));
  };
  std::optional<std::size_t> last_writer, last_store;
  std::vector<bool> seen(graph.size());
  for (std::vector<std::size_t> pending{point}; !pending.empty();) {
    const std::size_t next = pending.back();
    pending.pop_back();
    if (graph.is_entry(next) || graph.predecessors(next).empty())
      found.push_back({.kind = graph.is_entry(next) ? Kind::entry : Kind::unknown, .at = next, .from = location});
    for (const std::size_t before : graph.predecessors(next)) {
      if (seen[before] || (is_zero && shows_not_zero(before, next, location))) continue;
      seen[before] = true;
      // The code after a call that never returns belongs to another path.
      const bool is_call = graph[before].operation == Operation::call;
      if (is_call && graph.predecessors(next).size() > 1 && cannot_have_returned(before)) continue;
      if (is_call && !last_writer) last_writer = before;
      std::vector<Definition> own = defined_by(before, location);
      if (is_zero && own.size() == 2) drop_choice_of_not_zero(before, own);
      found.insert(found.end(), own.begin(), own.end());
      if (own.empty() && location.reg == no_register && !last_store && stores_through_pointer(before))
        last_store = before;
      if (own.empty()) pending.push_back(before);
    }
  }
  if (last_store && !last_writer && std::ranges::count(addresses_taken(), location.slot) > 0) last_writer = last_store;
  if (location.reg == no_register && last_writer && is_given_away(location.slot)) {
    // A local variable has no value on entry. clang makes room for one by pushing any register.
    if (location.slot < 0)
      std::erase_if(found, [&](const Definition& one) {
        return one.kind == Kind::entry ||
               (graph[one.at].operation == Operation::push && one.from.reg == architecture_.result);
      });
    found.push_back({.kind = Kind::written_indirectly, .at = *last_writer, .from = location});
  }
  return found;
}

}  // namespace inquest
