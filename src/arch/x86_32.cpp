#include "arch/x86_32.h"

#include <elf.h>

#include "arch/emulator.h"
#include "arch/process_view.h"
#include "arch/x86_family.h"

namespace inquest::x86_32 {
namespace {

using namespace std::string_view_literals;

constexpr auto names = std::to_array<std::string_view>(
    {"eax", "ecx", "edx", "ebx", "esp", "ebp", "esi", "edi", "eip", "eflags", "fs_base", "gs_base", "orig_eax"});
constexpr auto encoding_order = std::to_array<Register>({eax, ecx, edx, ebx, esp, ebp, esi, edi});
constexpr auto preserved = std::to_array<Register>({ebx, ebp, esi, edi});
constexpr auto segment_bases = std::to_array<Register>({fs_base, gs_base});
/// PROCESSOR_ARCHITECTURE_INTEL.
constexpr std::array<std::uint16_t, 1> minidump_processors = {0};
/// Stands for a segment selector in a list of saved registers. inquest does not keep selectors.
constexpr Register selector = no_register;
/// struct user_regs_struct, in Linux's arch/x86/include/asm/user_32.h.
constexpr auto user_regs = std::to_array<Register>({ebx, ecx, edx, esi, edi, ebp, eax, selector, selector, selector,
                                                    selector, orig_eax, eip, selector, eflags, esp, selector});

constexpr ArchitectureProperties properties = {
    .name = "i386",
    .elf_machine = EM_386,
    .pointer_size = 4,
    .register_names = names,
    .general_count = eip,
    .core_registers = user_regs,
    .vector_registers = {},
    .pc = eip,
    .sp = esp,
    .fp = ebp,
    .link = no_register,
    .thread_pointer = gs_base,
    .per_thread_registers = segment_bases,
    .callee_saved = preserved,
    .arguments = {no_register, no_register, no_register, no_register, no_register, no_register, no_register,
                  no_register},
    .result = eax,
    .result_address = no_register,
    .landing_pad_arguments = {eax, edx},
    .red_zone = 0,
    .typical_signal_frame_size = 4 << 10,
    .tls_variant = TlsVariant::below_thread_pointer,
    .tls_get_addr_argument = no_register,
    .instruction_alignment = 1,
    .max_instruction_size = 15,
    .has_three_operand_arithmetic = false,
    .traps_division_by_zero = true,
    .has_extended_precision = true,
    .has_cpuid = true,
    .tag_bits = 0,
    .canonical_bits = 0,
    // The numbers are from Linux's arch/x86/entry/syscalls/syscall_32.tbl.
    .system_calls = {.arguments = {ebx, ecx, edx, esi},
                     .result = eax,
                     .number = orig_eax,
                     .number_is_saved_by_kernel = true,
                     .futex = 240,
                     .futex_time64 = 422,
                     .restart_syscall = 0,
                     .kill = 37,
                     .tgkill = 270},
    .windows = {.pe_machine = 0x14c,
                .minidump_processors = minidump_processors,
                .unwind_data = WindowsUnwindData::frame_data,
                .environment_block = fs_base,
                .decorates_c_names = true},
};

class I386 final : public X86Family {
 public:
  constexpr I386() : X86Family(properties, encoding_order) {}

  /// The thread pointer is the base of the segment that gs selects, and NT_386_TLS lists the thread's segments.
  void read_register_note(std::uint32_t type, ByteView note, ByteView general_registers,
                          Registers& registers) const override {
    if (type != NT_386_TLS) return;
    // struct user_desc, in Linux's arch/x86/include/uapi/asm/ldt.h.
    struct Descriptor {
      std::uint32_t entry_number, base_addr, limit, flags;
    };
    constexpr std::uint64_t gs_offset = 40;
    const auto gs = ByteReader(general_registers, "a thread's registers").seek(gs_offset).read<std::uint16_t>();
    for (ByteReader reader(note, "a thread's segments"); reader.remaining() >= sizeof(Descriptor);) {
      const auto descriptor = reader.read<Descriptor>();
      if (descriptor.entry_number == gs / 8U) registers.set(gs_base, descriptor.base_addr);
    }
  }

  /// CONTEXT for x86, in winnt.h.
  Registers read_minidump_context(ByteView context) const override {
    constexpr std::uint64_t edi_offset = 0x9c;
    ByteReader reader(context, "a thread's context");
    Registers registers;
    read_registers(reader.seek(edi_offset), {edi, esi, ebx, edx, ecx, eax, ebp, eip, selector, eflags, esp}, registers);
    return registers;
  }

