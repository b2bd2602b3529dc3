#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "binary/decoded_code.h"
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

/// A variable or a function in a symbol table.
struct NamedRange : Range {
  std::string name;
};

/// What a binary records about one of its source files.
struct CompiledSource {
  struct Declaration {
    std::string name;
    std::uint64_t line = 0;
  };

  /// In hexadecimal. clang records it, and gcc does not.
  std::string md5;
  /// Some of the names that the file declares.
  std::vector<Declaration> declarations;
};

/// The files on this machine that a binary was read from. A path is empty if there is no such file.
struct BinaryFiles {
  std::string code;
  std::string debug;
  /// The supplementary file that dwz made, and its build id.
  std::string shared;
  std::string shared_id;
};

class DebugInfo;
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

  /// Its DWARF, which this does not open; null if it has none.
  virtual DebugInfo* dwarf() { return nullptr; }
  /// The variables and types of its DWARF; null if it has none.
  virtual DebugScopes* debug_scopes() { return nullptr; }
  /// For the `file` of a frame that `describe` gives: the whole path that the compiler read.
  virtual std::string source_path(Address /*address*/, const std::string& file) { return file; }
  virtual CompiledSource compiled_source(Address /*address*/, const std::string& /*file*/) { return {}; }
  virtual std::optional<NamedRange> data_symbol_at(Address /*address*/) { return std::nullopt; }
  virtual std::optional<NamedRange> code_symbol_at(Address /*address*/) { return std::nullopt; }
  /// Whether the address is in its global offset table.
  virtual bool is_offset_table(Address /*address*/) const { return false; }
  /// The symbol whose address the loader puts into a slot of the global offset table; else empty.
  virtual std::string import_at(Address /*slot*/) { return {}; }
  /// Where its thread-local variables lie relative to the thread pointer, if it is the program.
  virtual std::optional<std::int64_t> thread_local_block() { return std::nullopt; }
  /// Only an ELF binary has any.
  virtual BinaryFiles files() { return {}; }

  /// The addresses of the bytes in its code that read as a direct call to `function`.
  const std::vector<Address>& direct_calls_to(Address function, const Architecture& architecture);

  DecodedCode decoded;

 private:
  Remembered<std::vector<Address>> calls_;
};

}  // namespace inquest
