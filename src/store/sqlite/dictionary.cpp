#include "store/sqlite/dictionary.h"

#include <algorithm>

#include "codec/case_codec.h"
#include "model/build_labels.h"

namespace inquest {
namespace {

constexpr std::size_t max_shared_values = 1000;
constexpr std::size_t max_cached_text_size = 1000;

std::optional<std::int64_t> unless_zero(std::uint64_t value) {
  return value == 0 ? std::nullopt : std::optional(static_cast<std::int64_t>(value));
}

}  // namespace

std::optional<std::int64_t> Dictionary::name(const std::string& text) {
  if (text.empty()) return std::nullopt;
  if (const auto known = names_.find(text); known != names_.end()) return known->second;
  auto number = database_.integer("SELECT n FROM names WHERE name = ?", text);
  if (!number) number = database_.change("INSERT INTO names (name) VALUES (?)", text);
  if (text.size() <= max_cached_text_size) names_[text] = *number;
  return number;
}

std::int64_t Dictionary::cluster(const std::string& id, const Derived& derived) {
  if (const auto known = clusters_.find(id); known != clusters_.end()) return known->second;
  auto number = database_.integer("SELECT n FROM cluster_keys WHERE id = ?", id);
  if (!number) {
    const ClusterName name = cluster_of(derived);
    number = database_.change("INSERT INTO cluster_keys (id, mechanism, site) VALUES (?, ?, ?)", id, name.mechanism,
                              name.site);
  }
  return clusters_[id] = *number;
}

template <typename Fill>
std::int64_t Dictionary::set_number(const std::string& digest, const Fill& fill) {
  if (const auto known = sets_.find(digest); known != sets_.end()) return known->second;
  auto set = database_.integer("SELECT n FROM sets WHERE digest = ?", digest);
  if (!set) {
    set = database_.change("INSERT INTO sets (digest) VALUES (?)", digest);
    fill(*set);
  }
  return sets_[digest] = *set;
}

std::int64_t Dictionary::stack(const std::string& digest, const Derived& derived) {
  return set_number(digest, [&](std::int64_t set) {
    std::int64_t level = 0;
    for (const Frame& f : listed_frames(derived)) {
      database_.change("INSERT INTO set_frames VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", set, level++, f.function, f.module,
                       unless_zero(f.module_offset), f.file, unless_zero(f.line), std::int64_t{f.inlined},
                       listed_trust(f));
    }
  });
}

std::int64_t Dictionary::module_set(std::vector<ModuleIdentity> modules) {
  std::ranges::sort(modules, {}, [](const ModuleIdentity& m) { return std::tie(m.name, m.version, m.build_id); });
  std::string content = "module set";
  for (const ModuleIdentity& module : modules) {
    for (const std::string* part : {&module.name, &module.version, &module.build_id}) append_part(content, *part);
  }
  return set_number(digest_of(content), [&](std::int64_t set) {
    std::int64_t position = 0;
    for (const ModuleIdentity& module : modules) {
      database_.change("INSERT INTO set_modules VALUES (?, ?, ?, ?, ?)", set, position++, module.name, module.version,
                       module.build_id);
    }
  });
}

Dictionary::Modules Dictionary::modules(const std::string& digest, const std::vector<ModuleIdentity>& list) {
  if (const auto known = modules_.find(digest); known != modules_.end()) return known->second;
  const std::int64_t number = set_number(digest, [&](std::int64_t set) {
    database_.change("INSERT INTO module_lists VALUES (?, ?, ?)", set, module_set(list), ByteView(encode(list)));
  });
  const auto set = database_.integer("SELECT module_set FROM module_lists WHERE in_set = ?", number);
  return modules_[digest] = {set.value_or(0), number};
}

std::int64_t Dictionary::label_set(const LabelRefs& labels) {
  std::string content = "labels";
  for (const auto* label : labels) {
    append_part(content, label->first);
    append_part(content, label->second);
  }
  return set_number(digest_of(content), [&](std::int64_t set) {
    for (const auto* label : labels)
      database_.change("INSERT INTO set_labels VALUES (?, ?, ?)", set, label->first, label->second);
  });
}

bool Dictionary::is_shared(const std::string& key, const std::string& value) {
  // The study ignores rare labels that are not shared, but needs even the rarest build.
  if (names_a_build(key)) return true;
  const auto [entry, is_new] = shared_.try_emplace(key);
  std::unordered_set<std::string>& values = entry->second;
  if (is_new) {
    for (Rows rows = database_.select("SELECT value FROM shared_labels WHERE key = ?", key); rows.next();)
      values.insert(rows.text(0));
  }
  if (values.contains(value)) return true;
  if (values.size() >= max_shared_values || value.size() > max_cached_text_size) return false;
  database_.change("INSERT OR IGNORE INTO shared_labels VALUES (?, ?)", key, value);
  values.insert(value);
  return true;
}

void remove_unused(Database& database) {
  database.execute(R"sql(
    DELETE FROM sets WHERE n NOT IN (
      SELECT label_set FROM case_facts UNION SELECT module_set FROM case_facts UNION SELECT stack FROM case_facts
      UNION SELECT module_list FROM case_facts UNION SELECT label_set FROM host_reports);
    DELETE FROM set_labels WHERE in_set NOT IN (SELECT n FROM sets);
    DELETE FROM set_modules WHERE in_set NOT IN (SELECT n FROM sets);
    DELETE FROM set_frames WHERE in_set NOT IN (SELECT n FROM sets);
    DELETE FROM module_lists WHERE in_set NOT IN (SELECT n FROM sets);
    DELETE FROM shared_labels WHERE (key, value) IN (
      SELECT key, value FROM shared_labels EXCEPT SELECT key, value FROM set_labels);
    DELETE FROM cluster_keys WHERE n NOT IN (SELECT cluster FROM case_facts);
    DELETE FROM names WHERE n IN (
      SELECT n FROM names EXCEPT SELECT host FROM host_reports EXCEPT SELECT host FROM case_facts
      EXCEPT SELECT program FROM case_facts EXCEPT SELECT message FROM case_facts EXCEPT SELECT traits FROM case_facts
      EXCEPT SELECT site_module FROM case_facts EXCEPT SELECT suspect_module FROM case_facts);
  )sql");
}

}  // namespace inquest
