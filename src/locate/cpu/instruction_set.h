#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "arch/architecture.h"
#include "base/scanner.h"
#include "locate/search/hits.h"
#include "locate/snippet/code_line.h"

namespace inquest {

class DataFlow;

struct ListedInstruction {
  std::size_t length = 0;
  /// Empty if the bytes are not a valid instruction.
  std::string text;
  /// Whether linkers fill the gaps between routines with this instruction.
  bool is_padding = false;
};

enum class ObjectFormat : std::uint8_t { elf, coff };

/// The bytes that a relocation lets the linker write.
struct RelocatedField {
  std::size_t size = 4;
  /// The linker may also rewrite this many opcode bytes before the field, as when it relaxes a GOT load into `lea`.
  std::size_t opcode_size = 0;
  /// The field holds a distance from its own end.
  bool is_relative = false;
  /// The addend is in the relocation entry (Elf64_Rela) and not in the field.
  bool has_explicit_addend = false;
};

/// Everything in `locate` that depends on the CPU. Each search and scan covers a whole image in one call, so the inner
/// loops make no virtual calls. To add a CPU, implement this in a new folder and list it in instruction_set.cpp.
class InstructionSet {
 public:
  virtual ~InstructionSet() = default;

  /// The name for messages.
  virtual std::string_view name() const = 0;
  /// Whether PE and COFF files are supported, as well as ELF files.
  virtual bool supports_windows() const = 0;
  /// Whether C names in the architecture's PE and COFF files are decorated, as in `_name@8`.
  virtual bool decorates_c_names(const Architecture& /*architecture*/) const { return false; }

  // Reading pastes

  /// Completes `line` from the text after its address, if that is an instruction of this set.
  /// `next` is the following line of the paste.
  virtual std::optional<CodeLine> read_instruction(Scanner text, std::string_view next, CodeLine line) const = 0;
  /// Whether a line that has no address can only be an instruction of this set, and not prose or source code.
  virtual bool is_assembly(std::string_view line) const = 0;
  /// Reads the text after the kernel's "Code:", if the kernel prints it for this CPU in a form other than bytes.
  virtual std::optional<Snippet> read_kernel_code(Scanner /*text*/) const { return std::nullopt; }

  // Decoding

  /// Whether the address alone shows that an instruction starts there, as it does if all have one length.
  virtual bool is_instruction_boundary(Address address) const = 0;
  /// The instruction at `address`, formatted as if it were at `shown`.
  virtual ListedInstruction list_instruction(const CodeImage& image, Address address, Address shown) const = 0;
  /// The starts of the instructions that overlap `wanted`.
  virtual std::vector<Address> instruction_starts(CodeImage& image, Range wanted) const = 0;
  /// For each byte of `range`, whether it is part of an address. `starts` are the range's instructions.
  virtual std::vector<bool> address_bytes(CodeImage& image, Range range, const std::vector<Address>& starts) const = 0;

  // Searching an image of this instruction set

  /// Adds the matches that differ only in addresses. With `clipped`, only the bytes within one routine are compared.
  virtual void find_masked(const Snippet& snippet, bool clipped, CodeImage& image, Hits& hits) const = 0;
  /// Replaces `best` if the image has a closer partial match.
  virtual void find_nearest_miss(const Snippet& snippet, CodeImage& image, NearestMiss& best) const = 0;
  /// How many places match the first instruction of the part that `hit` matched, the first two, and so on.
  virtual std::vector<NarrowingStep> narrowing(const Snippet& snippet, MatchTier tier, const Hit& hit,
                                               CodeImage& image) const = 0;
  /// Searches for disassembly that has no bytes. Does nothing if the text belongs to another instruction set.
  virtual void find_text(const Snippet& snippet, CodeImage& image, DisassemblySearch& search) const = 0;

  // Searching for similar code

  /// Describes each instruction of the range to `flow`.
  virtual void trace_code(CodeImage& image, Range range, DataFlow& flow) const = 0;
  /// How many threads may trace this image at once.
  virtual std::size_t max_tracing_threads(const CodeImage& /*image*/) const { return 1; }
  /// `trace_code` for a paste, whose instructions are placed from its own address, else from 0. Returns the text of
  /// each instruction that was described.
  virtual std::vector<std::string> trace_paste(const Snippet& snippet, DataFlow& flow) const = 0;
  /// For a snippet that does not say: which of this set's architectures it reads as, if any.
  virtual const Architecture* guess_architecture(const Snippet& /*snippet*/) const { return nullptr; }

  // Finding callers

  /// Adds the references from a linked image's code to its own code and to its import `slots`, which are sorted.
  virtual void add_linked_references(const CodeImage& image, const std::vector<Address>& slots,
                                     std::vector<Reference>& found) const = 0;
  /// Addresses within all the instructions of a linked image that refer to a range of its data. Some are false.
  virtual std::vector<Address> possible_uses_of(const CodeImage& image, Range data) const = 0;
  /// Adds the jumps to `targets` whose encoding is too short for `add_linked_references` to recognise.
  virtual void add_short_jumps(const CodeImage& /*image*/, Range /*targets*/, std::vector<Reference>& /*found*/) const {
  }
  /// Adds the references in an object's `routines` that the assembler resolved, which therefore have no relocation.
  virtual void add_resolved_references(const CodeImage& image, const std::vector<Range>& routines,
                                       std::vector<Reference>& found) const = 0;
  /// The start of the instruction that makes a reference; nothing if the bytes at `site` only look like an operand.
  virtual std::optional<Address> referring_instruction(CodeImage& image, Address site) const = 0;
  /// The entry of the PLT stub or thunk that jumps at `jump`. A branch-target marker may come before the jump.
  virtual Address stub_entry(const CodeImage& image, Address jump) const = 0;
  /// The slot through which the code at `entry` jumps, if that is all it does.
  virtual std::optional<Address> slot_of_stub(const CodeImage& image, Address entry) const = 0;
  /// Addresses within all the calls and jumps through a pointer that was read at `offset` from another. Some are false.
  virtual std::vector<Address> possible_calls_through(const CodeImage& image, std::uint64_t offset) const = 0;

  // Relocations

  virtual RelocatedField relocated_field(const Architecture& architecture, ObjectFormat format,
                                         std::uint64_t type) const = 0;
  /// What the instruction does with the relocated field at `offset`.
  virtual Reference::Kind use_of_field(ByteView code, std::size_t offset) const = 0;
  /// Whether an ELF dynamic relocation stores a pointer in data, as opposed to filling a GOT slot.
  virtual bool is_pointer_relocation(std::uint64_t type) const = 0;
};

/// In the order in which they are offered a line of a paste.
std::span<const InstructionSet* const> all_instruction_sets();

/// Null if `locate` does not support the architecture.
const InstructionSet* find_instruction_set(const Architecture& architecture);

/// Throws WrongKind, naming the architecture, if `locate` does not support it.
const InstructionSet& instruction_set_of(const Architecture& architecture);

}  // namespace inquest
