#pragma once

#include "binary/pe/pdb_file.h"
#include "locate/images/code_image.h"
#include "locate/images/linker_map.h"

namespace inquest {

/// A PE file's own names, and the values that identify its PDB and linker map.
struct PeIdentity {
  std::string path;
  Address image_base = 0;
  bool has_c_decoration = false;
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
  /// Tries `debug_files` and the files beside the program. Rejected and missing files are reported in `caveats`.
  PeNames(PeIdentity identity, std::vector<std::string> debug_files, std::vector<std::string>& caveats);

  /// `section` is the code that holds the address.
  std::optional<Routine> routine_at(Address address, Range section);
  std::vector<SourcePlace> source_at(Address address);
  /// The last symbol at or before an address, if that symbol is a vtable.
  std::optional<PointerTable> vtable_at(Address address) const;
  /// These may include the starts of variables.
  std::vector<Address> routine_starts() const;

 private:
  bool try_debug_file(const std::string& path);
  std::optional<Routine> extent_at(Address address, Range section);

  PeIdentity identity_;
  std::unique_ptr<PdbFile> pdb_;
  PublicSymbols symbols_;
  /// The path of the map that supplied the symbols, if it could not be verified against this build.
  std::string unverified_map_;
};

}  // namespace inquest
