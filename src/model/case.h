#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/time.h"
#include "model/frame.h"
#include "model/mechanism.h"
#include "model/process.h"

namespace inquest {

struct MemoryBlock : Range {
  Bytes bytes;
};

/// Fields that a newer inquest packed and this one does not know, kept so that they can be written back. Each value is
/// raw CBOR keys and values; each key is the path of the object that held them, such as "threads/0/frames/3/".
using UnknownFields = std::map<std::string, std::string>;

/// What was read from the dump. It is never rewritten, and a Snapshot can be made from it.
struct Observed {
  Process process;
  /// Sorted by address.
  std::vector<MemoryBlock> memory;
  UnknownFields unknown_fields;
};

/// Which of a module's symbols were available.
enum class SymbolLevel : std::uint8_t { missing, symbols, debug_info };

struct ModuleIdentity {
  std::string name;
  /// From the module's package note, or else its build id.
  std::string version;
  std::string build_id;
  std::string path;
  /// Debug information is looked for only in modules that hold a frame.
  SymbolLevel found = SymbolLevel::missing;

  bool operator==(const ModuleIdentity&) const = default;
};

/// One word in the drawing of the stack around the damage.
struct StackWord {
  Address address = 0;
  std::optional<std::uint64_t> value;
  std::string points_to;
  std::string remark;
};

using Measurement = std::variant<std::int64_t, std::string>;

/// What tells apart the bugs that have one mechanism and one site. It is empty for a case from another system.
struct BugIdentity {
  /// The file that holds the site, if that is a program or a script. A library's bug is the same in every program.
  std::string program;
  /// For a site without a name: a hash of its function's code, which survives a rebuild as its address does not.
  std::string code;
  /// The constant text of the check that failed, or the type of the exception.
  std::string check;

  bool operator==(const BugIdentity&) const = default;
};

/// A cluster's id and title.
struct ClusterName {
  std::string id;
  std::string mechanism;
  std::string site;

  bool operator==(const ClusterName&) const = default;
};

namespace origin_kinds {
constexpr std::string_view member = "member", global = "global", element = "element", returned = "returned",
                           constant = "constant", argument = "argument";
}

/// Where the bad value of a crash came from. docs/origins.md says what each kind's name is.
struct Origin {
  std::string kind;
  /// Empty if the code has no debug information.
  std::string name;
  /// As the source would have it, or else in offsets. It holds no value from the process.
  std::string expression;
  /// Where the value was read, set or received.
  std::string function;
  std::string file;
  int line = 0;
  /// A function of a runtime library returned it.
  bool is_from_runtime = false;
  /// The whole trail, in words and with its values.
  std::string description;
};

/// The measurement, and the trait, that holds a case's `origin_label`.
constexpr std::string_view origin_trait = "origin";

/// What the study calls an origin: "Order::customer", "table[]", "find()". Empty for one without a name. A constant,
/// an argument and a runtime library's result say little without their function, so they end with " in FUNCTION".
std::string origin_label(const Origin& origin);

enum class CaseSource : std::uint8_t { core, minidump, text, import };

/// How a log told of a crash. It serves to recognise the same crash in another log, or in a dump.
struct TextAccount {
  /// The dialects that announced it.
  std::vector<std::string> reporters;
  /// These four are as in LoggedCrash.
  bool is_seen_from_outside = false;
  bool is_printed_repeatedly = false;
  bool may_have_survived = false;
  bool is_program_guessed = false;
  bool is_time_local = false;
  /// For a crash with no time of its own: when the log was last written.
  std::optional<Time> latest_time;
  std::optional<std::int64_t> writer_pid;
  std::optional<Address> thread_pointer;
  std::uint64_t first_line = 0;
  std::uint64_t last_line = 0;
  /// A hash of the headline and the line before it, if either has a time stamp.
  std::string stamped_lines;
  /// A short hash of each of the first frames, as they were printed.
  std::string outline;
  /// The site is only the source line that the message names.
  bool has_site_from_message = false;
};

/// The measurement, and the trait, that only a case from a log has: the dialects that announced it.
constexpr std::string_view reporter_trait = "reported_by";
/// The measurement, and the trait, of a case from a log whose stack was damaged before it was printed.
constexpr std::string_view damaged_stack_trait = "stack_damaged";

/// The analyser's conclusions. `rediagnose` may replace them. Empty strings mean "not known".
struct Derived {
  /// 0 for a case from another system, which has no observed part.
  int analyser_version = 0;
  /// The case was read from a log, and has no observed part.
  bool is_from_text = false;
  /// Only for a case from text. Other cases have it in their observed part.
  std::optional<std::int64_t> pid;
  std::optional<TextAccount> account;
  std::string program;
  std::vector<ModuleIdentity> modules;

