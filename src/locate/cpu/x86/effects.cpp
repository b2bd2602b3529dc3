#include "locate/cpu/x86/effects.h"

#include <algorithm>
#include <map>

#include "base/hash.h"
#include "base/text.h"

namespace inquest::locate_x86 {
namespace {

using Condition = DataFlow::Condition;
using Value = DataFlow::Value;

enum class Effect : std::uint8_t {
  other,
  /// Only the mnemonic counts, because debuggers disagree on its operands.
  opaque,
  padding,
  trap,
  move,
  load_address,
  arithmetic,
  /// Arithmetic that gives 0 when both operands are one register.
  cancelling,
  shift_left,
  increment,
  decrement,
  divide,
  compare,
  test,
  branch,
  set,
  select,
  jump,
  call,
  ret,
  push,
  pop
};

struct Meaning {
  Effect effect = Effect::other;
  std::uint32_t operation = 0;
  Condition condition = Condition::other;
  /// The size of its memory operand, where the mnemonic decides that.
  std::uint8_t size = 0;
};

Condition condition_named(std::string_view name) {
  if (name.starts_with('n')) name.remove_prefix(1);
  static const std::map<std::string_view, Condition> conditions = {
      {"z", Condition::equal},        {"b", Condition::below},        {"be", Condition::up_to},
      {"l", Condition::signed_below}, {"s", Condition::signed_below}, {"le", Condition::signed_up_to}};
  const auto found = conditions.find(name);
  return found != conditions.end() ? found->second : Condition::other;
}

Meaning meaning_of(std::string_view name) {
  static const std::map<std::string_view, Meaning> known = [] {
    std::map<std::string_view, Meaning> all;
    const auto add = [&](std::string_view names, Meaning meaning) {
      for (const std::string_view one : split_words(names)) all[one] = meaning;
    };
    add("nop endbr32 endbr64 zeroupper", {Effect::padding});
    add("int3", {Effect::trap});
    add("cbw cwde cdqe cwd cdq cqo leave movsb movsw movsq cmpsb cmpsw cmpsq", {Effect::opaque});
    add("mov movzx movsx movsxd", {Effect::move});
    add("movd movss", {.effect = Effect::move, .size = 4});
    add("movq movsd", {.effect = Effect::move, .size = 8});
    add("movups movaps movupd movapd movdqu movdqa", {.effect = Effect::move, .size = 16});
    add("lea", {Effect::load_address});
    add("add", {Effect::arithmetic, DataFlow::add});
    add("and", {Effect::arithmetic, DataFlow::bitwise_and});
    add("imul mul", {Effect::arithmetic, DataFlow::multiply});
    add("or shr sar rol ror neg not adc sbb bswap", {Effect::arithmetic});
    add("sub", {Effect::cancelling, DataFlow::subtract});
    add("xor", {Effect::cancelling});
    add("pxor xorps xorpd", {.effect = Effect::cancelling, .size = 16});
    add("shl", {Effect::shift_left});
    add("inc", {Effect::increment});
    add("dec", {Effect::decrement});
    add("div idiv", {Effect::divide});
    add("cmp", {Effect::compare});
    add("comiss ucomiss", {.effect = Effect::compare, .size = 4});
    add("comisd ucomisd", {.effect = Effect::compare, .size = 8});
    add("test", {Effect::test});
    add("jmp", {Effect::jump});
    add("call", {Effect::call});
    add("ret", {Effect::ret});
    add("push", {Effect::push});
    add("pop", {Effect::pop});
    return all;
  }();
  // A build for a newer CPU puts "v" before the same operations.
  if (name.starts_with('v')) name.remove_prefix(1);
  Meaning meaning{.size = static_cast<std::uint8_t>(name.ends_with("ss") ? 4 : name.ends_with("sd") ? 8 : 16)};
  if (const auto found = known.find(name); found != known.end()) {
    meaning = found->second;
  } else if (name.starts_with('j')) {
    meaning = {.effect = Effect::branch, .condition = condition_named(name.substr(1))};
  } else if (name.starts_with("set")) {
    meaning = {.effect = Effect::set, .condition = condition_named(name.substr(3)), .size = 1};
  } else if (name.starts_with("cmov")) {
    meaning = {Effect::select, DataFlow::select, condition_named(name.substr(4))};
  } else if (name.starts_with('f') && !name.starts_with("fma") && !name.starts_with("fnm")) {
    meaning.effect = Effect::opaque;
  }
  for (const std::string_view stem : {"stos", "lods", "scas"}) {
    if (name.starts_with(stem)) meaning.effect = Effect::opaque;
  }
  if (meaning.operation == 0) meaning.operation = static_cast<std::uint32_t>(hash64(name));
  return meaning;
}

const Meaning& meaning_of(ZydisMnemonic mnemonic) {
  static const auto meanings = [] {
    std::array<Meaning, ZYDIS_MNEMONIC_MAX_VALUE + 1> all;
    for (std::size_t i = 0; i < all.size(); ++i)
      all.at(i) = meaning_of(ZydisMnemonicGetString(static_cast<ZydisMnemonic>(i)));
    return all;
  }();
  return meanings.at(mnemonic);
}

class Tracer {
 public:
  Tracer(PlainInstruction& instruction, std::uint32_t name, DataFlow& flow)
      : instruction_(instruction),
        operands_(instruction.operands.data(), instruction.operand_count),
        meaning_(meaning_of(instruction.mnemonic)),
        name_(name),
        flow_(flow) {}

