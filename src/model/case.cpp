#include "model/case.h"

#include "base/hash.h"
#include "base/text.h"
#include "base/unicode.h"

namespace inquest {

const std::vector<Frame>& Derived::crashing_frames() const {
  static const std::vector<Frame> none;
  return threads.empty() ? none : threads.front().frames;
}

void add_label(Circumstances& circumstances, std::string_view key, std::string_view value) {
  add_exported_label(circumstances, trim(key), trim(value));
}

void add_exported_label(Circumstances& circumstances, std::string_view key, std::string_view value) {
  if (key.empty() || value.empty()) return;
  const std::string lower = to_lower(key);
  if (lower == "time") {
    circumstances.time = parse_time(value);
    circumstances.time_source = TimeSource::label;
  } else {
    circumstances.labels[lower == "host" ? lower : to_valid_utf8(key)] = to_valid_utf8(value);
  }
}

bool merge_circumstances(Circumstances& stored, const Circumstances& given) {
  const bool timed_by_label = given.time_source == TimeSource::label;
  bool replaced = timed_by_label && stored.time_source == TimeSource::label && given.time != stored.time;
  for (const auto& [key, value] : given.labels) {
    const std::string previous = std::exchange(stored.labels[key], value);
    replaced = replaced || (!previous.empty() && previous != value);
  }
  if (timed_by_label || given.time_source > stored.time_source) {
    stored.time = given.time;
    stored.time_source = given.time_source;
  }
  return replaced;
}

std::string cluster_id(std::string_view mechanism, std::string_view site) {
  return hash_in_hex(fmt::format("{}\n{}", mechanism, site), cluster_id_digits);
}

ClusterName diagnosed_cluster(const Derived& derived) {
  const BugIdentity& bug = derived.identity;
  const std::string place = bug == BugIdentity() ? derived.site
                                                 : fmt::format("{}\n{}\n{}", bug.code.empty() ? derived.site : bug.code,
                                                               bug.program, bug.check);
  return {cluster_id(derived.mechanism, place), derived.mechanism, derived.site};
}

std::string origin_label(const Origin& origin) {
  using namespace origin_kinds;
  if (origin.name.empty()) return {};
  if (origin.kind == constant) return "a constant in " + origin.function;
  const std::string label = origin.name + (origin.kind == element ? "[]" : origin.kind == returned ? "()" : "");
  return origin.kind == argument || origin.is_from_runtime ? label + " in " + origin.function : label;
}

CaseSource source_of(const Case& stored) {
  if (stored.derived.is_imported()) return CaseSource::import;
  if (stored.derived.is_from_text) return CaseSource::text;
  // Format 1 did not record the kind of dump, but only a minidump gives debug ids or a system's own exception.
  const Process& process = stored.observed.process;
  const bool is_minidump = process.is_from_minidump || process.system != System::gnu_linux ||
                           std::ranges::any_of(process.modules, [](const Module& m) { return !m.debug_id.empty(); });
  return is_minidump ? CaseSource::minidump : CaseSource::core;
}

std::string_view source_name(CaseSource source) {
  constexpr std::array<std::string_view, 4> names = {"core", "minidump", "text", "import"};
  return names.at(static_cast<std::size_t>(source));
}

std::uint64_t stack_fingerprint(const std::vector<Frame>& frames) {
  std::string text;
  for (const Frame& frame : frames) {
    // An address outside any module differs from run to run, so it is left out.
    text += fmt::format("{}\n{}+{}\n", frame.function, frame.module, frame.module_offset);
  }
  return hash64(text);
}

}  // namespace inquest