  /// These describe the original fault, even where a handler re-raised it.
  std::string signal;
  std::string signal_code;
  std::optional<Address> fault_address;
  std::optional<std::int64_t> sender_pid;
  const Architecture* architecture = nullptr;
  Registers registers;

  std::string mechanism;
  Confidence confidence = Confidence::low;
  std::string summary;
  std::vector<std::string> evidence;
  std::string message;
  /// The function to blame, and its module. Empty unless `is_local(mechanism)`.
  std::string site;
  std::string site_module;
  /// A library that the evidence implicates.
  std::string suspect_module;
  BugIdentity identity;
  /// Set by a store whose rules put the case in another cluster than its own diagnosis gives.
  std::optional<ClusterName> filed_under;
  std::optional<Origin> origin;

  /// The crashing thread is first.
  std::vector<ThreadStack> threads;
  /// Set once the crashing stack's variables have been read: how many of its frames fitted within the bound.
  std::optional<std::uint64_t> frames_with_variables;
  std::vector<StackWord> stack_picture;
  /// The names are those of `measurement_columns()`.
  std::map<std::string, Measurement> measurements;
  std::vector<std::string> warnings;
  UnknownFields unknown_fields;

  bool is_imported() const { return analyser_version == 0; }
  /// Empty if the case has no threads.
  const std::vector<Frame>& crashing_frames() const;
};

using Labels = std::map<std::string, std::string>;

/// Where a case's time came from, least trusted first.
enum class TimeSource : std::uint8_t { none, file, label };

/// Where and when a crash happened. Labels can be added after the case is stored.
struct Circumstances {
  std::string path;
  /// Every label except `time`.
  Labels labels;
  std::optional<Time> time;
  TimeSource time_source = TimeSource::none;

  bool operator==(const Circumstances&) const = default;
};

/// Everything that is stored about one crash.
struct Case {
  std::string id;
  Circumstances circumstances;
  Observed observed;
  Derived derived;
};

constexpr std::string_view time_source_name(TimeSource source) {
  return source == TimeSource::label ? "label" : source == TimeSource::file ? "file" : "";
}

/// Adds a label from a flag, a table, a path pattern or JSON. White space around the key and the value is trimmed, and
/// an empty one adds nothing. `host` and `time` are recognised in any letter case.
void add_label(Circumstances& circumstances, std::string_view key, std::string_view value);
/// The same without trimming, for a label that a store has exported: moving a store must not change it.
void add_exported_label(Circumstances& circumstances, std::string_view key, std::string_view value);

/// Copies the labels of `given` into `stored`, and its time too unless the stored time is more trusted.
/// Returns whether an existing label changed its value.
bool merge_circumstances(Circumstances& stored, const Circumstances& given);

constexpr std::size_t cluster_id_digits = 12;

/// A hash of the mechanism and the site, in hexadecimal.
std::string cluster_id(std::string_view mechanism, std::string_view site);

/// The cluster that a diagnosis gives: a hash of the mechanism, the site and the bug's identity.
ClusterName diagnosed_cluster(const Derived& derived);

/// The cluster that the case is in.
inline ClusterName cluster_of(const Derived& derived) {
  return derived.filed_under ? *derived.filed_under : diagnosed_cluster(derived);
}

CaseSource source_of(const Case& stored);
std::string_view source_name(CaseSource source);

/// The same for two crashes whose whole stacks are the same, wherever their modules were loaded.
std::uint64_t stack_fingerprint(const std::vector<Frame>& frames);

}  // namespace inquest
