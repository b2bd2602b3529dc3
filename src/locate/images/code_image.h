#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "binary/pe/routine_name.h"
#include "locate/images/references.h"
#include "model/locate_result.h"

namespace inquest {

struct CodeBlock : Range {
  ByteView bytes;
};

struct Routine : Range {
  /// Empty where only its extent is known.
  std::string name;
  std::string symbol;
  std::vector<std::string> aliases;
  /// The symbols by which other files can call it.
  std::vector<std::string> exports;
  /// Nothing records where it ends, so it is taken to run up to the next symbol.
  bool end_is_assumed = false;
};

/// The code of one program, library, object or listing. A file that is not linked is given addresses of our own.
class CodeImage {
 public:
  virtual ~CodeImage() = default;

  /// The path, with the member's name for an archive.
  std::string name;
  unsigned pointer_size = 8;
  /// Else its code is x86 or x86-64.
  bool is_aarch64 = false;
  bool linked = false;
  /// Sorted by address.
  std::vector<CodeBlock> blocks;
  /// Why its names or lines are missing or unproven; told only if it matches.
  std::vector<std::string> caveats;

  /// From `address` to the end of its block.
  ByteView code_at(Address address) const {
    const CodeBlock* block = find_range(blocks, address);
    return block != nullptr ? block->bytes.subspan(address - block->start) : ByteView();
  }

  virtual std::optional<Routine> routine_at(Address address) = 0;
  /// Innermost first; empty if nothing is known.
  virtual std::vector<SourcePlace> source_at(Address address) = 0;

  /// Whether the linker has yet to write this byte.
  virtual bool is_placeholder(Address /*byte*/) const { return false; }
  /// Whether a displacement or an immediate at `operand` is an address rather than a constant.
  virtual bool is_address(Address operand, std::uint64_t value) const = 0;

  /// These may name bytes that only look like instructions: the caller checks each.
  virtual std::vector<Reference> references_to(Range targets) = 0;
  virtual std::vector<Reference> references_to(const std::string& symbol) = 0;
  /// Whether the address is in the PLT.
  virtual bool is_linkage_stub(Address /*address*/) const { return false; }
  /// The variable or table that holds an address, if it has a name.
  virtual std::string variable_at(Address /*address*/) { return {}; }

  /// What a listing itself prints for the instruction at an address, and above it.
  virtual std::string instruction_text(Address /*address*/) const { return {}; }
  virtual std::string source_text(Address /*address*/) const { return {}; }
};

/// The inline chain at an address, innermost first, whose last entry is named as the routine is.
std::vector<SourcePlace> source_chain(CodeImage& image, Address address, const std::string& routine);

using CodeImages = std::vector<std::unique_ptr<CodeImage>>;

/// Adds the file's image, or an archive's members. Throws WrongKind for a file of another kind.
/// `debug_files` are PDBs and linker maps that may belong to it. They must outlive the images.
void open_images(const std::string& path, std::span<const std::string> debug_files, CodeImages& images);

/// Whether the file is a PDB or a linker map, which holds no code but names another file's.
bool is_debug_companion(const std::string& path);

}  // namespace inquest