  void trace(Range extent) {
    if (meaning_.effect == Effect::padding) return;
    if (meaning_.effect == Effect::trap) return flow_.end_routine();
    if (meaning_.effect == Effect::opaque) operands_ = {};
    settle_sizes();
    std::uint32_t form = instruction_.mnemonic, spelling = instruction_.mnemonic;
    for (const PlainOperand& operand : operands_) {
      const bool moves = operand.is_address || is_on_stack(operand);
      form = form * 8 + operand.kind + (is_on_stack(operand) ? 3 : 1);
      spelling = mixed(mixed(spelling, moves ? operand.kind : operand.base << 16 | operand.index << 8 | operand.size),
                       moves ? 0 : operand.value);
    }
    flow_.begin_instruction(extent, mixed(form, 0), mixed(spelling, 0));
    if (!trace_control() && !operands_.empty() && operands_[0].kind != PlainOperand::number) trace_data();
  }

 private:
  /// Gives each operand the size, and each number the sign, that the text of any debugger would lead to.
  void settle_sizes() {
    std::uint8_t size = 0;
    for (const PlainOperand& operand : operands_) {
      if (size == 0 && operand.kind != PlainOperand::number) size = operand.size;
    }
    const bool takes_pointer = meaning_.effect >= Effect::jump;
    if (size == 0 || takes_pointer) size = static_cast<std::uint8_t>(flow_.architecture().pointer_size);
    for (PlainOperand& operand : operands_) {
      if (operand.kind == PlainOperand::memory) {
        const bool has_own = operand.size != 0 && meaning_.effect != Effect::load_address && !takes_pointer;
        operand.size = meaning_.size != 0 ? meaning_.size : has_own ? operand.size : size;
        if (operand.base == numbers::none && operand.index == numbers::none && !operand.is_thread_local)
          operand.is_address = true;
        if (!operand.is_address) operand.value = static_cast<std::int32_t>(operand.value);
      } else if (operand.kind == PlainOperand::number && !operand.is_address) {
        const int unused = 64 - 8 * (meaning_.effect == Effect::other ? 1 : std::min<int>(size, 8));
        operand.value = static_cast<std::int64_t>(static_cast<std::uint64_t>(operand.value) << unused) >> unused;
      }
    }
  }

