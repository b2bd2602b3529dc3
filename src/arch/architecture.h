#pragma once

// Everything that differs by CPU. Code outside arch/ reads these properties and calls these hooks; it never tests which
// CPU it has. Each CPU is one file that fills in ArchitectureProperties and overrides the hooks.

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "arch/function_exit.h"
#include "arch/instruction.h"
#include "arch/signal_frame.h"
#include "base/bytes.h"
#include "model/process.h"

namespace inquest {

class ProcessView;

/// How Linux's system calls use the registers, and the numbers of the calls that inquest recognises.
struct SystemCallConvention {
  std::array<Register, 4> arguments;
  Register result;
  Register number;
  /// True if `number` is a copy that the kernel saves, like orig_rax. Such a copy is -1 outside a system call, and a
  /// signal frame does not hold it. Otherwise `number` is an ordinary register, which may hold anything.
  bool number_is_saved_by_kernel;
  std::uint64_t futex, futex_time64, restart_syscall, kill, tgkill;
};

/// Where thread-local storage lies ("ELF Handling For Thread-Local Storage", section 3). The C library keeps its thread
/// control block on the other side of the thread pointer.
enum class TlsVariant : std::uint8_t {
  /// Variant I.
  above_thread_pointer,
  /// Variant II.
  below_thread_pointer,
};

/// The kind of Windows unwind data that inquest reads for a CPU.
enum class WindowsUnwindData : std::uint8_t { none, frame_data, x64_tables };

struct WindowsConvention {
  /// IMAGE_FILE_HEADER.Machine.
  std::uint16_t pe_machine;
  /// The values of MINIDUMP_SYSTEM_INFO.ProcessorArchitecture, which minidumps of every system use.
  std::span<const std::uint16_t> minidump_processors;
  WindowsUnwindData unwind_data;
  /// The register that points at the thread environment block, if a minidump's CONTEXT leaves it out.
  Register environment_block;
  /// Whether the linker's names of C functions carry their calling convention, as in "_name@8".
  bool decorates_c_names;
};

constexpr std::size_t vector_register_size = 16;

/// The registers that hold floating-point numbers, and where a core's NT_FPREGSET note has them.
struct VectorRegisters {
  unsigned first_dwarf_number;
  unsigned count;
  unsigned offset_in_note;
  unsigned note_size;
};

struct ArchitectureProperties {
  /// This name is stored in cases, so it must never change.
  std::string_view name;
  std::uint16_t elf_machine;
  unsigned pointer_size;

  std::span<const std::string_view> register_names;
  /// Registers below this number are general-purpose.
  Register general_count;
  /// The words of elf_gregset_t; `no_register` for one that inquest does not keep.
  std::span<const Register> core_registers;
  VectorRegisters vector_registers;
  Register pc;
  Register sp;
  Register fp;
  /// Where a call leaves its return address; `no_register` if the call pushes it.
  Register link;
  Register thread_pointer;
  /// Registers that stay the same for a thread's whole life, and that a signal frame therefore does not save.
  std::span<const Register> per_thread_registers;

  std::span<const Register> callee_saved;
  /// The registers of a function's integer arguments; `no_register` where the stack carries them.
  std::array<Register, 8> arguments;
  Register result;
  /// Where a caller says that a function is to put a result that no register can hold.
  Register result_address;
  /// What the unwinder passes to a landing pad: the exception and the selector (__builtin_eh_return_data_regno).
  std::array<Register, 2> landing_pad_arguments;
  /// Bytes below the stack pointer that a signal leaves alone.
  unsigned red_zone;
  /// Enough stack to hold a signal frame, for dumps that do not give AT_MINSIGSTKSZ.
  unsigned typical_signal_frame_size;
  TlsVariant tls_variant;
  /// The register in which code passes its argument to __tls_get_addr; `no_register` if inquest cannot follow that.
  Register tls_get_addr_argument;

  unsigned instruction_alignment;
  unsigned max_instruction_size;
  /// True if an addition names its result and two sources; false if the result is also the first source.
  bool has_three_operand_arithmetic;
  bool traps_division_by_zero;
  /// Whether `long double` is the x87's 80-bit format.
  bool has_extended_precision;
  /// Whether the CPU reports its family, model and stepping through CPUID.
  bool has_cpuid;
  /// The bits of a user-space pointer that the CPU ignores.
  std::uint64_t tag_bits;
  /// If not 0, the CPU rejects an address that is not the sign extension of this many bits. The kernel then reports no
  /// fault address, and a jump to such an address faults at the jump itself.
  unsigned canonical_bits;

  SystemCallConvention system_calls;
  WindowsConvention windows;
};

class Architecture : public ArchitectureProperties {
 public:
  std::string_view register_name(Register r) const;
  Register find_register(std::string_view register_name) const;
  bool is_callee_saved(Register r) const;

  bool pushes_return_address() const { return link == no_register; }
  /// The bytes that a call adds to the stack.
  unsigned pushed_by_call() const { return pushes_return_address() ? pointer_size : 0; }
  bool passes_arguments_on_stack() const { return arguments[0] == no_register; }
  bool is_instruction_aligned(Address address) const { return (address & (instruction_alignment - 1)) == 0; }
  bool is_canonical(Address address) const;
  /// The value truncated to the size of a pointer.
  std::uint64_t wrapped(std::uint64_t value) const { return value & UINT64_MAX >> (64 - 8 * pointer_size); }
  /// The address that an access through `pointer` reaches: it wraps at the size of a pointer, and has no tag.
  Address untagged(std::uint64_t pointer) const;
  /// The bits of a saved code pointer that are its address, rather than a tag or a signature.
  virtual std::uint64_t code_address_mask(const Process& /*process*/) const { return UINT64_MAX; }

