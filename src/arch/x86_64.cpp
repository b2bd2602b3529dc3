#include "arch/x86_64.h"

#include <elf.h>

#include "arch/process_view.h"
#include "arch/x86_family.h"

namespace inquest::x86_64 {
namespace {

using namespace std::string_view_literals;

constexpr auto names = std::to_array<std::string_view>(
    {"rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp",    "rsp",     "r8",      "r9",      "r10",
     "r11", "r12", "r13", "r14", "r15", "rip", "eflags", "fs_base", "gs_base", "orig_rax"});
constexpr auto encoding_order =
    std::to_array<Register>({rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15});
/// struct user_regs_struct, in Linux's arch/x86/include/asm/user_64.h. inquest does not keep segment selectors.
constexpr Register selector = no_register;
constexpr auto user_regs = std::to_array<Register>(
    {r15, r14,      r13, r12,      rbp,    rbx, r11,      r10,     r9,      r8,       rax,      rcx,      rdx,     rsi,
     rdi, orig_rax, rip, selector, eflags, rsp, selector, fs_base, gs_base, selector, selector, selector, selector});
constexpr auto preserved = std::to_array<Register>({rbx, rbp, r12, r13, r14, r15});
constexpr auto segment_bases = std::to_array<Register>({fs_base, gs_base});
/// PROCESSOR_ARCHITECTURE_AMD64.
constexpr std::array<std::uint16_t, 1> minidump_processors = {9};

constexpr ArchitectureProperties properties = {
    .name = "x86_64",
    .elf_machine = EM_X86_64,
    .pointer_size = 8,
    .register_names = names,
    .general_count = rip,
    .core_registers = user_regs,
    .vector_registers = {.first_dwarf_number = 17, .count = 16, .offset_in_note = 160, .note_size = 512},
    .pc = rip,
    .sp = rsp,
    .fp = rbp,
    .link = no_register,
    .thread_pointer = fs_base,
    .per_thread_registers = segment_bases,
    .callee_saved = preserved,
    .arguments = {rdi, rsi, rdx, rcx, r8, r9, no_register, no_register},
    .result = rax,
    .result_address = rdi,
    .landing_pad_arguments = {rax, rdx},
    .red_zone = 128,
    .typical_signal_frame_size = 4 << 10,
    .tls_variant = TlsVariant::below_thread_pointer,
    .tls_get_addr_argument = rdi,
    .instruction_alignment = 1,
    .max_instruction_size = 15,
    .has_three_operand_arithmetic = false,
    .traps_division_by_zero = true,
    .has_extended_precision = true,
    .has_cpuid = true,
    .tag_bits = 0,
    .canonical_bits = 48,
    // The numbers are from Linux's arch/x86/entry/syscalls/syscall_64.tbl.
    .system_calls = {.arguments = {rdi, rsi, rdx, r10},
                     .result = rax,
                     .number = orig_rax,
                     .number_is_saved_by_kernel = true,
                     .futex = 202,
                     .futex_time64 = 202,
                     .restart_syscall = 219,
                     .kill = 62,
                     .tgkill = 234},
    .windows = {.pe_machine = 0x8664,
                .minidump_processors = minidump_processors,
                .unwind_data = WindowsUnwindData::x64_tables,
                .environment_block = gs_base,
                .decorates_c_names = false},
};

class Amd64 final : public X86Family {
 public:
  constexpr Amd64() : X86Family(properties, encoding_order) {}

  /// CONTEXT for AMD64, in winnt.h.
  Registers read_minidump_context(ByteView context) const override {
    constexpr std::uint64_t eflags_offset = 0x44, rax_offset = 0x78;
    ByteReader reader(context, "a thread's context");
    Registers registers;
    registers.set(eflags, reader.seek(eflags_offset).read_word(4));
    read_registers(reader.seek(rax_offset),
                   {rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15, rip}, registers);
    return registers;
  }

