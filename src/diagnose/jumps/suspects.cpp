#include "diagnose/jumps/suspects.h"

#include <algorithm>

#include "diagnose/fault/emulator.h"
#include "diagnose/jumps/frame_size.h"
#include "unwind/call_site.h"
#include "unwind/symbolize.h"

namespace inquest {
namespace {

/// An instruction that writes `value` to the function's own return slot, as a constant index out of bounds does, or
/// that hands the slot's address to a callee.
std::optional<Instruction> store_to_return_slot(ProcessImage& image, const FunctionCode& code, const Exit& exit,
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
    const bool saves_link = architecture.link != no_register && instruction.operands[1].base == architecture.link;
    if (hits_slot && !saves_link &&
        (target.size != architecture.pointer_size ||
         image.code_address(cpu.value_of(instruction.operands[1]).value_or(value) ^ value) == 0))
      return instruction;
    pushed = pushed || (instruction.operation == Operation::push && cpu.value_of(target) == slot);
    const bool passes = pushed || std::ranges::any_of(argument_registers(architecture),
                                                      [&](Register reg) { return cpu.registers.get(reg) == slot; });
    if (instruction.operation == Operation::call && passes) return instruction;
    cpu.execute(instruction);
    if (instruction.transfers_control() && instruction.operation != Operation::branch)
      cpu.registers.set(architecture.sp, std::nullopt);
  }
  return std::nullopt;
}

/// Whether the function cannot return without a call whose return address would still be in the red zone.
bool must_leave_a_leftover(const Crash& crash, const FunctionCode& code) {
  ProcessImage& image = crash.image;
  // i386 has no red zone, but with no handler on this stack the same words survive.
  const bool undisturbed = crash.fault.handler == Handler::none || crash.fault.handler == Handler::alternate_stack;
  const unsigned safe = image.architecture().cpu == Cpu::x86_32 && undisturbed ? 128 : image.architecture().red_zone;
  const auto first = std::find_if(code.instructions.begin(), code.instructions.end(), [&](const Instruction& i) {
    return i.transfers_control() && !only_reads_pc(image, i);
  });
  return first != code.instructions.end() && first->operation == Operation::call &&
         frame_size_at(image, *first).value_or(UINT32_MAX) + 8 <= safe;
}

bool has_locals_under_record(ProcessImage& image, const FunctionCode& code, const Exit& exit) {
  const auto call = std::ranges::find(code.instructions, Operation::call, &Instruction::operation);
  const auto size = call != code.instructions.end() ? frame_size_at(image, *call) : std::nullopt;
  return static_cast<std::int64_t>(size.value_or(0)) + exit.return_offset >= 16;
}

/// Fills in the signs for and against a suspect whose exits are known.
void examine(const Crash& crash, const BadJump& jump, const FunctionCode& code, const std::vector<Leftover>& leftovers,
             Suspect& suspect) {
  ProcessImage& image = crash.image;
  const Architecture& architecture = image.architecture();
  const Exit& exit = suspect.exits.front();
  suspect.return_slot = sp_after_return(crash, jump) + exit.return_offset;
  suspect.is_runtime = crash.runtime.matches(symbolize(image, {frame_at_exit(architecture, suspect.exits)}).back());
  if (!suspect.is_runtime) suspect.store = store_to_return_slot(image, code, exit, jump.target);
  const auto leftover =
      std::ranges::find_if(leftovers, [&](const Leftover& l) { return code.contains(l.call.address); });
  if (leftover != leftovers.end()) suspect.leftover = *leftover;
  const auto holds_target = [&](std::uint64_t words_under) {
    const auto word = image.word(suspect.return_slot - words_under * architecture.pointer_size);
    return word && image.code_address(*word ^ jump.target) == 0;
  };
  // With a link register, a call to a leaf leaves nothing behind.
  const bool has_buffer = suspect.leftover || (!architecture.is_x86() && has_locals_under_record(image, code, exit));
  for (Register reg = 0; reg < architecture.general_count; ++reg)
    suspect.left_an_address |= image.module_at(exit.constants.or_zero(reg)) != nullptr;
  suspect.overflowed = has_buffer && holds_target(1) && holds_target(2);
  suspect.lacks_leftover = !suspect.leftover && !jump.refused_at && must_leave_a_leftover(crash, code);
}

std::vector<Exit> returns_that_fit(const Crash& crash, const BadJump& jump, const FunctionCode& code) {
  std::vector<Exit> exits = exits_of(crash.image, code);
  std::erase_if(exits, [&](const Exit& exit) {
    // A function that never saves its return address cannot lose it.
    return exit.instruction.operation != Operation::ret || exit.return_offset == 0 ||
           (jump.refused_at && !exit.is_at(crash.pc)) ||
           !exit.fits(crash.image, crash.fault.registers, jump.return_slot);
  });
  return exits;
}

}  // namespace

Suspects find_suspects(const Crash& crash, const BadJump& jump) {
  ProcessImage& image = crash.image;
  std::vector<Leftover> leftovers;
  if (!jump.refused_at) leftovers = leftovers_under(image, sp_after_return(crash, jump));
  std::vector<Address> entries;
  entries.reserve(leftovers.size() + 1);
  for (const Leftover& leftover : leftovers) entries.push_back(function_code(image, leftover.call.address).start);
  if (jump.refused_at) entries.push_back(function_code(image, crash.pc).start);

  Suspects found{.points = find_return_points(crash, jump.return_slot, entries)};
  const auto consider = [&](Address entry, const ReturnPoint* point) {
    for (const FunctionCode& part : code_reached_from(image, entry)) {
      std::vector<Exit> exits = returns_that_fit(crash, jump, part);
      if (exits.empty()) continue;
      Suspect& suspect = found.by_start[part.start];
      if (point != nullptr) suspect.points.push_back(*point);
      if (!suspect.exits.empty()) continue;
      suspect.exits = std::move(exits);
      examine(crash, jump, part, leftovers, suspect);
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
