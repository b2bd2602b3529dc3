#include "binary/pe/x64_unwind.h"

#include <dwarf.h>
#include <llvm/Support/Win64EH.h>

#include <array>

#include "arch/instruction.h"
#include "arch/x86_64.h"

namespace inquest {
namespace {

namespace eh = llvm::Win64EH;
using namespace x86_64;

constexpr std::array<Register, 16> by_encoding = {rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi,
                                                  r8,  r9,  r10, r11, r12, r13, r14, r15};
constexpr int longest_chain = 32;

/// A register's value at the address in question, plus an offset.
struct Place {
  Register base = rsp;
  std::int64_t offset = 0;

  DwarfOperation operation(std::int64_t more = 0) const {
    return {DW_OP_bregx, static_cast<std::uint64_t>(base), static_cast<std::uint64_t>(offset + more)};
  }
};

/// Undoes a prologue, or finishes an epilogue, symbolically: it tracks where each register is, not what it holds.
struct Frame {
  Place top;
  std::map<Register, Place> saved;
  /// The system pushed the interrupted code's registers, in place of a return address.
  bool was_interrupted = false;

  void pop(Register reg) {
    saved[reg] = top;
    top.offset += 8;
  }

  UnwindRule rule() {
    UnwindRule rule{.is_signal_frame = was_interrupted};
    pop(rip);
    if (was_interrupted) {
      rule.cfa_expression = {top.operation(16), {DW_OP_deref}};
    } else {
      rule.cfa_register = top.base;
      rule.cfa_offset = top.offset;
    }
    for (const auto& [reg, place] : saved) {
      const bool is_relative = place.base == rule.cfa_register;
      rule.saved.push_back(
          {reg, place.offset - top.offset, is_relative ? DwarfExpression() : DwarfExpression{place.operation()}});
    }
    // In the Windows calling convention these two are callee-saved.
    for (const Register reg : {rsi, rdi}) {
      if (!saved.contains(reg))
        rule.saved.push_back({.reg = reg, .expression = {Place{reg}.operation()}, .is_value = true});
    }
    return rule;
  }
};

std::optional<Instruction> instruction_at(const PeFile& file, Address address) {
  const PeSection* section = find_range(file.sections, address);
  return section != nullptr ? architecture.decode(section->bytes.subspan(address - section->start), address)
                            : std::nullopt;
}

/// The tables describe only prologues. An epilogue is recognised by its form: add or lea to rsp, pops, then ret or jmp.
std::optional<Frame> finish_epilogue(const PeFile& file, const RuntimeFunction& function, Address address) {
  Frame frame;
  auto next = instruction_at(file, address);
  for (; next && next->operation == Operation::pop && frame.top.offset < 128; next = instruction_at(file, next->end()))
    frame.pop(next->operands[0].base);
  if (!next || (next->operation != Operation::ret && next->operation != Operation::jump)) return std::nullopt;
  // A caller's frame is looked up in the middle of its call, where the bytes can look like anything.
  auto before = instruction_at(file, function.start);
  while (before && before->end() < address) before = instruction_at(file, before->end());
  if (!before || before->end() != address) return std::nullopt;
  const Operand& written = before->operands[0];
  const bool released =
      before->operation == Operation::pop || (written.kind == Operand::Kind::reg && written.base == rsp &&
                                              before->operation != Operation::subtract && written.is_written);
  return released ? std::optional(frame) : std::nullopt;
}

/// Applies one UNWIND_INFO (Microsoft's "x64 exception handling"). `done` is how many bytes of the function have run.
/// Returns the chained entry, if there is one.
std::optional<std::uint32_t> undo_prologue(ByteReader info, std::uint64_t done, Frame& frame) {
  const auto [flags, prologue_size, count, frame_field] = info.read<std::array<std::uint8_t, 4>>();
  const Place by_frame_register{by_encoding[frame_field & 15], -16 * (frame_field >> 4)};
  const Place fixed_base = (frame_field & 15) != 0 && done >= prologue_size ? by_frame_register : frame.top;
  ByteReader codes(info.take(2 * count), "an unwind entry");
  const auto operand = [&](std::size_t size) { return static_cast<std::int64_t>(codes.read_word(size)); };
  while (codes.remaining() > 0) {
    const auto [end, code] = codes.read<std::array<std::uint8_t, 2>>();
    const int detail = code >> 4;
    Frame undone = frame;
    switch (code & 15) {
      case eh::UOP_PushNonVol:
        undone.pop(by_encoding[detail]);
        break;
      case eh::UOP_AllocLarge:
        undone.top.offset += detail == 0 ? 8 * operand(2) : operand(4);
        break;
      case eh::UOP_AllocSmall:
        undone.top.offset += 8 * detail + 8;
        break;
      case eh::UOP_SetFPReg:
        undone.top = by_frame_register;
        break;
      case eh::UOP_SaveNonVol:
      case eh::UOP_SaveNonVolBig:
        undone.saved[by_encoding[detail]] = {
            fixed_base.base, fixed_base.offset + ((code & 15) == eh::UOP_SaveNonVol ? 8 * operand(2) : operand(4))};
        break;
      case eh::UOP_Epilog:
        break;
      case eh::UOP_SaveXMM128:
        operand(2);
        break;
      case eh::UOP_SaveXMM128Big:
        operand(4);
        break;
      case eh::UOP_PushMachFrame:
        undone.top.offset += 8 * detail;
        undone.was_interrupted = true;
        break;
      default:
        fail("an unwind entry has an unknown code");
    }
    if (end <= done) frame = undone;
  }
  if ((flags >> 3 & eh::UNW_ChainInfo) == 0) return std::nullopt;
  info.take(count % 2 * 2);
  return info.read<std::array<std::uint32_t, 3>>()[2];
}

}  // namespace

UnwindRule x64_unwind_rule(const PeFile& file, const RuntimeFunction* function, Address address) {
  if (function == nullptr) return Frame().rule();
  if (auto epilogue = finish_epilogue(file, *function, address)) return epilogue->rule();
  Frame frame;
  std::optional<std::uint32_t> info = function->unwind_info;
  for (int link = 0; info; ++link) {
    if (link == longest_chain) fail("its unwind entries form a loop");
    // With the low bit set, it points at another entry of the table.
    info = (*info & 1) != 0 ? file.at(*info - 1).read<std::array<std::uint32_t, 3>>()[2]
                            : undo_prologue(file.at(*info), link == 0 ? address - function->start : UINT64_MAX, frame);
  }
  return frame.rule();
}

}  // namespace inquest
