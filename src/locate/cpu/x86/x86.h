#pragma once

#include "locate/cpu/instruction_set.h"

namespace inquest::locate_x86 {

/// x86 and x86-64. The architecture's pointer size selects the decoder's mode.
class X86 final : public InstructionSet {
 public:
  std::string_view name() const override { return "x86"; }
  bool supports_windows() const override { return true; }
  bool decorates_c_names(const Architecture& architecture) const override { return architecture.pointer_size == 4; }

  std::optional<CodeLine> read_instruction(Scanner text, std::string_view next, CodeLine line) const override;
  bool is_assembly(std::string_view line) const override;

  bool is_instruction_boundary(Address /*address*/) const override { return false; }
  ListedInstruction list_instruction(const CodeImage& image, Address address, Address shown) const override;
  std::vector<Address> instruction_starts(CodeImage& image, Range wanted) const override;
  std::vector<bool> address_bytes(CodeImage& image, Range range, const std::vector<Address>& starts) const override;

  void find_masked(const Snippet& snippet, bool clipped, CodeImage& image, Hits& hits) const override;
  void find_nearest_miss(const Snippet& snippet, CodeImage& image, NearestMiss& best) const override;
  std::vector<NarrowingStep> narrowing(const Snippet& snippet, MatchTier tier, const Hit& hit,
                                       CodeImage& image) const override;
  void find_text(const Snippet& snippet, CodeImage& image, DisassemblySearch& search) const override;

  void trace_code(CodeImage& image, Range range, DataFlow& flow) const override;
  std::size_t max_tracing_threads(const CodeImage& image) const override { return image.linked ? 8 : 1; }
  std::vector<std::string> trace_paste(const Snippet& snippet, DataFlow& flow) const override;
  const Architecture* guess_architecture(const Snippet& snippet) const override;

  void add_linked_references(const CodeImage& image, const std::vector<Address>& slots,
                             std::vector<Reference>& found) const override;
  void add_short_jumps(const CodeImage& image, Range targets, std::vector<Reference>& found) const override;
  std::vector<Address> possible_uses_of(const CodeImage& image, Range data) const override;
  void add_resolved_references(const CodeImage& image, const std::vector<Range>& routines,
                               std::vector<Reference>& found) const override;
  std::optional<Address> referring_instruction(CodeImage& image, Address site) const override;
  Address stub_entry(const CodeImage& image, Address jump) const override;
  std::optional<Address> slot_of_stub(const CodeImage& image, Address entry) const override;
  std::vector<Address> possible_calls_through(const CodeImage& image, std::uint64_t offset) const override;

  RelocatedField relocated_field(const Architecture& architecture, ObjectFormat format,
                                 std::uint64_t type) const override;
  Reference::Kind use_of_field(ByteView code, std::size_t offset) const override;
  bool is_pointer_relocation(std::uint64_t type) const override;
};

}  // namespace inquest::locate_x86
