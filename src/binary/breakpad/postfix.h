#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "arch/architecture.h"
#include "model/unwind_rule.h"

namespace inquest {

// Breakpad's unwind rules and the x86 frame data of a PDB are little programs in postfix notation.
// They are translated into the rules that DWARF gives, so that one unwinder serves all.

/// `lines` are the rules of a function's STACK CFI records, up to the address in question.
std::optional<UnwindRule> rule_of_cfi_records(const std::vector<std::string_view>& lines,
                                              const Architecture& architecture);

/// The frame of a piece of 32-bit Windows code.
struct FrameData : Range {
  std::uint32_t argument_size = 0;
  std::uint32_t saved_register_size = 0;
  std::uint32_t local_size = 0;
  /// Empty in the older kind of record, which has only the sizes and `saves_ebp`.
  std::string_view program;
  bool saves_ebp = false;
};

class FrameDataTable {
 public:
  FrameDataTable() = default;
  explicit FrameDataTable(std::vector<FrameData> records);

  std::optional<UnwindRule> rule_at(Address address) const;

 private:
  std::vector<FrameData> records_;
};

}  // namespace inquest
