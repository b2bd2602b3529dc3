#include "diagnose/jumps/return_candidates.h"

#include <algorithm>

#include "arch/emulator.h"
#include "diagnose/jumps/frame_size.h"
#include "unwind/call_site.h"
#include "unwind/symbolize.h"

namespace inquest {
namespace {

/// An instruction that writes `value` to the function's own return slot, as a constant index out of bounds does, or
/// that passes the slot's address to a callee.
std::optional<Instruction> store_to_return_slot(ProcessImage& image, const FunctionCode& code, const FunctionExit& exit,
                                                std::uint64_t value) {
  const Architecture& architecture = image.architecture();
  const Address slot = emulated_frame(architecture) + exit.return_offset;
  bool pushed = false;
  Emulator cpu(image, {});
  for (const Instruction& instruction : code.instructions) {
    if (const UnwindRule* rule = image.unwind_rule(instruction.address)) {
      cpu.registers.set(rule->cfa_register, emulated_frame(architecture) - rule->cfa_offset);
    }
    const Operand& target = instruction.operands[0];
    const auto address = effective_address(target, cpu.registers);
    // `lock or [rsp], 0` is a memory fence.
    const bool hits_slot = address && target.is_written && !target.is_read && slot - *address < target.size;
    const bool saves_link = !architecture.pushes_return_address() && instruction.operands[1].base == architecture.link;
    if (hits_slot && !saves_link &&
        (target.size != architecture.pointer_size ||
         image.code_address(cpu.value_of(instruction.operands[1]).value_or(value) ^ value) == 0))
      return instruction;
    pushed = pushed || (instruction.operation == Operation::push && cpu.value_of(target) == slot);
    const bool passes = pushed || std::ranges::any_of(std::span(architecture.arguments).first(2),
                                                      [&](Register reg) { return cpu.registers.get(reg) == slot; });
    if (instruction.operation == Operation::call && passes) return instruction;
    cpu.execute(instruction);
    if (instruction.transfers_control() && instruction.operation != Operation::branch)
      cpu.registers.set(architecture.sp, std::nullopt);
  }
  return std::nullopt;
}

/// Whether the function cannot return without a call whose return address would still be in the red zone.
bool must_leave_stale_return(const Crash& crash, const FunctionCode& code) {
  ProcessImage& image = crash.image;
  // Without a red zone, the words below the stack pointer survive only if no signal handler ran on this stack.
  const bool undisturbed = crash.fault.handler == Handler::none || crash.fault.handler == Handler::alternate_stack;
  constexpr unsigned undisturbed_depth = 128;
  const unsigned safe =
      image.architecture().pushes_return_address() && undisturbed ? undisturbed_depth : image.architecture().red_zone;
  const auto first = std::find_if(code.instructions.begin(), code.instructions.end(), [&](const Instruction& i) {
    return i.transfers_control() && !image.architecture().only_reads_pc(image, i);
  });
  return first != code.instructions.end() && first->operation == Operation::call &&
         frame_size_at(image, *first).value_or(UINT32_MAX) + 8 <= safe;
}

bool has_locals_below_frame_record(ProcessImage& image, const FunctionCode& code, const FunctionExit& exit) {
  const auto call = std::ranges::find(code.instructions, Operation::call, &Instruction::operation);
  const auto size = call != code.instructions.end() ? frame_size_at(image, *call) : std::nullopt;
  return static_cast<std::int64_t>(size.value_or(0)) + exit.return_offset >= 16;
}

/// Fills in the evidence for and against a candidate whose exits are known.
void examine(const Crash& crash, const BadJump& jump, const FunctionCode& code,
             const std::vector<StaleReturn>& stale_returns, ReturnCandidate& candidate) {
  ProcessImage& image = crash.image;
  const Architecture& architecture = image.architecture();
  const FunctionExit& exit = candidate.exits.front();
  candidate.return_slot = sp_after_return(crash, jump) + exit.return_offset;
  candidate.is_runtime =
      crash.runtime_frames.matches(symbolize(image, {frame_at_exit(architecture, candidate.exits)}).back());
  if (!candidate.is_runtime) candidate.store = store_to_return_slot(image, code, exit, jump.target);
  const auto stale_return =
      std::ranges::find_if(stale_returns, [&](const StaleReturn& l) { return code.contains(l.call.address); });
  if (stale_return != stale_returns.end()) candidate.stale_return = *stale_return;
  const auto holds_target = [&](std::uint64_t words_below) {
    const auto word = image.word(candidate.return_slot - words_below * architecture.pointer_size);
    return word && image.code_address(*word ^ jump.target) == 0;
  };
  // With a link register, a call to a leaf leaves nothing behind.
  const bool has_buffer = candidate.stale_return ||
                          (!architecture.pushes_return_address() && has_locals_below_frame_record(image, code, exit));
  for (Register reg = 0; reg < architecture.general_count; ++reg)
    candidate.left_an_address |= image.module_at(exit.constants.or_zero(reg)) != nullptr;
  candidate.overflowed = has_buffer && holds_target(1) && holds_target(2);
  candidate.lacks_stale_return = !candidate.stale_return && !jump.refused_at && must_leave_stale_return(crash, code);
}

std::vector<FunctionExit> returns_that_fit(const Crash& crash, const BadJump& jump, const FunctionCode& code) {
  std::vector<FunctionExit> exits = exits_of(crash.image, code);
  std::erase_if(exits, [&](const FunctionExit& exit) {
    // A function that never saves its return address cannot lose it.
    return exit.instruction.operation != Operation::ret || exit.return_offset == 0 ||
           (jump.refused_at && !exit.is_at(crash.pc)) ||
           !exit_matches(crash.image, exit, crash.fault.registers, jump.return_slot);
  });
  return exits;
}

}  // namespace

ReturnCandidates find_return_candidates(const Crash& crash, const BadJump& jump) {
  ProcessImage& image = crash.image;
  std::vector<StaleReturn> stale_returns;
  if (!jump.refused_at) stale_returns = stale_returns_below(image, sp_after_return(crash, jump));
  std::vector<Address> entries;
  entries.reserve(stale_returns.size() + 1);
  for (const StaleReturn& stale_return : stale_returns)
    entries.push_back(function_code(image, stale_return.call.address).start);
  if (jump.refused_at) entries.push_back(function_code(image, crash.pc).start);

  ReturnCandidates found{.points = find_return_points(crash, jump.return_slot, entries)};
  const auto consider = [&](Address entry, const ReturnPoint* point) {
    for (const FunctionCode& part : code_reached_from(image, entry)) {
      std::vector<FunctionExit> exits = returns_that_fit(crash, jump, part);
      if (exits.empty()) continue;
      ReturnCandidate& candidate = found.by_start[part.start];
      if (point != nullptr) candidate.points.push_back(*point);
      if (!candidate.exits.empty()) continue;
      candidate.exits = std::move(exits);
      examine(crash, jump, part, stale_returns, candidate);
    }
  };
  for (const ReturnPoint& point : found.points) {
    const auto callee = callee_of(image, point.call, point.frame.registers);
    if (callee && image.is_code(*callee)) {
      consider(*callee, &point);
    } else {
      found.undecided.push_back(point);
    }
  }
  if (found.points.empty() || !found.undecided.empty() || (jump.refused_at && found.by_start.empty())) {
    for (const Address entry : entries) consider(entry, nullptr);
  }
  return found;
}

}  // namespace inquest
