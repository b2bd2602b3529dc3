#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "binary/remembered.h"
#include "model/unwind_rule.h"

namespace inquest {

/// A function, or one level of inlining, at an address. Empty strings and line 0 mean "not known".
struct SourceFrame {
  std::string function;
  std::string file;
  int line = 0;
  bool inlined = false;
  std::vector<std::string> aliases;
  bool is_go = false;
  /// The code is the C library's, in a statically linked program.
  bool in_static_libc = false;
};

struct Section : Range {
  /// Empty if only a debug file is available.
  ByteView bytes;
  bool executable = false;
  bool writable = false;
};

class DebugScopes;

/// A program or library on disk. Addresses are those that it was linked for.
/// It indexes lazily and caches its results, so it must not be shared between threads.
class Binary {
 public:
  virtual ~Binary() = default;

  /// The address of the file's first byte.
  virtual Address link_base() const = 0;
  /// Empty if it has none.
  virtual std::string soname() const = 0;
  /// Sorted by address.
  virtual const std::vector<Section>& sections() const = 0;
  virtual bool has_debug_info() = 0;

  /// Null if no rule covers the address.
  virtual const UnwindRule* unwind_rule(Address address) = 0;
  /// Innermost first, and never empty. A name is given only if its symbol covers the address.
  virtual const std::vector<SourceFrame>& describe(Address address) = 0;
  /// The contiguous range of a function's code that holds the address, even if the function has no name.
  virtual std::optional<Range> function_at(Address address) = 0;
  virtual std::optional<Address> find_symbol(const std::string& name) = 0;
  /// "name" or "name+0x10" for an address inside a variable; else empty.
  virtual std::string variable_at(Address address) = 0;

  virtual bool has_go_code() const { return false; }

  /// The parts of its symbols that turned out to be unreadable, each as a sentence for a warning.
  virtual std::vector<std::string> problems() { return {}; }

  /// The variables and types of its DWARF; null if it has none.
  virtual DebugScopes* debug_scopes() { return nullptr; }

  /// The addresses of the bytes in its code that read as a direct call to `function`.
  const std::vector<Address>& direct_calls_to(Address function, const Architecture& architecture);

 private:
  Remembered<std::vector<Address>> calls_;
};

}  // namespace inquest
