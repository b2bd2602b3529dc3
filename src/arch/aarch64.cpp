#include "arch/aarch64.h"

#include <elf.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "arch/decoders/aarch64_code.h"
#include "arch/decoders/aarch64_decoder.h"
#include "arch/process_view.h"
#include "arch/system_call.h"

namespace inquest::aarch64 {
namespace {

using namespace std::string_view_literals;

constexpr auto names = std::to_array<std::string_view>(
    {"x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",  "x7",  "x8",  "x9",     "x10",   "x11",
     "x12", "x13", "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21",    "x22",   "x23",
     "x24", "x25", "x26", "x27", "x28", "x29", "x30", "sp",  "pc",  "pstate", "tpidr", "pauth_cmask"});
/// struct user_pt_regs, in Linux's arch/arm64/include/uapi/asm/ptrace.h, has the registers in this order.
constexpr auto user_regs = [] {
  std::array<Register, pstate + 1> order{};
  std::iota(order.begin(), order.end(), Register{x0});
  return order;
}();
constexpr auto preserved = std::to_array<Register>({x19, x20, x21, x22, x23, x24, x25, x26, x27, x28, x29});
constexpr auto per_thread = std::to_array<Register>({tpidr, pauth_cmask});
/// PROCESSOR_ARCHITECTURE_ARM64, and Breakpad's older MD_CPU_ARCHITECTURE_ARM64_OLD.
constexpr std::array<std::uint16_t, 2> minidump_processors = {12, 0x8003};

constexpr ArchitectureProperties properties = {
    .name = "aarch64",
    .elf_machine = EM_AARCH64,
    .pointer_size = 8,
    .register_names = names,
    .general_count = pc,
    .core_registers = user_regs,
    .vector_registers = {.first_dwarf_number = 64, .count = 32, .offset_in_note = 0, .note_size = 528},
    .pc = pc,
    .sp = sp,
    .fp = x29,
    .link = x30,
    .thread_pointer = tpidr,
    .per_thread_registers = per_thread,
    .callee_saved = preserved,
    .arguments = {x0, x1, x2, x3, x3 + 1, x3 + 2, x3 + 3, x3 + 4},
    .result = x0,
    .result_address = x8,
    .landing_pad_arguments = {x0, x1},
    .red_zone = 0,
    .typical_signal_frame_size = 8 << 10,
    .tls_variant = TlsVariant::above_thread_pointer,
    .tls_get_addr_argument = no_register,
    .instruction_alignment = instruction_size,
    .max_instruction_size = instruction_size,
    .has_three_operand_arithmetic = true,
    .traps_division_by_zero = false,
    .has_extended_precision = false,
    .has_cpuid = false,
    .tag_bits = 0xffULL << 56,
    .canonical_bits = 0,
    // The numbers are from Linux's include/uapi/asm-generic/unistd.h.
    .system_calls = {.arguments = {x0, x1, x2, x3},
                     .result = x0,
                     .number = x8,
                     .number_is_saved_by_kernel = false,
                     .futex = 98,
                     .futex_time64 = 98,
                     .restart_syscall = 128,
                     .kill = 129,
                     .tgkill = 131},
    .windows = {.pe_machine = 0xaa64,
                .minidump_processors = minidump_processors,
                .unwind_data = WindowsUnwindData::none,
                .environment_block = no_register,
                .decorates_c_names = false},
};

/// Reads x0 and each following register up to `last`.
void read_registers(ByteReader& reader, Register last, Registers& registers) {
  for (Register reg = x0; reg <= last; ++reg) registers.set(reg, reader.read<std::uint64_t>());
}

/// The signal that the instruction at the program counter must raise, given the registers and the mappings.
std::optional<SignalInfo> unavoidable_signal(ProcessView& view, const Registers& registers) {
  const Address at = registers.or_zero(pc);
  if (at % instruction_size != 0) return SignalInfo{signals::bus, signals::bus_misaligned, at};
  if (!view.is_code(at)) return page_fault_signal(view, {}, at, may_execute);
  if (view.code_at(at).empty()) return std::nullopt;
  const auto instruction = view.instruction_at(at);
  if (instruction && instruction->mnemonic == "brk") return SignalInfo{signals::trap, signals::trap_breakpoint, at};
  if (!instruction || instruction->operation == Operation::trap)
    return SignalInfo{signals::illegal, signals::illegal_opcode, at};
  for (const Operand& operand : instruction->operands) {
    const auto address =
        instruction->operation != Operation::nop ? effective_address(operand, registers) : std::nullopt;
    if (!address) continue;
    const Permission needed = operand.is_written ? may_write : may_read;
    const Mapping* mapping = view.mapping_at(*address);
    if (mapping == nullptr || !mapping->allows(needed)) return page_fault_signal(view, {}, *address, needed);
  }
  return std::nullopt;
}

class Aarch64 final : public Architecture {
 public:
  constexpr Aarch64() : Architecture(properties) {}

