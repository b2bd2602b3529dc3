#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include "arch/architecture.h"
#include "binary/binary.h"
#include "binary/breakpad/postfix.h"

namespace inquest {

/// The records of a Breakpad .sym file, by address from the module's start. The text must outlive it.
/// Lines that cannot be understood are skipped, as Breakpad's own reader skips them.
class SymbolIndex {
 public:
  explicit SymbolIndex(std::string_view text);

  bool has_lines() const { return !files_.empty(); }
  std::vector<SourceFrame> describe(Address address) const;
  std::optional<Range> function_at(Address address) const;
  std::optional<UnwindRule> unwind_rule(Address address, const Architecture& architecture) const;

 private:
  /// `rest` starts after the record's numbers, and runs to the end of the file.
  struct Record : Range {
    std::string_view rest;
  };

  const Record* public_symbol_at(Address address) const;

  std::unordered_map<std::int64_t, std::string_view> files_;
  std::unordered_map<std::int64_t, std::string_view> inline_origins_;
  std::vector<Record> functions_;
  std::vector<Record> publics_;
  std::vector<Record> unwind_records_;
  FrameDataTable frame_data_;
};

}  // namespace inquest