  // Registers in dumps. These throw an Error if the bytes are too few.

  /// Reads elf_gregset_t, which both NT_PRSTATUS and ptrace give.
  Registers read_general_registers(ByteView bytes) const;
  /// Adds what a core's "LINUX" note says of a thread. `general_registers` is that thread's elf_gregset_t.
  virtual void read_register_note(std::uint32_t /*type*/, ByteView /*note*/, ByteView /*general_registers*/,
                                  Registers& /*registers*/) const {}
  virtual Registers read_minidump_context(ByteView context) const = 0;

  // Instructions.

  virtual std::optional<Instruction> decode(ByteView bytes, Address address) const = 0;
  /// The assembly text, in Intel syntax for x86; empty if the bytes are not an instruction.
  virtual std::string disassemble(ByteView bytes, Address address) const = 0;
  /// Whether the instruction requires an alignment that this operand's address does not have.
  virtual bool is_misaligned(const Instruction& instruction, const Operand& operand, Address address) const = 0;

  // Calls and returns.

  /// The call instructions that could end at `return_address`, a direct call first. There can be several, because code
  /// with instructions of varying length cannot be decoded backward with certainty.
  virtual std::vector<Instruction> calls_ending_at(ProcessView& view, Address return_address) const = 0;
  /// Whether `call` serves only to give position-independent code its own address.
  virtual bool only_reads_pc(ProcessView& /*view*/, const Instruction& /*call*/) const { return false; }
  /// If `target` is a PLT stub, the slot of the global offset table that it jumps through.
  virtual std::optional<Address> slot_of_stub(ProcessView& view, Address target) const = 0;
  /// If `target` is a PLT stub, the function that the stub jumps to; otherwise `target`.
  Address through_stub(ProcessView& view, Address target) const;
  /// The offsets in `code` of bytes that read as a direct call to the offset `target`.
  virtual std::vector<std::size_t> find_direct_calls(ByteView code, std::uint64_t target) const = 0;
  /// The distance from the stack pointer at `call` up to the canonical frame address, read from the function's code.
  virtual std::optional<std::uint64_t> frame_size(ProcessView& view, std::span<const Instruction> function,
                                                  const Instruction& call) const = 0;
  /// Reads the epilogue that ends at `function[index]`.
  virtual FunctionExit read_epilogue(ProcessView& view, std::span<const Instruction> function,
                                     std::size_t index) const = 0;
  /// Whether each register that the epilogue restores still equals its saved word in the frame below `frame_end`.
  virtual bool restored_registers_match(ProcessView& view, const FunctionExit& exit, const Registers& registers,
                                        Address frame_end) const = 0;

  // Linux's signals and system calls.

  /// Whether the code at `address` is the sigreturn trampoline. It is recognised by its bytes, as musl's has no CFI.
  virtual bool is_signal_trampoline(ProcessView& view, Address address) const = 0;
  /// Returns nothing unless the memory at `address` passes the checks for a signal frame.
  virtual std::optional<SignalFrame> read_signal_frame(ProcessView& view, Address address) const = 0;
  /// The signal that a faulting instruction raised, if that is why the kernel pushed `frame`.
  virtual std::optional<SignalInfo> fault_signal(ProcessView& view, const SignalFrame& frame) const = 0;
  /// Whether the registers show that the instruction at the program counter raised signal `number`.
  virtual bool was_faulting(ProcessView& view, const Registers& registers, int number) const = 0;
  /// Whether SIGTRAP with the program counter `at` came from a breakpoint instruction, and if so that instruction's
  /// address.
  virtual std::optional<Address> find_breakpoint(ProcessView& view, Address at) const = 0;
  /// Whether `signal`, raised by `instruction`, means that a return address failed pointer authentication.
  virtual bool failed_authentication(const Instruction& /*instruction*/, const SignalInfo& /*signal*/) const {
    return false;
  }
  /// Whether the CPU was entitled to refuse the next instruction for not being marked as an indirect branch's target.
  virtual bool needs_branch_target_mark(const Registers& /*registers*/) const { return false; }
  /// Whether the program counter is at a system call instruction, or just `after` one. Nothing if the code is missing.
  virtual std::optional<bool> is_at_system_call(ProcessView& view, const Registers& registers, bool after) const = 0;

 protected:
  constexpr explicit Architecture(const ArchitectureProperties& properties) : ArchitectureProperties(properties) {}
  ~Architecture() = default;
};

std::span<const Architecture* const> all_architectures();

/// These return null for a CPU that inquest does not know.
const Architecture* find_architecture(std::string_view name);
const Architecture* architecture_of_elf_machine(std::uint16_t machine);
const Architecture* architecture_of_pe_machine(std::uint16_t machine);
const Architecture* architecture_of_minidump_processor(std::uint16_t processor);

/// The CPU that inquest itself runs on; null if that is not one whose live processes it can read.
const Architecture* host_architecture();

}  // namespace inquest
