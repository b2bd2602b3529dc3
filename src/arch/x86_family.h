#pragma once

#include <initializer_list>

#include "arch/architecture.h"

namespace inquest {

/// The hooks that x86-64 and i386 have in common.
class X86Family : public Architecture {
 public:
  std::optional<Instruction> decode(ByteView bytes, Address address) const override;
  std::string disassemble(ByteView bytes, Address address) const override;
  bool is_misaligned(const Instruction& instruction, const Operand& operand, Address address) const override;

  std::vector<Instruction> calls_ending_at(ProcessView& view, Address return_address) const override;
  std::optional<Address> slot_of_stub(ProcessView& view, Address target) const override;
  std::vector<std::size_t> find_direct_calls(ByteView code, std::uint64_t target) const override;
  FunctionExit read_epilogue(ProcessView& view, std::span<const Instruction> function,
                             std::size_t index) const override;
  bool restored_registers_match(ProcessView& view, const FunctionExit& exit, const Registers& registers,
                                Address frame_end) const override;

  std::optional<SignalInfo> fault_signal(ProcessView& view, const SignalFrame& frame) const override;
  bool was_faulting(ProcessView& view, const Registers& registers, int number) const override;
  std::optional<Address> find_breakpoint(ProcessView& view, Address at) const override;

 protected:
  /// `encoding_order` lists the general registers in the order in which instructions number them.
  constexpr X86Family(const ArchitectureProperties& properties, std::span<const Register> encoding_order)
      : Architecture(properties), encoding_order_(encoding_order) {}
  ~X86Family() = default;

  /// Reads one word for each register in `order`. A `no_register` skips a word.
  void read_registers(ByteReader& reader, std::initializer_list<Register> order, Registers& registers) const;
  /// A signal frame starts with the handler's return address, which is the sigreturn trampoline.
  bool starts_with_trampoline(ProcessView& view, Address frame) const;

 private:
  bool has_resume_flag(const Registers& registers) const;

  std::span<const Register> encoding_order_;
};

}  // namespace inquest
