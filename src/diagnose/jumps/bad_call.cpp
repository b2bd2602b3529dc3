// null-call and wild-call: a call, or a tail jump, through a pointer that is not code.

#include <algorithm>

#include "arch/emulator.h"
#include "base/text.h"
#include "diagnose/jumps/explanation.h"
#include "diagnose/regions.h"
#include "unwind/call_site.h"
#include "unwind/symbolize.h"

namespace inquest {
namespace {

/// A jump drops its target's tag or signature.
bool is_target(const Crash& crash, const BadJump& jump, std::optional<Address> value) {
  return value && crash.image.code_address(*value ^ jump.target) == 0;
}

Diagnosis called_through(const Crash& crash, const BadJump& jump, const std::string& caller) {
  const bool is_null = jump.target == 0;
  return {.mechanism = is_null ? mechanisms::null_call : mechanisms::wild_call,
          .summary = is_null ? fmt::format("{} called through a null pointer.", caller)
                             : fmt::format("{} called {}, which is {}.", caller, hex(jump.target),
                                           describe_address(crash.image, jump.target))};
}

Diagnosis made_by(const Crash& crash, const BadJump& jump, const Instruction& transfer) {
  ProcessImage& image = crash.image;
  Diagnosis diagnosis = called_through(crash, jump, code_label(image, transfer.address));
  diagnosis.evidence.push_back(fmt::format("The operand of `{}` in {} evaluates to {}.",
                                           image.disassemble(transfer.address), place_label(image, transfer.address),
                                           hex(jump.target)));
  diagnosis.transfer = transfer;
  return diagnosis;
}

/// A minidump seldom holds the heap, and so cannot rule out a call through it.
bool pointer_is_missing(ProcessImage& image, const Instruction& call, const Registers& registers) {
  const auto slot = effective_address(call.operands[0], registers);
  if (!slot) return false;
  const Region region = region_of(image, *slot);
  return region != Region::null && region != Region::unmapped && region != Region::non_canonical &&
         region != Region::no_access;
}

std::optional<Explanation> by_the_call(const Crash& crash, const BadJump& jump, const Instruction& call,
                                       const RawFrame& caller) {
  Registers at_call = crash.fault.registers;
  at_call.set(crash.image.architecture().sp, Unwinder(crash.image).sp(caller));
  const auto direct = call.direct_target();
  const auto target = direct ? crash.image.architecture().through_stub(crash.image, *direct)
                             : Emulator(crash.image, at_call).value_of(call.operands[0]);
  if (!target && pointer_is_missing(crash.image, call, at_call)) {
    Explanation explanation{Support::plausible, called_through(crash, jump, code_label(crash.image, call.address))};
    explanation.diagnosis.evidence.push_back(
        fmt::format("The call in {} goes through memory that the dump lacks.", place_label(crash.image, call.address)));
    explanation.diagnosis.stack = rebuild_stack(crash, std::nullopt, caller);
    return explanation;
  }
  if (!is_target(crash, jump, target)) return std::nullopt;
  // A scratch register may hold the target by chance, as the result of a function that returned wildly.
  const auto traced = callee_of(crash.image, call, caller.registers);
  const bool may_have_returned = may_be_return(crash, jump) && traced != jump.target;
  if (may_have_returned && traced && crash.image.is_code(*traced)) return std::nullopt;
  Explanation explanation{may_have_returned ? Support::consistent : Support::proven, made_by(crash, jump, call)};
  explanation.diagnosis.stack = rebuild_stack(crash, std::nullopt, caller);
  return explanation;
}

std::optional<Explanation> by_a_tail_jump(const Crash& crash, const BadJump& jump, Address callee,
                                          const RawFrame& caller) {
  ProcessImage& image = crash.image;
  const Address return_slot = Unwinder(image).sp(caller) - image.architecture().pointer_size;
  for (const FunctionCode& part : code_reached_from(image, callee)) {
    std::vector<FunctionExit> exits = exits_of(image, part);
    std::erase_if(exits, [&](const FunctionExit& exit) {
      return exit.instruction.operation != Operation::jump ||
             !exit_matches(image, exit, crash.fault.registers, return_slot) ||
             !is_target(crash, jump, Emulator(image, crash.fault.registers).value_of(exit.instruction.operands[0]));
    });
    if (exits.empty()) continue;
    Explanation explanation{may_be_return(crash, jump) ? Support::consistent : Support::proven,
                            made_by(crash, jump, exits.front().instruction)};
    if (exits.size() > 1) explanation.diagnosis.transfer.reset();
    explanation.diagnosis.stack = rebuild_stack(crash, frame_at_exit(image.architecture(), exits), caller);
    return explanation;
  }
  return std::nullopt;
}

/// For when the jump instruction cannot be found, because the code is missing or the callee is unknown. If a return can
/// be ruled out, a call is what remains.
std::optional<Explanation> by_elimination(const Crash& crash, const BadJump& jump, const RawFrame& caller) {
  const Unwinder unwinder(crash.image);
  const Address return_address = unwinder.pc(caller);
  const bool has_link = !crash.image.architecture().pushes_return_address();
  // With no red zone, a signal frame may have overwritten the word that `ret` took.
  const bool overwritten = crash.image.architecture().red_zone == 0 && crash.fault.handler != Handler::none;
  const bool word_survives = has_link || (crash.image.word(jump.return_slot) && !overwritten);
  if (may_be_return(crash, jump) || !word_survives || unwinder.sp(caller) % 16 != 0 ||
      !may_be_return_address(crash.image, return_address)) {
    return std::nullopt;
  }
  Diagnosis diagnosis =
      called_through(crash, jump, code_label(crash.image, return_address - 1) + ", or a function that it called,");
  diagnosis.evidence.push_back(
      fmt::format("The {} is not the bad address, so no `ret` led here; the instruction that did was not found.",
                  has_link ? "link register" : "word below the stack pointer"));
  diagnosis.stack = rebuild_stack(crash, std::nullopt, caller);
  return Explanation{Support::plausible, std::move(diagnosis)};
}

}  // namespace

std::optional<Explanation> explain_as_call(const Crash& crash, const BadJump& jump) {
  if (jump.refused_at) {
    if (may_be_return(crash, jump)) return std::nullopt;
    return Explanation{Support::proven, made_by(crash, jump, *jump.refused_at)};
  }
  ProcessImage& image = crash.image;
  Unwinder unwinder(image);
  const Registers& registers = crash.fault.registers;
  const Register link = image.architecture().link;
  const RawFrame caller = link == no_register
                              ? unwinder.returning_through(crash.sp, registers, Trust::scan)
                              : unwinder.returning_to(registers.get(link), crash.sp, registers, Trust::scan);
  const Address return_address = unwinder.pc(caller);
  std::optional<Explanation> explanation;
  for (const Instruction& call : calls_before(image, return_address)) {
    if (!explanation) explanation = by_the_call(crash, jump, call, caller);
    const auto callee = explanation ? std::nullopt : callee_of(image, call, caller.registers);
    if (callee) explanation = by_a_tail_jump(crash, jump, *callee, caller);
  }
  // A caller's own data may hold an old return address just where a call would have put a new one.
  const bool checkable = image.unwind_rule(return_address - 1) != nullptr;
  if (checkable && may_be_return(crash, jump) && !unwinder.confirmed_callers(caller)) return std::nullopt;
  if (!explanation) explanation = by_elimination(crash, jump, caller);
  if (explanation) {
    explanation->diagnosis.evidence.push_back(fmt::format(
        "The {} is a return address into {}, as just after a call.",
        link == no_register ? "word at the stack pointer" : "link register", place_label(image, return_address - 1)));
    if (link == no_register) explanation->diagnosis.marks = {{crash.sp, "the return address, intact"}};
  }
  return explanation;
}

}  // namespace inquest
