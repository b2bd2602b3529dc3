#include "unwind/dwarf_expression.h"

#include <dwarf.h>

namespace inquest {
namespace {

using Value = std::optional<std::uint64_t>;

Value combine(std::uint8_t code, std::uint64_t a, std::uint64_t b) {
  const auto left = static_cast<std::int64_t>(a);
  const auto right = static_cast<std::int64_t>(b);
  switch (code) {
    case DW_OP_plus:
      return a + b;
    case DW_OP_minus:
      return a - b;
    case DW_OP_mul:
      return a * b;
    case DW_OP_and:
      return a & b;
    case DW_OP_or:
      return a | b;
    case DW_OP_xor:
      return a ^ b;
    case DW_OP_shl:
      return b < 64 ? a << b : 0;
    case DW_OP_shr:
      return b < 64 ? a >> b : 0;
    case DW_OP_eq:
      return left == right;
    case DW_OP_ne:
      return left != right;
    case DW_OP_ge:
      return left >= right;
    case DW_OP_gt:
      return left > right;
    case DW_OP_le:
      return left <= right;
    case DW_OP_lt:
      return left < right;
    default:
      return std::nullopt;
  }
}

Value register_plus(const Registers& registers, std::uint64_t reg, std::uint64_t offset) {
  const Value base = reg < max_registers ? registers.get(static_cast<Register>(reg)) : std::nullopt;
  return base ? Value(*base + offset) : std::nullopt;
}

}  // namespace

std::optional<std::uint64_t> evaluate(const DwarfExpression& expression, const Registers& registers,
                                      std::optional<Address> cfa, ProcessImage& image) {
  std::vector<Value> stack;
  const auto pop = [&]() -> Value {
    if (stack.empty()) return std::nullopt;
    const Value top = stack.back();
    stack.pop_back();
    return top;
  };
  for (const DwarfOperation& op : expression) {
    if (op.code >= DW_OP_lit0 && op.code <= DW_OP_lit31) {
      stack.emplace_back(op.code - DW_OP_lit0);
    } else if (op.code >= DW_OP_const1u && op.code <= DW_OP_consts) {
      stack.emplace_back(op.first);
    } else if (op.code >= DW_OP_breg0 && op.code <= DW_OP_breg31) {
      stack.push_back(register_plus(registers, op.code - DW_OP_breg0, op.first));
    } else if (op.code == DW_OP_bregx) {
      stack.push_back(register_plus(registers, op.first, op.second));
    } else if (op.code == DW_OP_call_frame_cfa) {
      stack.push_back(cfa);
    } else if (op.code == DW_OP_drop) {
      pop();
    } else {
      const Value top = pop();
      if (!top) return std::nullopt;
      if (op.code == DW_OP_deref) {
        stack.push_back(image.word(*top));
      } else if (op.code == DW_OP_plus_uconst) {
        stack.emplace_back(*top + op.first);
      } else if (op.code == DW_OP_dup) {
        stack.insert(stack.end(), 2, top);
      } else {
        const Value under = pop();
        stack.push_back(under ? combine(op.code, *under, *top) : std::nullopt);
      }
    }
  }
  return pop();
}

}  // namespace inquest
