#pragma once

#include <optional>

#include "binary/elf/elf_file.h"

namespace inquest {

/// The table of functions, lines and frame sizes that the Go runtime uses for its own tracebacks. Stripping leaves it.
class GoTable {
 public:
  /// Nothing unless the file was built by Go 1.18 or later. The file must outlive the table.
  static std::optional<GoTable> of(const ElfFile& file);

  std::optional<Range> function_at(Address address) const;
  /// Inlined calls are not listed: the line is the innermost one, and the function the outermost.
  SourceFrame describe(Address address) const;
  /// A function that switches stacks is the outermost frame, since its caller is not on this stack.
  std::optional<UnwindRule> unwind_rule(Address address, const Architecture& architecture) const;

 private:
  struct Function : Range {
    std::uint64_t record = 0;
  };

  std::optional<Function> find(Address address) const;
  std::uint32_t number_at(std::uint64_t offset) const;
  std::string_view text_at(std::uint64_t offset) const;
  std::optional<std::int32_t> value_at(const Function& function, std::uint64_t field, Address address) const;

  ByteView bytes_;
  Address text_ = 0;
  std::uint64_t function_count_ = 0;
  std::uint64_t pc_quantum_ = 1;
  std::uint64_t flag_field_ = 0;
  /// Offsets of the table's parts.
  std::uint64_t names_ = 0, units_ = 0, files_ = 0, values_ = 0, functions_ = 0;
};

}  // namespace inquest
