#include "code/call_arguments.h"

#include <algorithm>
#include <set>

#include "arch/architecture.h"
#include "code/value_flow.h"

namespace inquest {
namespace {

using Value = std::optional<std::uint64_t>;
using Kind = Definition::Kind;

constexpr int max_steps = 10;

/// Whether every path brings the location a copy of what `argument` held on entry.
// NOLINTNEXTLINE(misc-no-recursion): max_steps bounds it.
bool holds_argument(ValueFlow& flow, Location location, std::size_t point, Register argument, unsigned size,
                    int steps) {
  const std::vector<Definition> reaching = flow.definitions(location, point);
  bool is_copied = false;
  for (const Definition& one : reaching) {
    // A callee that is given another slot's address is assumed to keep to that slot.
    if (one.kind == Kind::written_indirectly) continue;
    is_copied = one.kind == Kind::entry
                    ? location.reg == argument
                    : one.kind == Kind::copy && one.offset == 0 && one.size >= size && steps < max_steps &&
                          holds_argument(flow, one.from, one.at, argument, size, steps + 1);
    if (!is_copied) return false;
  }
  return is_copied;
}

Value put_aside(ProcessImage& image, ValueFlow& flow, Register argument, unsigned size) {
  std::set<Location> places;
  for (const Register reg : image.architecture().callee_saved) places.insert({reg});
  for (std::size_t index = 0; index < flow.graph.size(); ++index) {
    const Instruction& store = flow.graph[index];
    if (store.operation != Operation::move || store.operands[1].kind != Operand::Kind::reg) continue;
    if (const auto slot = flow.slot_of(store.operands[0], index)) places.insert({.slot = *slot});
  }
  for (const Location place : places) {
    if (!holds_argument(flow, place, flow.stop, argument, size, 0)) continue;
    if (const Value value = flow.value(place, flow.stop)) return value;
  }
  return std::nullopt;
}

/// A rank's neighbour is most often a remainder, which `ValueFlow` does not follow.
// NOLINTNEXTLINE(misc-no-recursion): max_steps bounds it.
Value computed(ProcessImage& image, ValueFlow& flow, Location location, std::size_t point, unsigned size, int steps) {
  if (const Value value = flow.value(location, point)) return value;
  const std::vector<Definition> reaching = flow.definitions(location, point);
  if (reaching.size() != 1 || steps == max_steps) return std::nullopt;
  const Definition& made = reaching.front();
  if (made.kind == Kind::copy) {
    const Value from = computed(image, flow, made.from, made.at, size, steps + 1);
    return from ? Value(*from + made.offset) : std::nullopt;
  }
  if (made.kind == Kind::entry) {
    if (const Value value = made.from.reg != no_register ? put_aside(image, flow, made.from.reg, size) : std::nullopt)
      return value;
    const auto passed = flow.in_caller(made.from);
    return passed ? computed(image, *flow.caller(), *passed, flow.caller()->stop, size, steps + 1) : std::nullopt;
  }
  if (flow.graph[made.at].operation != Operation::divide || image.architecture().has_three_operand_arithmetic)
    return std::nullopt;
  // The quotient and the remainder are the implicit operands.
  const auto& [by, quotient, remainder, fourth, fifth, sixth] = flow.graph[made.at].operands;
  const Value dividend = flow.value({quotient.base}, made.at);
  const Value divisor = by.kind == Operand::Kind::reg
                            ? flow.value({by.base}, made.at)
                            : flow.result_of({.kind = Kind::load, .at = made.at, .memory = by});
  const auto left = static_cast<std::int32_t>(dividend.value_or(-1)),
             right = static_cast<std::int32_t>(divisor.value_or(0));
  if (by.size != 4 || left < 0 || right <= 0) return std::nullopt;
  return location.reg == remainder.base ? left % right : left / right;
}

Value whole_argument(ProcessImage& image, const RawStack& stack, std::size_t callee, std::size_t index, unsigned size) {
  const Architecture& architecture = image.architecture();
  const auto in_registers = static_cast<std::size_t>(
      std::ranges::count_if(architecture.arguments, [](Register reg) { return reg != no_register; }));
  if (index >= in_registers)
    return image.word(Unwinder(image).sp(stack.frames[callee + 1]) +
                      (index - in_registers) * architecture.pointer_size);
  const Register argument = architecture.arguments.at(index);
  if (const auto flow = ValueFlow::of(image, stack, callee); flow && flow->graph.code().is_callee) {
    if (const Value value = put_aside(image, *flow, argument, size)) return value;
  }
  const auto caller = ValueFlow::of(image, stack, callee + 1);
  return caller ? computed(image, *caller, {argument}, caller->stop, size, 0) : std::nullopt;
}

}  // namespace

std::optional<std::uint64_t> call_argument(ProcessImage& image, const RawStack& stack, std::size_t callee,
                                           std::size_t index, unsigned size) {
  if (callee + 1 >= stack.frames.size()) return std::nullopt;
  const Value value = whole_argument(image, stack, callee, index, size);
  return value && size < 8 ? Value(*value & ((std::uint64_t{1} << 8 * size) - 1)) : value;
}

}  // namespace inquest
