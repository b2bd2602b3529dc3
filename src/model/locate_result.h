#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <map>
#include "base/bytes.h"
#include "model/failed_input.h"
#include "model/registers.h"

namespace inquest {

struct PastedInstruction {
  /// 0 if the paste does not show it.
  std::size_t length = 0;
  std::string text;
  /// `length` is the distance to the next pasted instruction, and the paste may have left out others in between.
  bool may_hide_code = false;
};

/// A place in a program, as a log or a user gives it.
struct PastedAddress {
  /// As it was written, for messages.
  std::string text;
  /// A path or a name; empty if the paste gives none.
  std::string module;
  std::string build_id;
  /// If set, `offset` counts from this function; else from the module's load address.
  std::string function;
  std::optional<std::uint64_t> offset;
  /// The address in the process.
  std::optional<Address> loaded_at;
  /// From the kernel: the mapping that held the address, and the address's offset in the file.
  std::optional<Range> mapping;
  std::optional<std::uint64_t> file_offset;
  /// It is from a backtrace, and so may be a return address.
  bool is_frame = false;
};

/// One unbroken run of pasted code. It has bytes, instructions, a `place`, or several of these.
struct Snippet {
  std::optional<Address> address;
  Bytes bytes;
  /// One for each byte; false for a wildcard.
  std::vector<bool> known;
  /// Empty for a hex dump, which may start inside an instruction.
  std::vector<PastedInstruction> instructions;
  /// The offset of the faulting instruction.
  std::optional<std::size_t> marked;
  /// Its index instead, where the paste shows neither addresses nor bytes.
  std::optional<std::size_t> marked_instruction;
  /// The name that the debugger gave to this code.
  std::string symbol;
  /// Set if the snippet is known to be whole instructions of this architecture. Otherwise every file is searched.
  const Architecture* architecture = nullptr;
  /// Where the faulting instruction is said to be.
  std::optional<PastedAddress> place;
  /// From a dump: the names of what the code calls or refers to. A string starts with a double quote.
  std::map<Address, std::string> names;

  bool has_code() const { return !bytes.empty() || !instructions.empty(); }
};

/// Best first. `clipped` leaves out the bytes beyond the routine's ends; `text` is for a paste without bytes, and
/// `address` for one without code.
enum class MatchTier : std::uint8_t { exact, masked, clipped, text, address };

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
  /// "plt", "import", "thunk", "openmp" or nothing; for a candidate, "vtable" or "table".
  std::string via;
  std::size_t sites = 0;
  /// Why it may have callers that cannot be seen.
  std::vector<std::string> unseen;
  /// Its callers are listed elsewhere in the tree.
  bool repeated = false;
  /// A limit ended the search here.
  bool cut = false;
  std::vector<Caller> callers;
  /// Routines whose call through a pointer could reach this one, likeliest first, and how many more there are.
  std::vector<Caller> candidates;
  std::size_t candidates_left_out = 0;
  /// Why a candidate is one.
  std::string evidence;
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
  std::optional<Address> fault_address;
  /// Inline chains, innermost first, at the first byte and at the fault.
  std::vector<SourcePlace> source;
  std::vector<SourcePlace> fault_source;
  /// The paste's name for this code differs from its name in this file.
  bool contradicts_symbol = false;
  /// In this file the pasted bytes start inside another instruction.
  bool misaligned = false;
  /// It was found by its address, and neither bytes nor a build id show that this is the build that ran.
  bool is_build_unproven = false;
  /// How many of the snippet's bytes were compared, and how many of those are equal.
  std::size_t compared = 0;
  std::size_t equal = 0;
  std::vector<std::string> notes;
  std::vector<ListingLine> listing;
  std::optional<Caller> callers;
};

/// A pasted instruction beside its counterpart in a similar routine.
struct ComparedInstruction {
  std::string pasted;
  bool faulting = false;
  /// Empty if it has no counterpart.
  std::string text;
  /// From the start of the routine.
  std::optional<std::int64_t> offset;
  SourcePlace place;
};

/// A routine that may be the pasted code, built in another way.
struct SimilarRoutine {
  std::string file;
  std::string function;
  std::string symbol;
  /// The address and the inline chain of the counterpart of the faulting instruction, or of one near it.
  std::optional<Address> address;
  std::vector<SourcePlace> source;
  /// The chance that this is the routine.
  double score = 0;
  std::vector<ComparedInstruction> comparison;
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
  /// Best first. Searched for only where nothing matches.
  std::vector<SimilarRoutine> similar;
  /// The text lists the whole tree of callers, and not only what fits a screen.
  bool lists_all_callers = false;
};

}  // namespace inquest