  std::uint64_t code_address_mask(const Process& process) const override {
    constexpr std::uint64_t below_tag = (1ULL << 55) - 1, smallest_address_space = (1ULL << 39) - 1;
    for (const Thread& thread : process.threads) {
      if (const auto signature = thread.registers.get(pauth_cmask)) return below_tag & ~*signature;
    }
    // A signature takes the bits above the address space, which reaches at least as far as the last mapping.
    Address highest = smallest_address_space;
    if (!process.mappings.empty()) highest |= process.mappings.back().end - 1;
    if (!process.modules.empty()) highest |= process.modules.back().end - 1;
    return below_tag & (UINT64_MAX >> std::countl_zero(highest));
  }

  void read_register_note(std::uint32_t type, ByteView note, ByteView /*general_registers*/,
                          Registers& registers) const override {
    // struct user_pac_mask, in Linux's arch/arm64/include/uapi/asm/ptrace.h.
    constexpr std::uint64_t insn_mask_offset = 8;
    ByteReader reader(note, "a thread's registers");
    if (type == NT_ARM_TLS) registers.set(tpidr, reader.read<std::uint64_t>());
    if (type == NT_ARM_PAC_MASK) registers.set(pauth_cmask, reader.seek(insn_mask_offset).read<std::uint64_t>());
  }

  /// ARM64_NT_CONTEXT, in winnt.h; or MDRawContextARM64_Old, in Breakpad's minidump_cpu_arm64.h, which has the top bit
  /// of its flags set and keeps the status register after the others.
  Registers read_minidump_context(ByteView context) const override {
    constexpr std::uint64_t cpsr_offset = 4, old_cpsr_offset = 0x110, x0_offset = 8;
    ByteReader reader(context, "a thread's context");
    Registers registers;
    const bool is_old = reader.read_word(4) >> 31 != 0;
    registers.set(pstate, reader.seek(is_old ? old_cpsr_offset : cpsr_offset).read_word(4));
    read_registers(reader.seek(x0_offset), pc, registers);
    return registers;
  }

  std::optional<Instruction> decode(ByteView bytes, Address address) const override {
    return aarch64::decode(bytes, address);
  }

  std::string disassemble(ByteView bytes, Address address) const override {
    return aarch64::disassemble(bytes, address);
  }

  /// Only exclusive, acquire, release and atomic accesses must be aligned.
  bool is_misaligned(const Instruction& instruction, const Operand& operand, Address address) const override {
    const std::string_view mnemonic = instruction.mnemonic;
    const bool is_strict = (operand.is_read && operand.is_written) || mnemonic.starts_with("ldx") ||
                           mnemonic.starts_with("lda") || mnemonic.starts_with("stx") || mnemonic.starts_with("stl");
    return is_strict && operand.size > 0 && address % operand.size != 0;
  }

  std::vector<Instruction> calls_ending_at(ProcessView& view, Address return_address) const override {
    const Address address = return_address - instruction_size;
    const Word word = is_instruction_aligned(address) ? view.value<Word>(address).value_or(0) : 0;
    const auto call = is_direct_call(word) || is_indirect_call(word) ? view.instruction_at(address) : std::nullopt;
    return call ? std::vector{*call} : std::vector<Instruction>();
  }

  /// A PLT stub is adrp, ldr, add and br, sometimes after a bti.
  std::optional<Address> slot_of_stub(ProcessView& view, Address target) const override {
    const Address start = target + (view.value<Word>(target) == branch_target_marker ? instruction_size : 0);
    const auto code = view.value<std::array<Word, 4>>(start);
    if (!code) return std::nullopt;
    const auto [page, load, add, jump] = *code;
    if (!is_adrp(page) || !is_pointer_load(load) || !is_indirect_jump(jump) || base_of(jump) != destination_of(load))
      return std::nullopt;
    return relative_target(page, start).value_or(0) + low_immediate(load) * pointer_size;
  }

