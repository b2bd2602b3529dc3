#pragma once

#include "binary/pe/pdb_file.h"
#include "locate/images/code_image.h"
#include "locate/images/linker_map.h"

namespace inquest {

/// What a PE file says of its own names, and of the debug files that belong to it.
struct PeIdentity {
  std::string path;
  Address image_base = 0;
  unsigned pointer_size = 8;
  std::uint32_t timestamp = 0;
  std::uint64_t code_size = 0;
  std::string debug_id;
  std::string pdb_name;
  PublicSymbols exports;
  /// From the x64 unwind table, sorted.
  std::vector<Range> unwind_extents;
};

/// The names of a PE file's routines: from its PDB, else its linker map, else its exports.
class PeNames {
 public:
  /// Tries `debug_files` and those beside the program. What is refused or missing goes in `caveats`.
  PeNames(PeIdentity identity, std::vector<std::string> debug_files, std::vector<std::string>& caveats);

  /// `section` is the code that holds the address.
  std::optional<Routine> routine_at(Address address, Range section);
  std::vector<SourcePlace> source_at(Address address);
  /// The vtable whose symbol is the last before an address, if it is one.
  std::string vtable_at(Address address) const;

 private:
  bool try_debug_file(const std::string& path);
  std::optional<Routine> extent_at(Address address, Range section);

  PeIdentity identity_;
  std::unique_ptr<PdbFile> pdb_;
  PublicSymbols symbols_;
  /// The map that the symbols came from, if nothing proves it to be this build's.
  std::string unproven_map_;
};

}  // namespace inquest
