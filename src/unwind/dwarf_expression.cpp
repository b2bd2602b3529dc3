#include "unwind/dwarf_expression.h"

#include <dwarf.h>
#include <algorithm>

#include "base/bits.h"

namespace inquest {
namespace {

using Value = std::optional<std::uint64_t>;

/// A value on the expression's stack. One that has not been converted has the size of a pointer.
struct TypedValue {
  std::uint64_t bits = 0;
  /// 0 if it has not been converted.
  std::uint64_t size = 0;
  bool is_signed = false;
};

/// `left` and `right` are `a` and `b` with their signs.
Value combine(std::uint8_t code, std::uint64_t a, std::uint64_t b, __int128_t left, __int128_t right) {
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
    case DW_OP_shra:
      return static_cast<std::uint64_t>(left >> std::min<std::uint64_t>(b, 63));
    case DW_OP_div:
      return b != 0 ? Value(static_cast<std::uint64_t>(left / right)) : std::nullopt;
    case DW_OP_mod:
      return b != 0 ? Value(a % b) : std::nullopt;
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

class Evaluation {
 public:
  Evaluation(const Registers& registers, std::optional<Address> cfa, ProcessImage& image)
      : registers_(registers), cfa_(cfa), image_(image) {}

  Value run(const DwarfExpression& expression) {
    constexpr int max_steps = 1000;
    int steps = 0;
    for (std::size_t next = 0; next < expression.size() && !has_failed_;) {
      const DwarfOperation& op = expression[next++];
      if (++steps == max_steps) return std::nullopt;
      if (op.code == DW_OP_skip || (op.code == DW_OP_bra && pop().bits != 0)) {
        next = op.first;
      } else if (op.code != DW_OP_bra && !push_operand(op) && !rearrange(op)) {
        compute(op);
      }
    }
    const std::uint64_t result = pop().bits;
    return has_failed_ ? std::nullopt : Value(result);
  }

 private:
  TypedValue peek(std::uint64_t depth) {
    has_failed_ = has_failed_ || depth >= stack_.size();
    return has_failed_ ? TypedValue() : stack_[stack_.size() - 1 - depth];
  }

  TypedValue pop() {
    const TypedValue top = peek(0);
    if (!has_failed_) stack_.pop_back();
    return top;
  }

  std::uint64_t width_of(const TypedValue& value) const {
    return 8 * std::min<std::uint64_t>(value.size != 0 ? value.size : image_.architecture().pointer_size, 8);
  }

  void push(Value bits, TypedValue type = {}) {
    has_failed_ = has_failed_ || !bits;
    const std::uint64_t width = width_of(type);
    type.bits = type.is_signed ? sign_extended(bits.value_or(0), width) : zero_extended(bits.value_or(0), width);
    stack_.push_back(type);
  }

  __int128_t with_sign(const TypedValue& value) const {
    if (value.size != 0 && !value.is_signed) return value.bits;
    return sign_extended(value.bits, width_of(value));
  }

  Value register_plus(std::uint64_t reg, std::uint64_t offset) const {
    const Value base = reg < max_registers ? registers_.get(static_cast<Register>(reg)) : std::nullopt;
    return base ? Value(*base + offset) : std::nullopt;
  }

  bool push_operand(const DwarfOperation& op) {
    if (op.code >= DW_OP_lit0 && op.code <= DW_OP_lit31) {
      push(op.code - DW_OP_lit0);
    } else if (op.code >= DW_OP_const1u && op.code <= DW_OP_consts) {
      push(op.first);
    } else if (op.code >= DW_OP_breg0 && op.code <= DW_OP_breg31) {
      push(register_plus(op.code - DW_OP_breg0, op.first));
    } else if (op.code == DW_OP_bregx) {
      push(register_plus(op.first, op.second));
    } else if (op.code == DW_OP_call_frame_cfa) {
      push(cfa_);
    } else {
      return false;
    }
    return true;
  }

  bool rearrange(const DwarfOperation& op) {
    if (op.code == DW_OP_dup || op.code == DW_OP_over || op.code == DW_OP_pick) {
      stack_.push_back(peek(op.code == DW_OP_pick ? op.first : op.code == DW_OP_over ? 1 : 0));
    } else if (op.code == DW_OP_drop) {
      pop();
    } else if (op.code == DW_OP_swap || op.code == DW_OP_rot) {
      const int count = op.code == DW_OP_swap ? 2 : 3;
      peek(count - 1);
      if (!has_failed_) std::rotate(stack_.end() - count, stack_.end() - 1, stack_.end());
    } else {
      return op.code == DW_OP_nop;
    }
    return true;
  }

  Value load(Address address, std::uint64_t size) {
    std::uint64_t loaded = 0;
    const bool is_read = !has_failed_ && size <= sizeof loaded &&
                         image_.read(address, writable_bytes(loaded).first(size)) == ReadStatus::ok;
    return is_read ? Value(loaded) : std::nullopt;
  }

  void compute(const DwarfOperation& op) {
    const TypedValue top = pop();
    switch (op.code) {
      case DW_OP_deref:
      case DW_OP_deref_size:
        return push(load(top.bits, op.code == DW_OP_deref ? image_.architecture().pointer_size : op.first));
      case DW_OP_plus_uconst:
        return push(top.bits + op.first, top);
      case DW_OP_neg:
        return push(-top.bits, top);
      case DW_OP_not:
        return push(~top.bits, top);
      case DW_OP_abs:
        return push(with_sign(top) < 0 ? -top.bits : top.bits, top);
      case DW_OP_convert:
        return push(top.bits, {.size = op.first, .is_signed = op.second != 0});
      default: {
        const TypedValue under = pop();
        const bool compares = op.code >= DW_OP_eq && op.code <= DW_OP_ne;
        if (op.code == DW_OP_mod && under.is_signed && top.bits != 0)
          return push(static_cast<std::uint64_t>(with_sign(under) % with_sign(top)), under);
        push(combine(op.code, zero_extended(under.bits, width_of(under)), top.bits, with_sign(under), with_sign(top)),
             compares ? TypedValue() : under);
      }
    }
  }

  const Registers& registers_;
  std::optional<Address> cfa_;
  ProcessImage& image_;
  std::vector<TypedValue> stack_;
  bool has_failed_ = false;
};

}  // namespace

std::optional<std::uint64_t> evaluate(const DwarfExpression& expression, const Registers& registers,
                                      std::optional<Address> cfa, ProcessImage& image) {
  return Evaluation(registers, cfa, image).run(expression);
}

}  // namespace inquest
