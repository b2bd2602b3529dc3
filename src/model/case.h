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

/// What was read from the dump. It is never rewritten, and a Snapshot can be made from it.
struct Observed {
  Process process;
  /// Sorted by address.
  std::vector<MemoryBlock> memory;
};

/// How much of a module's own files was at hand.
enum class SymbolLevel : std::uint8_t { missing, symbols, debug_info };

struct ModuleIdentity {
  std::string name;
  /// From its package note, else its build id.
  std::string version;
  std::string build_id;
  std::string path;
  /// Debug information is looked for only in modules that hold a frame.
  SymbolLevel found = SymbolLevel::missing;

  bool operator==(const ModuleIdentity&) const = default;
};

/// One word in the picture of the stack round the damage.
struct StackWord {
  Address address = 0;
  std::optional<std::uint64_t> value;
  std::string points_to;
  std::string remark;
};

using Measurement = std::variant<std::int64_t, std::string>;

/// What the analyser made of the observations. A later analyser may replace it. Empty strings mean "not known".
struct Derived {
  /// 0 for a case from another system, which has no observed part.
  int analyser_version = 0;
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
  /// Where the fault lies, for a local mechanism; and the module that holds that place.
  std::string site;
  std::string site_module;
  /// A library that the evidence itself points at.
  std::string suspect_module;

  /// The crashing thread is first.
  std::vector<ThreadStack> threads;
  std::vector<StackWord> stack_picture;
  /// The names are those of `measurement_columns()`.
  std::map<std::string, Measurement> measurements;
  std::vector<std::string> warnings;

  bool is_imported() const { return analyser_version == 0; }
  /// The crashing thread's; empty if there is none.
  const std::vector<Frame>& crashing_frames() const;
};

using Labels = std::map<std::string, std::string>;

/// Where a case's time came from, least trusted first.
enum class TimeSource : std::uint8_t { none, file, label };

/// What a dump does not say of itself. It can be added to later.
struct Circumstances {
  std::string path;
  /// All but `time`.
  Labels labels;
  std::optional<Time> time;
  TimeSource time_source = TimeSource::none;

  bool operator==(const Circumstances&) const = default;
};

/// All that outlives a dump.
struct Case {
  std::string id;
  Circumstances circumstances;
  Observed observed;
  Derived derived;
};

constexpr std::string_view time_source_name(TimeSource source) {
  return source == TimeSource::label ? "label" : source == TimeSource::file ? "file" : "";
}

/// Adds a label that a user gave. `host` and `time` are known in any letter case, and an empty value is no label.
void add_label(Circumstances& circumstances, std::string_view key, std::string_view value);

/// Takes over the labels of `given`, and its time unless that is less trusted.
/// Returns whether a label that was there now has another value.
bool merge_circumstances(Circumstances& stored, const Circumstances& given);

/// A hash of the mechanism and the site.
std::string cluster_id(std::string_view mechanism, std::string_view site);

/// The same for two crashes whose whole stacks are the same, wherever their modules were loaded.
std::uint64_t stack_fingerprint(const std::vector<Frame>& frames);

}  // namespace inquest
