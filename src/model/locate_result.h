#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "model/failed_input.h"
#include "model/registers.h"

namespace inquest {

struct PastedInstruction {
  /// 0 if the paste does not show it.
  std::size_t length = 0;
  std::string text;
};

/// One unbroken run of pasted code. It has bytes, instructions or both.
struct Snippet {
  std::optional<Address> address;
  Bytes bytes;
  /// One for each byte; false for a wildcard.
  std::vector<bool> known;
  /// Empty for a hex dump, which may start inside an instruction.
  std::vector<PastedInstruction> instructions;
  /// The offset of the faulting instruction.
  std::optional<std::size_t> marked;
  /// The name that the debugger gave to this code.
  std::string symbol;
  /// Set if the snippet is known to be whole instructions of this architecture. Otherwise every file is searched.
  const Architecture* architecture = nullptr;
};

/// Best first. `clipped` leaves out the bytes beyond the routine's ends; `text` is for a paste without bytes.
enum class MatchTier : std::uint8_t { exact, masked, clipped, text };

/// Empty strings and line 0 mean "not known".
struct SourcePlace {
  std::string function;
  std::string file;
  int line = 0;
};

struct ListingLine {
  std::int64_t offset = 0;
  Bytes bytes;
  std::string text;
  /// Set only where the source line changes.
  SourcePlace place;
  std::string source_text;
  bool matched = false;
  bool faulting = false;
};

/// A routine in the tree of callers, whose root is the routine that matched.
struct Caller {
  std::string file;
  /// The routine's name, and the line of its first call.
  SourcePlace place;
  /// The routine's address, or the call's if the routine is unknown. Only linked files have addresses.
  std::optional<Address> address;
  /// "call" or "tail-call".
  std::string how;
  /// "plt", "import", "thunk" or nothing.
  std::string via;
  std::size_t sites = 0;
  /// Why it may have callers that cannot be seen.
  std::vector<std::string> unseen;
  /// Its callers are listed elsewhere in the tree.
  bool repeated = false;
  /// A limit ended the search here.
  bool cut = false;
  std::vector<Caller> callers;
};

struct Match {
  std::string file;
  /// The address of the snippet's first byte, in a linked file.
  std::optional<Address> address;
  std::string function;
  std::string symbol;
  /// Other names of the same code, where the linker merged routines.
  std::vector<std::string> aliases;
  /// Negative where the snippet starts before the routine.
  std::optional<std::int64_t> offset;
  std::optional<std::int64_t> fault_offset;
  /// Inline chains, innermost first, at the first byte and at the fault.
  std::vector<SourcePlace> source;
  std::vector<SourcePlace> fault_source;
  /// The paste's name for this code differs from its name in this file.
  bool contradicts_symbol = false;
  /// In this file the pasted bytes start inside another instruction.
  bool misaligned = false;
  /// How many of the snippet's bytes were compared, and how many of those are equal.
  std::size_t compared = 0;
  std::size_t equal = 0;
  std::vector<std::string> notes;
  std::vector<ListingLine> listing;
  std::optional<Caller> callers;
};

struct NarrowingStep {
  std::string instruction;
  /// The places that match this instruction and all before it.
  std::size_t candidates = 0;
};

struct LocateResult {
  std::vector<Snippet> runs;
  std::size_t searched_run = 0;
  std::size_t files_searched = 0;
  std::size_t skipped = 0;
  std::vector<FailedInput> failed;

  MatchTier tier = MatchTier::exact;
  /// Larger than the size of `matches` if the list was truncated.
  std::size_t match_count = 0;
  std::vector<Match> matches;
  std::vector<NarrowingStep> narrowing;
  /// How many more bytes would rule out one of several matches.
  std::optional<std::size_t> bytes_to_narrow;
  std::optional<Match> nearest_miss;
};

}  // namespace inquest
