#include "store/case_rows.h"

#include <algorithm>

#include "base/hash.h"
#include "model/case_codec.h"
#include "store/views.h"

namespace inquest {
namespace {

constexpr std::int64_t max_shared_values = 1000;
/// The case itself keeps them all; this bounds only the `frames` view.
constexpr std::size_t max_listed_frames = 512;

/// Lengths keep the parts apart, whatever they hold.
template <typename... Parts>
void append_parts(std::string& content, const Parts&... parts) {
  ((content += std::to_string(parts.size()), content += ':', content += parts), ...);
}

std::optional<std::int64_t> unless_zero(std::uint64_t value) {
  return value == 0 ? std::nullopt : std::optional(static_cast<std::int64_t>(value));
}

}  // namespace

std::optional<std::int64_t> CaseRows::name_number(const std::string& name) {
  if (name.empty()) return std::nullopt;
  if (const auto known = database_.integer("SELECT n FROM names WHERE name = ?", name)) return known;
  return database_.change("INSERT INTO names (name) VALUES (?)", name);
}

template <typename Fill>
std::int64_t CaseRows::set_number(const std::string& content, const Fill& fill) {
  const std::string digest = hash_in_hex(content, 32);
  if (const auto known = database_.integer("SELECT n FROM sets WHERE digest = ?", digest)) return *known;
  const std::int64_t set = database_.change("INSERT INTO sets (digest) VALUES (?)", digest);
  fill(set);
  return set;
}

std::int64_t CaseRows::module_set(std::vector<ModuleIdentity> modules) {
  std::sort(modules.begin(), modules.end(),
            [](const auto& a, const auto& b) { return std::tie(a.name, a.version) < std::tie(b.name, b.version); });
  std::string content = "modules";
  for (const ModuleIdentity& module : modules) append_parts(content, module.name, module.version, module.build_id);
  return set_number(content, [&](std::int64_t set) {
    std::int64_t position = 0;
    for (const ModuleIdentity& module : modules) {
      database_.change("INSERT INTO set_modules VALUES (?, ?, ?, ?, ?)", set, position++, module.name, module.version,
                       module.build_id);
    }
  });
}

std::int64_t CaseRows::stack_set(const std::vector<Frame>& frames) {
  const std::span<const Frame> listed(frames.data(), std::min(frames.size(), max_listed_frames));
  std::string content = "stack";
  for (const Frame& f : listed) {
    append_parts(content, f.function, f.module, f.file, trust_name(f.trust),
                 fmt::format("{} {} {}", f.module_offset, f.line, f.inlined));
  }
  return set_number(content, [&](std::int64_t set) {
    std::int64_t level = 0;
    for (const Frame& f : listed) {
      database_.change("INSERT INTO set_frames VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", set, level++, f.function, f.module,
                       unless_zero(f.module_offset), f.file, unless_zero(f.line), std::int64_t{f.inlined},
                       trust_name(f.trust));
    }
  });
}

bool CaseRows::is_shared(const std::string& key, const std::string& value) {
  if (database_.integer("SELECT 1 FROM shared_labels WHERE key = ? AND value = ?", key, value)) return true;
  if (database_.integer("SELECT count(*) FROM shared_labels WHERE key = ?", key) >= max_shared_values) return false;
  database_.change("INSERT INTO shared_labels VALUES (?, ?)", key, value);
  return true;
}

void CaseRows::write_circumstances(std::int64_t row, const Circumstances& circumstances) {
  database_.change("DELETE FROM own_labels WHERE of_case = ?", row);
  Labels shared;
  std::string content = "labels";
  std::optional<std::int64_t> host;
  for (const auto& [key, value] : circumstances.labels) {
    if (key == "host") {
      host = name_number(value);
    } else if (is_shared(key, value)) {
      shared[key] = value;
      append_parts(content, key, value);
    } else {
      database_.change("INSERT INTO own_labels VALUES (?, ?, ?)", row, key, value);
    }
  }
  const std::int64_t label_set = set_number(content, [&](std::int64_t set) {
    for (const auto& [key, value] : shared)
      database_.change("INSERT INTO set_labels VALUES (?, ?, ?)", set, key, value);
  });
  database_.change("UPDATE case_facts SET host = ?, time = ?, time_source = ?, label_set = ? WHERE n = ?", host,
                   circumstances.time, static_cast<std::int64_t>(circumstances.time_source), label_set, row);
}

Circumstances CaseRows::read_circumstances(std::int64_t row) {
  Rows facts = database_.select(
      "SELECT path, time, time_source, label_set, (SELECT name FROM names WHERE n = f.host) "
      "FROM case_facts f JOIN case_details USING (n) WHERE n = ?",
      row);
  facts.next();
  Circumstances circumstances{.path = facts.text(0),
                              .time = facts.optional_integer(1),
                              .time_source = static_cast<TimeSource>(facts.integer(2))};
  if (!facts.is_null(4)) circumstances.labels["host"] = facts.text(4);
  Rows labels = database_.select(
      "SELECT key, value FROM set_labels WHERE in_set = ? UNION ALL SELECT key, value FROM own_labels WHERE of_case = "
      "?",
      facts.integer(3), row);
  while (labels.next()) circumstances.labels[labels.text(0)] = labels.text(1);
  return circumstances;
}

std::string CaseRows::write_derived(std::int64_t row, const Bytes& encoded) {
  const Derived derived = decode_derived(encoded);
  std::string cluster = cluster_id(derived.mechanism, derived.site);
  database_.change("INSERT OR IGNORE INTO cluster_keys (id, mechanism, site) VALUES (?, ?, ?)", cluster,
                   derived.mechanism, derived.site);
  const std::vector<Frame> no_frames;
  const std::vector<Frame>& frames = derived.threads.empty() ? no_frames : derived.threads.front().frames;
  const auto cpu = derived.measurements.find("cpu");
  const auto* cpu_number = cpu != derived.measurements.end() ? std::get_if<std::int64_t>(&cpu->second) : nullptr;
  database_.change(
      "UPDATE case_facts SET cluster = (SELECT n FROM cluster_keys WHERE id = ?), program = ?, module_set = ?, stack = "
      "?, "
      "stack_fingerprint = ?, cpu = ?, message = ?, site_module = ?, suspect_module = ? WHERE n = ?",
      cluster, name_number(derived.program), module_set(derived.modules), stack_set(frames),
      static_cast<std::int64_t>(stack_fingerprint(frames)),
      cpu_number != nullptr ? std::optional(*cpu_number) : std::nullopt, name_number(derived.message),
      name_number(derived.site_module), name_number(derived.suspect_module), row);
  database_.change("UPDATE case_details SET columns = ? WHERE n = ?", case_columns(derived), row);
  return cluster;
}

void CaseRows::add(const EncodedCase& incoming, AddOutcome& outcome) {
  const Circumstances& given = incoming.circumstances;
  if (const auto row = database_.integer("SELECT n FROM case_details WHERE id = ?", incoming.id)) {
    Circumstances merged = read_circumstances(*row);
    bool relabelled =
        given.time_source == TimeSource::label && merged.time_source == TimeSource::label && given.time != merged.time;
    for (const auto& [key, value] : given.labels) {
      const std::string previous = std::exchange(merged.labels[key], value);
      relabelled = relabelled || (!previous.empty() && previous != value);
    }
    if (given.time_source == TimeSource::label || given.time_source > merged.time_source) {
      merged.time = given.time;
      merged.time_source = given.time_source;
    }
    write_circumstances(*row, merged);
    ++outcome.duplicates;
    outcome.relabelled += relabelled ? 1 : 0;
    return;
  }
  const std::int64_t row =
      database_.change("INSERT INTO case_details (id, path) VALUES (?, ?)", incoming.id, given.path);
  database_.change("INSERT INTO case_facts (n) VALUES (?)", row);
  database_.change("INSERT INTO case_blobs VALUES (?, ?, ?)", row, ByteView(incoming.derived),
                   ByteView(incoming.observed));
  write_circumstances(row, given);
  write_derived(row, incoming.derived);
  ++outcome.added;
}

bool CaseRows::replace_derived(const EncodedCase& incoming) {
  const std::int64_t row = row_of(incoming.id);
  const std::string before = [&] {
    Rows rows =
        database_.select("SELECT id FROM cluster_keys WHERE n = (SELECT cluster FROM case_facts WHERE n = ?)", row);
    return rows.next() ? rows.text(0) : "";
  }();
  database_.change("UPDATE case_blobs SET derived = ? WHERE n = ?", ByteView(incoming.derived), row);
  const std::string after = write_derived(row, incoming.derived);
  if (after == before) return false;
  database_.change("INSERT INTO cluster_moves VALUES (?, ?, 1) ON CONFLICT DO UPDATE SET cases = cases + 1", before,
                   after);
  return true;
}

std::int64_t CaseRows::row_of(const std::string& id) {
  const auto row = database_.integer("SELECT n FROM case_details WHERE id = ?", id);
  if (!row) fail("{}: there is no case {}", database_.name(), id);
  return *row;
}

Case CaseRows::load(const std::string& id) {
  const std::int64_t row = row_of(id);
  Case stored{.id = id, .circumstances = read_circumstances(row)};
  Rows blobs = database_.select("SELECT observed, derived FROM case_blobs WHERE n = ?", row);
  blobs.next();
  naming_file(database_.name(), [&] {
    stored.observed = decode_observed(blobs.blob(0));
    stored.derived = decode_derived(blobs.blob(1));
  });
  return stored;
}

}  // namespace inquest