  bool is_on_stack(const PlainOperand& operand) const {
    if (operand.kind != PlainOperand::memory) return false;
    // A paste seldom shows whether rbp is a frame pointer, but members are rarely below a pointer.
    const bool may_be_frame = operand.value < 0 || flow_.architecture().passes_arguments_on_stack();
    return operand.base == numbers::rsp || (operand.base == numbers::rbp && may_be_frame);
  }

  Value read_register(std::uint8_t reg) { return reg != numbers::none ? flow_.read(reg) : DataFlow::no_value; }

  std::uint32_t name_of(Address target) { return name_ != 0 ? name_ : flow_.name_at(target); }

  DataFlow::Access access(const PlainOperand& operand) {
    DataFlow::Access access{DataFlow::no_value, read_register(operand.index), operand.scale, 0, operand.size};
    if (is_on_stack(operand)) {
      if (operand.index == numbers::none) access.slot = operand.value * 16 + operand.base;
    } else if (operand.is_address) {
      access.base = flow_.address(name_of(operand.value));
    } else {
      access.base = read_register(operand.base);
      access.offset = operand.value;
    }
    return access;
  }

  Value read(const PlainOperand& operand) {
    if (operand.kind == PlainOperand::memory) return flow_.load(access(operand));
    if (operand.kind == PlainOperand::reg)
      return operand.base == numbers::rsp ? flow_.stack_address() : read_register(operand.base);
    return operand.is_address ? flow_.address(name_of(operand.value)) : flow_.immediate(operand.value);
  }

  void write(Value value) {
    const PlainOperand& operand = operands_[0];
    if (operand.kind == PlainOperand::memory) {
      flow_.store(access(operand), value);
    } else if (operand.kind == PlainOperand::reg && operand.base != numbers::none) {
      flow_.write(operand.base, value);
    }
  }

  Value address_of(const PlainOperand& operand) {
    if (is_on_stack(operand)) return flow_.stack_address();
    if (operand.is_address) return flow_.address(name_of(operand.value));
    Value sum = read_register(operand.index);
    if (operand.scale > 1) sum = flow_.compute(DataFlow::multiply, sum, flow_.immediate(operand.scale));
    if (const Value base = read_register(operand.base); base != DataFlow::no_value)
      sum = sum != DataFlow::no_value ? flow_.compute(DataFlow::add, base, sum) : base;
    return operand.value != 0 ? flow_.compute(DataFlow::add, sum, flow_.immediate(operand.value)) : sum;
  }

  void trace_call_or_jump() {
    // rdi, rsi, rdx, rcx, r8 and r9 hold arguments; rbx, rbp and r12 to r15 are kept, and on i386 esi and edi too.
    static constexpr std::array<unsigned, 6> arguments = {7, 6, 2, 1, 8, 9};
    const bool uses_stack = flow_.architecture().passes_arguments_on_stack();
    // -fno-plt calls through the GOT, where other builds call a stub.
    const bool is_import = !operands_.empty() && operands_[0].is_address && operands_[0].index == numbers::none;
    const Value pointer = operands_.empty() || is_import ? DataFlow::no_value : read(operands_[0]);
    const std::uint32_t name =
        pointer != DataFlow::no_value ? 0 : name_of(is_import ? operands_[0].value : instruction_.target.value_or(0));
    if (meaning_.effect == Effect::jump) return flow_.jump(instruction_.target, pointer, name);
    flow_.call(pointer, name, std::span(arguments).first(uses_stack ? 0 : 6), uses_stack ? 0xe8 : 0xf028);
  }

  bool trace_control() {
    switch (meaning_.effect) {
      case Effect::branch:
        flow_.test_flags(meaning_.condition);
        flow_.branch(instruction_.target);
        return true;
      case Effect::jump:
      case Effect::call:
        trace_call_or_jump();
        return true;
      case Effect::ret:
        flow_.return_from_routine();
        return true;
      case Effect::push:
        // On x86-64, a register is nearly always pushed to save it.
        if (!operands_.empty() &&
            (operands_[0].kind != PlainOperand::reg || flow_.architecture().passes_arguments_on_stack()))
          flow_.push_argument(read(operands_[0]));
        return true;
      default:
        return false;
    }
  }

