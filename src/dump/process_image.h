#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "arch/process_view.h"
#include "binary/search/binary_cache.h"
#include "dump/snapshot.h"

namespace inquest {

/// A snapshot together with the binaries that it ran. All addresses are the process's.
class ProcessImage final : public ProcessView {
 public:
  ProcessImage(const Snapshot& snapshot, BinaryCache& binaries);

  /// Code and constants, which a dump leaves out, are read from the binaries.
  ReadStatus read(Address address, ByteSpan out) override;
  std::optional<std::uint64_t> peek_word(Address address) override;
  /// Reads the dump alone, never a binary, and does not record the read.
  ReadStatus peek_dump(Address address, ByteSpan out) const { return snapshot_.memory->read(address, out); }
  /// As many of the `limit` bytes at `address` as the dump holds in one piece. It records nothing.
  Bytes peek_up_to(Address address, std::size_t limit) const;
  std::vector<Range> held_parts(Range range) const { return snapshot_.memory->held_parts(range); }
  /// Records a range that a search has found, so that a stored case keeps it.
  void keep(Range range);

  /// The parts of the dump that `read` has read.
  const std::vector<Range>& ranges_read() const { return ranges_read_; }
  /// The mapping in the middle of which a truncated dump ends, or null.
  const Mapping* truncated_mapping() const { return truncated_mapping_; }
  /// How many reads and peeks have asked for the part of that mapping that is lost.
  std::size_t reads_past_truncation() const { return reads_past_truncation_; }

  /// A module's binary, and the load bias to add to the binary's addresses.
  struct Loaded {
    Binary* binary = nullptr;
    Address bias = 0;
  };
  Loaded binary_of(const Module& module);
  Loaded binary_at(Address address);
  /// The address of one of a module's symbols.
  std::optional<Address> symbol_in(const Module& module, const std::string& name);
  /// The module's soname, or else its file name.
  std::string module_name(const Module& module);
  /// The file that was found for the module but rejected as another build; empty if there was none.
  const std::string& refused_file(const Module& module);
  const std::vector<std::string>& passed_over_files(const Module& module) { return found(module).passed_over; }

  /// Decodes from the start of the range for as long as the bytes are instructions. Recent results are cached.
  std::shared_ptr<const std::vector<Instruction>> instructions_in(Range range);
  const UnwindRule* unwind_rule(Address address) override;
  std::optional<Range> function_at(Address address);

 private:
  const BinaryCache::Found& found(const Module& module);
  std::vector<Instruction> decode(Range range);
  bool fits_mappings(const Module& module, const Binary& binary) const;
  ReadStatus read_unrecorded(Address address, ByteSpan out, bool& from_snapshot);

  const Snapshot& snapshot_;
  BinaryCache& binaries_;
  std::vector<std::optional<BinaryCache::Found>> found_;
  std::vector<Range> ranges_read_;
  const Mapping* truncated_mapping_;
  std::size_t reads_past_truncation_ = 0;
  std::map<Range, std::shared_ptr<const std::vector<Instruction>>> decoded_;
};

}  // namespace inquest
