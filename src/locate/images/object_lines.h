#pragma once

#include <map>
#include <memory>
#include <vector>

#include "model/locate_result.h"

namespace inquest {

/// The source lines of an object file, whose debug information must be relocated before it is read.
class ObjectLines {
 public:
  virtual ~ObjectLines() = default;
  /// Innermost first; empty if nothing is known.
  virtual std::vector<SourcePlace> at(std::size_t section, std::uint64_t offset) = 0;
};

std::unique_ptr<ObjectLines> read_dwarf_lines(ByteView object);

/// A COFF object's .debug$S section.
struct CodeViewSection {
  struct Place {
    std::size_t section = 0;
    std::uint64_t offset = 0;
  };
  ByteView bytes;
  /// Where each relocation points, by its offset.
  std::map<std::uint64_t, Place> targets;
};

std::unique_ptr<ObjectLines> read_codeview_lines(const std::vector<CodeViewSection>& sections);

}  // namespace inquest