  std::vector<std::size_t> find_direct_calls(ByteView code, std::uint64_t target) const override {
    std::vector<std::size_t> found;
    for (std::size_t at = 0; at < code.size(); at += instruction_size) {
      const Word word = word_at(code, at);
      if (is_direct_call(word) && relative_target(word, at) == target) found.push_back(at);
    }
    return found;
  }

  /// Adds up the prologue. The size is the same at every call, unless the function lowers sp again after a call.
  std::optional<std::uint64_t> frame_size(ProcessView& /*view*/, std::span<const Instruction> function,
                                          const Instruction& /*call*/) const override {
    std::uint64_t size = 0;
    bool in_prologue = true;
    for (const Instruction& instruction : function) {
      if (instruction.operation == Operation::call) in_prologue = false;
      if (!instruction.writes(sp) || instruction.operation == Operation::add) continue;
      std::int64_t change = 0;
      for (const Operand& operand : instruction.operands) change += operand.write_back;
      if (change > 0) continue;
      const bool reserves = instruction.operation == Operation::subtract && instruction.operands[1].base == sp &&
                            instruction.operands[2].kind == Operand::Kind::immediate;
      if (!in_prologue || (change == 0 && !reserves)) return std::nullopt;
      size += reserves ? instruction.operands[2].value : -change;
    }
    return size > 0 ? std::optional(size) : std::nullopt;
  }

  FunctionExit read_epilogue(ProcessView& view, std::span<const Instruction> function,
                             std::size_t index) const override {
    FunctionExit exit{.instruction = function[index], .epilogue = function[index].address};
    while (index > 0 && !function[index - 1].transfers_control()) {
      const Instruction& before = function[--index];
      if (before.mnemonic.starts_with("auti")) exit.authentication = before.address;
      const UnwindRule* rule = before.writes(link) ? view.unwind_rule(before.address) : nullptr;
      if (const auto offset = rule != nullptr ? rule->slot_of(pc) : std::nullopt) {
        exit.epilogue = before.address;
        exit.return_offset = *offset;
        break;
      }
    }
    return exit;
  }

  bool restored_registers_match(ProcessView& view, const FunctionExit& exit, const Registers& registers,
                                Address frame_end) const override {
    const UnwindRule* rule = view.unwind_rule(exit.epilogue);
    if (rule == nullptr) return true;
    const auto holds = [&](std::int64_t offset, Register reg) {
      const auto word = view.word(frame_end + offset);
      return word && view.code_address(*word ^ registers.or_zero(reg)) == 0;
    };
    // Before it calls a signal handler, the kernel writes its own frame record into the 16 bytes below the stack
    // pointer. That overwrites whatever the function had saved there.
    const bool top_may_be_overwritten = holds(-16, fp) && holds(-8, link);
    return std::ranges::all_of(rule->saved, [&](const SavedRegister& saved) {
      return !saved.expression.empty() || (top_may_be_overwritten && saved.offset >= -16) ||
             holds(saved.offset, saved.reg == pc ? link : saved.reg);
    });
  }

  bool is_signal_trampoline(ProcessView& view, Address address) const override {
    // mov x8, #139 (rt_sigreturn); svc #0
    return view.holds(address, "\x68\x11\x80\xd2\x01\0\0\xd4"sv);
  }

  /// struct rt_sigframe, in Linux's arch/arm64/kernel/signal.c. Its struct sigcontext, and the records that follow the
  /// registers, are in arch/arm64/include/uapi/asm/sigcontext.h.
  std::optional<SignalFrame> read_signal_frame(ProcessView& view, Address address) const override {
    constexpr std::uint64_t sigmask_offset = 168, sigcontext_offset = 304, records_offset = 592, fpsimd_size = 528;
    // Each record starts with a magic number and its size. fpsimd_context is always first; esr_context may follow.
    constexpr std::uint64_t fpsimd_header = fpsimd_size << 32 | 0x46508001, esr_header = 16ULL << 32 | 0x45535201;
    if (view.peek_word(address + records_offset) != fpsimd_header) return std::nullopt;

    std::array<std::uint8_t, records_offset + 8> bytes{};
    if (view.read(address, bytes) != ReadStatus::ok) return std::nullopt;
    ByteReader reader(bytes, "a signal frame");
    SignalFrame frame{.address = address, .unchecked_info = parse_siginfo(bytes, pointer_size)};
    frame.blocked_signals = reader.seek(sigmask_offset).read<std::uint64_t>();
    frame.page_fault_address = reader.seek(sigcontext_offset).read<std::uint64_t>();
    read_registers(reader, pstate, frame.registers);
    // The error code is the exception syndrome register (ESR), and the trap number is that register's exception class.
    const Address next_record = address + records_offset + fpsimd_size;
    if (view.word(next_record) == esr_header) frame.error_code = view.word(next_record + 8).value_or(0);
    frame.trap_number = frame.error_code >> 26 & 63;
    return frame;
  }

