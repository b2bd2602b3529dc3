#pragma once

#include <optional>
#include <string>
#include <vector>

#include "arch/architecture.h"
#include "model/process.h"
#include "model/read_status.h"
#include "model/unwind_rule.h"

namespace inquest {

/// A process's memory, mappings and code, as the CPU hooks see them. ProcessImage implements it for a dump.
class ProcessView {
 public:
  const Process& process() const { return process_; }
  const Architecture& architecture() const { return *process_.architecture; }

  /// Records what it reads, so that a stored case can keep the memory that its diagnosis needs.
  virtual ReadStatus read(Address address, ByteSpan out) = 0;
  /// Records nothing. A search uses this, and then reads the word that it found with `word`.
  virtual std::optional<std::uint64_t> peek_word(Address address) = 0;
  /// Null where the code has no unwind information.
  virtual const UnwindRule* unwind_rule(Address address) = 0;

  template <typename T>
  std::optional<T> value(Address address) {
    T result{};
    return read(address, writable_bytes(result)) == ReadStatus::ok ? std::optional(result) : std::nullopt;
  }
  std::optional<std::uint64_t> word(Address address);
  /// Text up to a NUL, truncated at `limit` bytes.
  std::optional<std::string> text(Address address, std::size_t limit);
  /// Whether the memory at `address` holds these bytes, 16 at most.
  bool holds(Address address, std::string_view expected);

  const Mapping* mapping_at(Address address) const { return find_range(process_.mappings, address); }
  const Module* module_at(Address address) const { return find_range(process_.modules, address); }
  bool is_code(Address address) const;
  bool is_writable(Address address) const;
  /// A saved code pointer without its tag or its authentication signature.
  Address code_address(std::uint64_t pointer) const { return pointer & code_address_mask_; }

  /// As many of the next `max_instruction_length` bytes as can be read.
  Bytes code_at(Address address);
  std::optional<Instruction> instruction_at(Address address);
  /// The assembly text of the instruction at `address`; empty if there is none.
  std::string disassemble(Address address);

 protected:
  /// The process must outlive the view.
  explicit ProcessView(const Process& process);
  ~ProcessView() = default;

 private:
  const Process& process_;
  /// The executable mappings, and those with unknown permissions. These lists stay short, whereas the list of all
  /// mappings grows by two with each thread.
  std::vector<Range> code_;
  std::vector<Range> maybe_code_;
  std::uint64_t code_address_mask_;
};

}  // namespace inquest
