#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "binary/breakpad/postfix.h"
#include "binary/pe/pe_file.h"

namespace inquest {

struct Procedure : Range {
  std::string name;
};

/// A program database. Addresses are those that the program was linked for.
class PdbFile {
 public:
  static bool starts_like_one(std::string_view start) { return start.starts_with("Microsoft C/C++ MSF"); }
  static std::unique_ptr<PdbFile> open(const std::string& path, Address image_base);

  virtual ~PdbFile() = default;
  /// Must equal the program's debug id, because another build's PDB gives plausible but wrong names.
  virtual std::string debug_id() = 0;
  virtual PublicSymbols public_symbols() = 0;
  virtual std::optional<Procedure> procedure_at(Address address) = 0;
  /// Innermost first; empty outside the procedures.
  virtual std::vector<SourceFrame> source_at(Address address) = 0;
  /// The result is valid while this file is open.
  virtual std::vector<FrameData> frame_data() = 0;
};

}  // namespace inquest