  /// Either a call to the next instruction, or a call to a __x86.get_pc_thunk.
  bool only_reads_pc(ProcessView& view, const Instruction& call) const override {
    // mov REGISTER, [esp]; ret
    constexpr std::uint32_t thunk = 0xc324048b, register_bits = 0x3800;
    const auto target = call.operation == Operation::call ? call.direct_target() : std::nullopt;
    return target &&
           (*target == call.end() || (view.value<std::uint32_t>(*target).value_or(0) & ~register_bits) == thunk);
  }

  /// The code pushes arguments before each call, so the size differs from call to call. It is known only if the
  /// function runs straight to this one.
  std::optional<std::uint64_t> frame_size(ProcessView& view, std::span<const Instruction> function,
                                          const Instruction& call) const override {
    const Address frame = emulated_frame(*this);
    Emulator cpu(view, {});
    cpu.registers.set(esp, frame - pointer_size);
    for (const Instruction& instruction : function) {
      const auto top = cpu.registers.get(esp);
      if (!top || instruction.operation == Operation::jump || instruction.operation == Operation::ret) break;
      if (instruction.address == call.address) return frame - *top;
      cpu.execute(instruction);
      if (instruction.operation == Operation::call && instruction.direct_target() == instruction.end())
        cpu.registers.set(esp, *top - pointer_size);
    }
    return std::nullopt;
  }

  bool is_signal_trampoline(ProcessView& view, Address address) const override {
    // mov eax, 173 (rt_sigreturn); int 0x80
    return view.holds(address, "\xb8\xad\0\0\0\xcd\x80"sv) ||
           // pop eax; mov eax, 119 (sigreturn); int 0x80
           view.holds(address, "\x58\xb8\x77\0\0\0\xcd\x80"sv);
  }

  std::optional<SignalFrame> read_signal_frame(ProcessView& view, Address address) const override {
    const auto frame = read_frame(view, address, true);
    return frame ? frame : read_frame(view, address, false);
  }

  std::optional<bool> is_at_system_call(ProcessView& view, const Registers& registers, bool after) const override {
    constexpr std::uint16_t int_0x80 = 0x80cd;
    if (!view.is_code(registers.or_zero(eip))) return false;
    const auto code = view.value<std::uint16_t>(registers.or_zero(eip) - (after ? sizeof int_0x80 : 0));
    return code ? std::optional(*code == int_0x80) : std::nullopt;
  }

 private:
  /// A handler with SA_SIGINFO gets a struct rt_sigframe_ia32, and any other a struct sigframe_ia32. Both are in
  /// Linux's arch/x86/include/asm/sigframe.h, and hold a struct sigcontext_32 (uapi/asm/sigcontext.h).
  std::optional<SignalFrame> read_frame(ProcessView& view, Address address, bool has_info) const {
    constexpr std::uint64_t info_offset = 16;
    const std::uint64_t context = has_info ? 164 : 8;
    constexpr std::uint64_t edi_offset = 16, cs_offset = 60, flags_offset = 64, ss_offset = 72, oldmask_offset = 80,
                            context_size = 88;
    const auto selector_at = [&](std::uint64_t offset) {
      return view.peek_word(address + context + offset).value_or(0) & 0xffff;
    };
    // The cs and ss selectors of user code, under a 64-bit kernel and under a 32-bit one.
    const std::uint64_t selectors = selector_at(cs_offset) << 16 | selector_at(ss_offset);
    if ((selectors != 0x23002b && selectors != 0x73007b) || !starts_with_trampoline(view, address)) return std::nullopt;

    Bytes bytes(context + context_size + 4);
    if (view.read(address, bytes) != ReadStatus::ok) return std::nullopt;
    ByteReader reader(bytes, "a signal frame");
    SignalFrame frame{.address = address};
    read_registers(reader.seek(context + edi_offset), {edi, esi, ebp, esp, ebx, edx, ecx, eax}, frame.registers);
    frame.trap_number = reader.read_word(4);
    frame.error_code = reader.read_word(4);
    frame.registers.set(eip, reader.read_word(4));
    frame.registers.set(eflags, reader.seek(context + flags_offset).read_word(4));
    frame.blocked_signals = reader.seek(context + oldmask_offset).read_word(4);
    frame.page_fault_address = reader.read_word(4);
    if (has_info) frame.unchecked_info = parse_siginfo(ByteView(bytes).subspan(info_offset), pointer_size);
    return frame;
  }
};

constexpr I386 instance;

}  // namespace

constinit const Architecture& architecture = instance;

}  // namespace inquest::x86_32
