#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "arch/architecture.h"
#include "base/file.h"
#include "binary/binary.h"

namespace inquest {

/// Symbols by address, as the linker spells them.
using PublicSymbols = std::multimap<Address, std::string>;

struct PeSection : Section {
  /// Not part of the running program, like the table of relocations.
  bool discardable = false;
};

/// An entry of the x64 unwind table.
struct RuntimeFunction : Range {
  std::uint32_t unwind_info = 0;
};

/// A Windows program or library. Addresses are those that it was linked for.
/// LLVM checks the headers. The tables are read here, because its iterators over them trust their contents.
class PeFile {
 public:
  /// Throws WrongKind for another CPU's code.
  PeFile(const std::string& path, std::shared_ptr<const MappedFile> mapping);

  const Architecture* architecture = nullptr;
  /// From the image base to the end of the last section.
  Range extent;
  std::uint32_t timestamp = 0;
  std::string code_id;
  /// Both are empty if it names no PDB.
  std::string debug_id;
  std::string pdb_name;
  /// Sorted by address.
  std::vector<PeSection> sections;

  /// The bytes from an address that is relative to the image base.
  ByteReader at(std::uint64_t relative_address) const;
  PublicSymbols exports() const;
  /// The slot of each function that it imports by name.
  std::vector<std::pair<std::string, Address>> imports() const;
  /// Sorted by address.
  std::vector<RuntimeFunction> runtime_functions() const;

 private:
  ByteReader directory(std::uint32_t index) const;

  std::shared_ptr<const MappedFile> mapping_;
  std::map<std::uint32_t, Range> directories_;
};

}  // namespace inquest
