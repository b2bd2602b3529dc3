#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "arch/instruction.h"
#include "binary/search/binary_cache.h"
#include "dump/snapshot.h"

namespace inquest {

/// A snapshot joined to the binaries that it ran. Addresses are the process's.
/// It notes what is read of the snapshot, so that a case can keep just the memory that its diagnosis needs.
class ProcessImage {
 public:
  ProcessImage(const Snapshot& snapshot, BinaryCache& binaries);

  const Process& process() const { return snapshot_.process; }
  const Architecture& architecture() const { return *process().architecture; }

  /// Code and constants, which a dump leaves out, come from the binaries.
  ReadStatus read(Address address, ByteSpan out);
  template <typename T>
  std::optional<T> value(Address address) {
    T result{};
    return read(address, writable_bytes(result)) == ReadStatus::ok ? std::optional(result) : std::nullopt;
  }
  std::optional<std::uint64_t> word(Address address);
  /// Reads without noting it: for searches, which then read again what they find.
  std::optional<std::uint64_t> peek_word(Address address);
  /// Reads without noting it, and never from a binary.
  ReadStatus peek_dump(Address address, ByteSpan out) const { return snapshot_.memory->read(address, out); }
  /// Text up to a NUL, cut at `limit` bytes.
  std::optional<std::string> text(Address address, std::size_t limit);

  const Mapping* mapping_at(Address address) const { return find_range(process().mappings, address); }
  const Module* module_at(Address address) const { return find_range(process().modules, address); }
  bool is_code(Address address) const;
  bool is_writable(Address address) const;
  /// A saved code pointer without its signature or tag, on a CPU that has such things.
  Address code_address(std::uint64_t pointer) const { return pointer & address_bits_; }

  /// A module's binary, and what to add to its addresses to get the process's.
  struct Loaded {
    Binary* binary = nullptr;
    Address bias = 0;
  };
  Loaded binary_of(const Module& module);
  Loaded binary_at(Address address);
  /// Its soname, else its base name.
  std::string module_name(const Module& module);
  /// The file that was refused for the module because it is another build, if any.
  const std::string& refused_file(const Module& module);

  /// As many of the `max_instruction_length` bytes as can be read.
  Bytes code_at(Address address);
  std::optional<Instruction> instruction_at(Address address);
  /// From the range's start, as far as they can be decoded. The latest are remembered, as a diagnosis goes back to
  /// them.
  std::shared_ptr<const std::vector<Instruction>> instructions_in(Range range);
  const UnwindRule* unwind_rule(Address address);
  std::optional<Range> function_at(Address address);
  /// Looks in the C and C++ runtimes and the loader, and in the program in case it holds them.
  std::optional<Address> runtime_symbol(const std::string& name);

  const std::vector<Range>& ranges_read() const { return ranges_read_; }

 private:
  const BinaryCache::Found& found(const Module& module);
  bool fits_mappings(const Module& module, const Binary& binary) const;
  ReadStatus read_unnoted(Address address, ByteSpan out, bool& from_snapshot);

  const Snapshot& snapshot_;
  BinaryCache& binaries_;
  std::vector<std::optional<BinaryCache::Found>> found_;
  std::vector<Range> ranges_read_;
  std::map<Range, std::shared_ptr<const std::vector<Instruction>>> decoded_;
  /// The mappings that hold code, and those whose permissions are not known: few, where each thread adds two others.
  std::vector<Range> code_;
  std::vector<Range> maybe_code_;
  std::uint64_t address_bits_;
};

}  // namespace inquest
