#include <algorithm>

#include "base/text.h"
#include "diagnose/rules.h"
#include "model/exception_codes.h"

namespace inquest {
namespace {

/// Unlike Linux, Windows looks at the divisor itself, and has another code for a quotient that does not fit.
std::optional<Diagnosis> as_reported(const Crash& crash, Diagnosis diagnosis) {
  const auto& exception = crash.image.process().exception;
  if (!exception || exception->code != windows_codes::integer_divide_by_zero) return std::nullopt;
  diagnosis.evidence = {fmt::format("The system reports {}.", exception->name)};
  return diagnosis;
}

/// Returns nothing if the dump lacks the divisor, or a register that its address depends on.
std::optional<std::uint64_t> read_divisor(const Crash& crash, const Operand& operand) {
  std::uint64_t divisor = 0;
  const ByteSpan bytes = writable_bytes(divisor).first(std::min<std::size_t>(operand.size, sizeof divisor));
  if (operand.kind == Operand::Kind::reg) {
    auto whole = crash.fault.registers.get(operand.base);
    if (!whole) return std::nullopt;
    std::ranges::copy(writable_bytes(*whole).first(bytes.size()), bytes.begin());
    return divisor;
  }
  const auto address = effective_address(operand, crash.fault.registers);
  if (!address || crash.image.read(*address, bytes) != ReadStatus::ok) return std::nullopt;
  return divisor;
}

}  // namespace

std::optional<Diagnosis> rules::division_by_zero(const Crash& crash) {
  if (!crash.fault.signal || crash.signal_number() != signals::arithmetic || !crash.fault.by_instruction)
    return std::nullopt;
  Diagnosis diagnosis{.mechanism = mechanisms::division_by_zero,
                      .summary = fmt::format("{} divided by zero.", crash.own_function())};
  if (crash.fault.signal->code == signals::float_divide) {
    diagnosis.evidence = {
        "The kernel reports a floating-point division by zero, for which the program had enabled traps."};
    return diagnosis;
  }
  const bool divides = crash.instruction && crash.instruction->operation == Operation::divide;
  const auto divisor = divides ? read_divisor(crash, crash.instruction->operands[0]) : std::nullopt;
  if (!divisor) return as_reported(crash, diagnosis);

  diagnosis.evidence = {fmt::format("The divisor of `{}` is {}.", crash.instruction_text, hex(*divisor))};
  // The CPU raises the same fault when the quotient overflows, as in INT_MIN / -1.
  if (*divisor != 0) {
    diagnosis.mechanism = mechanisms::unknown;
    diagnosis.summary = fmt::format("A division in {} overflowed; its divisor was not zero.", crash.own_function());
  }
  return diagnosis;
}

}  // namespace inquest