  /// The fault address and the syndrome in a frame may be left from an older fault, so they are believed only where
  /// the siginfo or the instruction agrees with them.
  std::optional<SignalInfo> fault_signal(ProcessView& view, const SignalFrame& frame) const override {
    // ESR_ELx_EC_DABT_LOW, ESR_ELx_EC_FPAC, ESR_ELx_WNR and ESR_ELx_FSC, in Linux's arch/arm64/include/asm/esr.h.
    constexpr std::uint64_t data_abort = 0x24, bad_signature = 0x1c, write_bit = 1 << 6, status_bits = 0x3f,
                            alignment_fault = 0x21;
    const Address at = frame.registers.or_zero(pc);
    const Address address = untagged(frame.page_fault_address);
    const SignalInfo& info = frame.unchecked_info;
    if (is_in_system_call(view, frame.registers) == true && !unavoidable_signal(view, frame.registers))
      return std::nullopt;
    const bool of_memory = info.number == signals::segv || info.number == signals::bus;
    if (info.address && (info.address == at || (of_memory && untagged(*info.address) == address))) return info;
    if (const auto signal = unavoidable_signal(view, frame.registers)) return signal;
    const auto instruction = view.instruction_at(at);
    const SignalInfo refusal{signals::illegal, signals::illegal_operand, at};
    // qemu-user saves no syndrome, but an address that is not code cannot have been signed by a call.
    const bool is_unsigned =
        frame.trap_number == bad_signature || !view.is_code(view.code_address(frame.registers.or_zero(link)));
    if (is_unsigned && instruction && failed_authentication(*instruction, refusal)) return refusal;
    if (frame.trap_number != data_abort) return std::nullopt;

    const SignalInfo signal =
        (frame.error_code & status_bits) == alignment_fault
            ? SignalInfo{signals::bus, signals::bus_misaligned, address}
            : page_fault_signal(view, {}, address, (frame.error_code & write_bit) != 0 ? may_write : may_read);
    const auto& last = view.process().signal;
    const auto reaches = [&](const Operand& operand) {
      return address - effective_address(operand, frame.registers).value_or(address + 1) < operand.size;
    };
    const bool agrees =
        instruction ? std::ranges::any_of(instruction->operands, reaches) : last && last->number == signal.number;
    return agrees ? std::optional(signal) : std::nullopt;
  }

  /// No flag records a fault, so the instruction must be one that cannot succeed.
  bool was_faulting(ProcessView& view, const Registers& registers, int number) const override {
    const auto signal = unavoidable_signal(view, registers);
    return signal && signal->number == number;
  }

  std::optional<Address> find_breakpoint(ProcessView& view, Address at) const override {
    const auto instruction = view.is_code(at) && is_instruction_aligned(at) ? view.instruction_at(at) : std::nullopt;
    return instruction && instruction->mnemonic == "brk" ? std::optional(at) : std::nullopt;
  }

  /// A CPU with FEAT_FPAC raises SIGILL at the instruction that authenticates, rather than faulting at the bad address.
  bool failed_authentication(const Instruction& instruction, const SignalInfo& signal) const override {
    if (signal.number != signals::illegal) return false;
    // autiasp and autibsp are no-ops on a CPU without pointer authentication. retaa and retab are undefined there, so
    // for those the signal's code must tell the two causes apart.
    return instruction.mnemonic == "autiasp" || instruction.mnemonic == "autibsp" ||
           (instruction.mnemonic.starts_with("reta") && signal.code == signals::illegal_operand);
  }

  /// PSTATE.BTYPE is not zero for just one instruction after an indirect branch.
  bool needs_branch_target_mark(const Registers& registers) const override {
    return (registers.or_zero(pstate) >> 10 & 3) != 0;
  }

  std::optional<bool> is_at_system_call(ProcessView& view, const Registers& registers, bool after) const override {
    if (!view.is_code(registers.or_zero(pc))) return false;
    const auto code = view.value<Word>(registers.or_zero(pc) - (after ? instruction_size : 0));
    return code ? std::optional(is_system_call(*code)) : std::nullopt;
  }
};

constexpr Aarch64 instance;

}  // namespace

constinit const Architecture& architecture = instance;

}  // namespace inquest::aarch64
