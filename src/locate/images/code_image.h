#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "arch/architecture.h"
#include "base/bytes.h"
#include "binary/pe/routine_name.h"
#include "locate/images/references.h"
#include "model/locate_result.h"

namespace inquest {

class InstructionSet;

struct CodeBlock : Range {
  ByteView bytes;
};

struct Routine : Range {
  /// Empty if only the routine's extent is known.
  std::string name;
  std::string symbol;
  std::vector<std::string> aliases;
  /// The symbols by which other files can call it.
  std::vector<std::string> exports;
  /// The routine's size is not recorded, so it is assumed to end at the next symbol.
  bool end_is_assumed = false;
};

/// The facts about a linked file that tell an address in its code from a constant.
struct LinkLayout {
  /// All its loaded sections.
  Range extent;
  /// The addresses that its code may hold as plain numbers; empty for position-independent ELF code.
  Range absolute_addresses;
  /// The start of an ELF file's global offset table.
  std::optional<Address> got;
  /// Its code may hold offsets from the start of `extent`: PE's relative virtual addresses.
  bool uses_rvas = false;
};

/// The code of one program, library, object or listing. An unlinked file is given synthetic addresses.
class CodeImage {
 public:
  /// Throws WrongKind if `locate` does not support the architecture.
  explicit CodeImage(const Architecture& cpu);
  virtual ~CodeImage() = default;

  /// The path, with the member's name for an archive.
  std::string name;
  const Architecture& architecture;
  const InstructionSet& instruction_set;
  bool linked = false;
  /// Empty unless the image is linked.
  LinkLayout layout;
  /// Sorted by address.
  std::vector<CodeBlock> blocks;
  /// Why names or lines are missing or unverified. Reported only if the image has a match.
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
  /// `is_placeholder` for each byte of a range.
  std::vector<bool> placeholder_bytes(Range range) const;

  /// These may return bytes that only look like instructions, so the caller must check each one.
  virtual std::vector<Reference> references_to(Range targets) = 0;
  virtual std::vector<Reference> references_to(const std::string& symbol) = 0;
  /// Whether the address is in the PLT.
  virtual bool is_linkage_stub(Address /*address*/) const { return false; }
  /// The variable or table that holds an address, if it has a name.
  virtual std::string variable_at(Address /*address*/) { return {}; }

  /// A .cod listing's own text for the instruction at an address, and for the source line above it.
  virtual std::string instruction_text(Address /*address*/) const { return {}; }
  virtual std::string source_text(Address /*address*/) const { return {}; }
};

/// The inline chain at an address, innermost first. The outermost entry is named `routine`.
std::vector<SourcePlace> source_chain(CodeImage& image, Address address, const std::string& routine);

using CodeImages = std::vector<std::unique_ptr<CodeImage>>;

/// Adds the file's image, or an archive's members. Throws WrongKind for a file of another kind.
/// `debug_files` are PDBs and linker maps that may belong to it. They must outlive the images.
void open_images(const std::string& path, std::span<const std::string> debug_files, CodeImages& images);

/// Whether the file is a PDB or a linker map, which holds no code but names another file's.
bool is_debug_companion(const std::string& path);

}  // namespace inquest
