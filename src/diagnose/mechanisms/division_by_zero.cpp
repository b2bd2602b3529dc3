#include "base/text.h"
#include "diagnose/emulator.h"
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
  if (!crash.instruction || crash.instruction->operation != Operation::divide) return as_reported(crash, diagnosis);

  const Operand& operand = crash.instruction->operands[0];
  std::uint64_t divisor = 0;
  const std::size_t size = std::min<std::size_t>(operand.size, sizeof divisor);
  if (const auto address = effective_address(operand, crash.fault.registers)) {
    if (crash.image.read(*address, writable_bytes(divisor).first(size)) != ReadStatus::ok)
      return as_reported(crash, diagnosis);
  } else {
    divisor = crash.fault.registers.or_zero(operand.base) & (UINT64_MAX >> (64 - 8 * size));
  }
  diagnosis.evidence = {fmt::format("The divisor of `{}` is {}.", crash.instruction_text, hex(divisor))};
  // The same fault stands for a quotient that does not fit, as in INT_MIN / -1.
  if (divisor != 0) {
    diagnosis.mechanism = mechanisms::unknown;
    diagnosis.summary = fmt::format("A division in {} overflowed; its divisor was not zero.", crash.own_function());
  }
  return diagnosis;
}

}  // namespace inquest
