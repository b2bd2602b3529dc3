#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "locate/images/code_image.h"
#include "locate/images/linker_map.h"

namespace inquest {

/// A program database. Addresses are those that the program was linked for.
class PdbFile {
 public:
  /// Null if the file's GUID is not `guid`: another build's PDB gives believable wrong names.
  static std::unique_ptr<PdbFile> open(const std::string& path, ByteView guid, Address image_base);

  virtual ~PdbFile() = default;
  virtual PublicSymbols public_symbols() = 0;
  /// The extent and name of the procedure that covers an address.
  virtual std::optional<Routine> procedure_at(Address address) = 0;
  virtual std::vector<SourcePlace> source_at(Address address) = 0;
};

}  // namespace inquest
