#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <functional>
#include "arch/architecture.h"
#include "base/bytes.h"
#include "base/file.h"
#include "binary/pe/routine_name.h"
#include "locate/images/references.h"
#include "model/locate_result.h"

namespace inquest {

class FileSearch;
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

/// A variable that holds pointers to routines.
struct PointerTable : Range {
  std::string name;
  /// In a vtable: the address that an object's vtable pointer holds.
  std::optional<Address> address_point;
};

struct CodeSegment : Range {
  std::uint64_t file_offset = 0;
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
  /// The address of the file's first byte, from which a module's offsets count.
  Address base = 0;
  /// An ELF file's executable segments.
  std::vector<CodeSegment> segments;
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
  /// Empty unless it is an ELF program or library that has one.
  std::string build_id;
  /// The file that `blocks` point into; null for a listing.
  std::shared_ptr<const MappedFile> mapping;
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

  std::size_t code_size() const;

  virtual std::optional<Routine> routine_at(Address address) = 0;
  /// In any order, and perhaps more than once each.
  virtual std::vector<Address> routine_starts() = 0;
  /// The start of the routine with this symbol or readable name.
  virtual std::optional<Address> find_routine(const std::string& wanted);
  /// The symbol that an instruction calls or refers to at `target`, or the string there after a double quote.
  virtual std::string name_of_target(Range instruction, Address target) = 0;
  /// Held round that call by threads that trace the image together, because names are loaded when first needed.
  std::mutex names_mutex;
  /// Differs between two copies of one build that give different names.
  virtual std::string identity_of_names() = 0;
  /// Innermost first; empty if nothing is known.
  virtual std::vector<SourcePlace> source_at(Address address) = 0;

  /// Whether the linker has yet to write this byte.
  virtual bool is_placeholder(Address /*byte*/) const { return false; }
  /// `is_placeholder` for each byte of a range.
  std::vector<bool> placeholder_bytes(Range range) const;

  /// These may return bytes that only look like instructions, so the caller must check each one.
  virtual std::vector<Reference> references_to(Range targets) = 0;
  virtual std::vector<Reference> references_to(const std::string& symbol) = 0;
  /// Calls `visit` with each symbol for which `references_to` may find something.
  virtual void for_each_import(const std::function<void(std::string_view)>& visit) = 0;
  /// Whether the address is in the PLT.
  virtual bool is_linkage_stub(Address /*address*/) const { return false; }
  /// The variable or table that holds an address, if it has a name.
  virtual std::string variable_at(Address /*address*/) { return {}; }
  /// The same with its extent, where that is known.
  virtual std::optional<PointerTable> table_at(Address /*address*/) { return std::nullopt; }
  /// The readable names of the class of a vtable and of its bases.
  virtual std::vector<std::string> classes_of(const PointerTable& /*vtable*/) { return {}; }
  /// What a word of data holds once the file is loaded at its own addresses; nothing if that is in another file.
  virtual std::optional<Address> pointer_at(Address /*address*/) { return std::nullopt; }

  /// A .cod listing's own text for the instruction at an address, and for the source line above it.
  virtual std::string instruction_text(Address /*address*/) const { return {}; }
  virtual std::string source_text(Address /*address*/) const { return {}; }
};

/// The inline chain at an address, innermost first. The outermost entry is named `routine`.
std::vector<SourcePlace> source_chain(CodeImage& image, Address address, const std::string& routine);

using CodeImages = std::vector<std::unique_ptr<CodeImage>>;

/// Where an image looks for its names and lines.
struct DebugSources {
  /// PDBs and linker maps that may belong to it. They must outlive the image.
  std::span<const std::string> files;
  std::shared_ptr<FileSearch> search;
};

/// Adds the file's image, or an archive's members. Throws WrongKind for a file of another kind.
void open_images(const std::string& path, const DebugSources& debug, CodeImages& images);

/// Whether the file is a PDB or a linker map, which holds no code but names another file's.
bool is_debug_companion(const std::string& path);

}  // namespace inquest