  void calculate(std::uint32_t operation, Value left, Value right) {
    const Value result = flow_.compute(operation, left, right);
    write(result);
    if (meaning_.size == 0 && meaning_.effect != Effect::select) flow_.set_flags(result);
  }

  void trace_arithmetic() {
    // With three operands, the first is only written.
    const bool has_two_sources = operands_.size() > 2;
    const PlainOperand& left = operands_[has_two_sources ? 1 : 0];
    const PlainOperand& right = operands_[has_two_sources ? 2 : operands_.size() - 1];
    const bool has_number = right.kind == PlainOperand::number && !right.is_address;
    const bool is_same_register =
        operands_.size() > 1 && left.kind == PlainOperand::reg && right.kind == left.kind && left.base == right.base;
    if (meaning_.effect == Effect::cancelling && is_same_register) return write(flow_.immediate(0));
    const auto number = static_cast<std::uint64_t>(has_number ? right.value : 1);
    const Value first = read(left);
    if (meaning_.effect == Effect::shift_left && (has_number || operands_.size() == 1))
      return calculate(DataFlow::multiply, first, flow_.immediate(static_cast<std::int64_t>(1ULL << number % 64)));
    if (meaning_.operation == DataFlow::subtract && has_number)
      return calculate(DataFlow::add, first, flow_.immediate(static_cast<std::int64_t>(-number)));
    if (meaning_.operation == DataFlow::add && is_same_register)
      return calculate(DataFlow::multiply, first, flow_.immediate(2));
    // AT&T syntax leaves out the 1 of a shift.
    calculate(meaning_.operation, first, operands_.size() > 1 ? read(right) : flow_.immediate(1));
  }

  void trace_data() {
    const PlainOperand &first = operands_.front(), &last = operands_.back();
    if (first.kind == PlainOperand::reg && first.base == numbers::rsp) return;
    if (meaning_.effect == Effect::divide || (meaning_.operation == DataFlow::multiply && operands_.size() == 1)) {
      const Value operand = read(first);
      const Value result = flow_.compute(meaning_.operation, flow_.read(numbers::rax), operand);
      flow_.write(numbers::rax, result);
      return flow_.write(numbers::rdx, result);
    }
    switch (meaning_.effect) {
      case Effect::move:
        return write(read(last));
      case Effect::load_address:
        return write(address_of(last));
      case Effect::increment:
      case Effect::decrement: {
        const Value value = read(first);
        return calculate(DataFlow::add, value, flow_.immediate(meaning_.effect == Effect::increment ? 1 : -1));
      }
      case Effect::compare:
      case Effect::test: {
        const Value left = read(first), right = read(last);
        if (meaning_.effect == Effect::compare) return flow_.compare(left, right);
        const Value tested = left == right ? left : flow_.compute(DataFlow::bitwise_and, left, right);
        return flow_.compare(tested, flow_.immediate(0));
      }
      case Effect::set:
        return write(flow_.test_flags(meaning_.condition));
      case Effect::pop:
        return write(DataFlow::no_value);
      case Effect::select:
        flow_.test_flags(meaning_.condition);
        [[fallthrough]];
      default:
        return trace_arithmetic();
    }
  }

  PlainInstruction& instruction_;
  std::span<PlainOperand> operands_;
  const Meaning& meaning_;
  std::uint32_t name_;
  DataFlow& flow_;
};

}  // namespace

void trace_instruction(PlainInstruction instruction, Range extent, std::uint32_t name, DataFlow& flow) {
  Tracer(instruction, name, flow).trace(extent);
}

}  // namespace inquest::locate_x86