  /// Adds up the prologue. The size is the same at every call, unless the function moves rsp again after a call.
  std::optional<std::uint64_t> frame_size(ProcessView& /*view*/, std::span<const Instruction> function,
                                          const Instruction& /*call*/) const override {
    std::uint64_t size = pointer_size;
    bool in_prologue = true;
    for (const Instruction& instruction : function) {
      const Operand& amount = instruction.operands[1];
      const bool on_sp = instruction.operands[0].kind == Operand::Kind::reg && instruction.operands[0].base == rsp;
      const bool reserves =
          on_sp && instruction.operation == Operation::subtract && amount.kind == Operand::Kind::immediate;
      const bool negative_add =
          on_sp && instruction.operation == Operation::add && static_cast<std::int64_t>(amount.value) < 0;
      if (instruction.operation == Operation::call) in_prologue = false;
      if (instruction.operation == Operation::push || reserves || negative_add) {
        if (!in_prologue) return std::nullopt;
        size += reserves ? amount.value : negative_add ? -amount.value : pointer_size;
      } else if (on_sp && instruction.writes(rsp) && instruction.operation != Operation::add) {
        return std::nullopt;
      }
    }
    return size > pointer_size ? std::optional(size) : std::nullopt;
  }

  bool is_signal_trampoline(ProcessView& view, Address address) const override {
    // mov rax, 15 (rt_sigreturn); syscall
    return view.holds(address, "\x48\xc7\xc0\x0f\0\0\0\x0f\x05"sv);
  }

  /// struct rt_sigframe, in Linux's arch/x86/include/asm/sigframe.h. Its struct sigcontext_64 is in
  /// arch/x86/include/uapi/asm/sigcontext.h.
  std::optional<SignalFrame> read_signal_frame(ProcessView& view, Address address) const override {
    constexpr std::uint64_t r8_offset = 48, eflags_offset = 184, selectors_offset = 192, err_offset = 200,
                            cr2_offset = 224, sigmask_offset = 304, size = 440;
    // The cs, gs, fs and ss selectors of 64-bit user code. Old kernels leave ss as zero.
    const std::uint64_t selectors = view.peek_word(address + selectors_offset).value_or(0);
    if ((selectors != 0x002b000000000033 && selectors != 0x33) || !starts_with_trampoline(view, address))
      return std::nullopt;
    // The auxiliary vector also holds a word 0x33, so check the flags too: IF and the fixed bit 1 are always set, and
    // no reserved bit is.
    constexpr std::uint64_t always_set = 0x202, may_vary = 0x3f7dd5;
    if ((view.peek_word(address + eflags_offset).value_or(0) & ~may_vary) != always_set) return std::nullopt;

    std::array<std::uint8_t, size> bytes{};
    if (view.read(address, bytes) != ReadStatus::ok) return std::nullopt;
    ByteReader reader(bytes, "a signal frame");
    SignalFrame frame{.address = address};
    read_registers(reader.seek(r8_offset),
                   {r8, r9, r10, r11, r12, r13, r14, r15, rdi, rsi, rbp, rbx, rdx, rax, rcx, rsp, rip, eflags},
                   frame.registers);
    frame.error_code = reader.seek(err_offset).read<std::uint64_t>();
    frame.trap_number = reader.read<std::uint64_t>();
    frame.page_fault_address = reader.seek(cr2_offset).read<std::uint64_t>();
    frame.blocked_signals = reader.seek(sigmask_offset).read<std::uint64_t>();
    frame.unchecked_info = parse_siginfo(reader.take(reader.remaining()), pointer_size);
    return frame;
  }

  std::optional<bool> is_at_system_call(ProcessView& view, const Registers& registers, bool after) const override {
    constexpr std::uint16_t syscall_opcode = 0x050f;
    const Address start = registers.or_zero(rip) - (after ? sizeof syscall_opcode : 0);
    // `syscall` leaves its return address in rcx, which shows the call even without the code. qemu does not set rcx.
    return registers.get(rcx) == start + sizeof syscall_opcode ||
           (view.is_code(registers.or_zero(rip)) && view.value<std::uint16_t>(start) == syscall_opcode);
  }
};

constexpr Amd64 instance;

}  // namespace

constinit const Architecture& architecture = instance;

}  // namespace inquest::x86_64
