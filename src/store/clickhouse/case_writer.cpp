#include "store/clickhouse/case_writer.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "codec/case_codec.h"

namespace inquest::clickhouse {
namespace {

std::vector<std::string> quoted_ids(const auto& items) {
  std::vector<std::string> ids;
  ids.reserve(items.size());
  for (const auto& item : items) ids.push_back(literal(item.id));
  return ids;
}

}  // namespace

void CaseWriter::keep_new(Sources& sources, std::string_view table, std::string_view key) const {
  std::vector<std::string> keys;
  for (const auto& [hash, derived] : sources) keys.push_back(std::to_string(hash));
  for (const std::string& list : in_lists(keys)) {
    Answer stored =
        connection_.select(fmt::format("SELECT DISTINCT {0} FROM {1} WHERE {0} IN ({2})", key, table, list));
    while (stored.more()) sources.erase(stored.next<std::uint64_t>());
  }
}

void CaseWriter::write_shared(Sources stacks, Sources modules) const {
  // One insert of under a million rows is atomic on each shard, so a list is never partly stored.
  constexpr std::size_t max_bytes = 8 << 20;
  RowWriter rows;
  const auto flush = [&](std::string_view table, std::size_t min_bytes) {
    if (rows.bytes().size() >= min_bytes) connection_.insert(table, std::exchange(rows, {}));
  };
  keep_new(stacks, "stack_rows", "c_stack");
  for (const auto& [hash, derived] : stacks) {
    std::uint32_t level = 0;
    for (const Frame& f : listed_frames(*derived)) {
      rows.add(hash, level++, f.function, f.module, f.module_offset, f.file, std::int32_t{f.line},
               static_cast<std::uint8_t>(f.inlined), listed_trust(f));
    }
    flush("stack_rows", max_bytes);
  }
  flush("stack_rows", 0);
  keep_new(modules, "module_rows", "c_modules");
  for (const auto& [hash, derived] : modules) {
    std::uint32_t position = 0;
    for (const ModuleIdentity& m : derived->modules)
      rows.add(hash, position++, m.name, m.version, m.build_id, m.path, static_cast<std::uint8_t>(m.found));
    flush("module_rows", max_bytes);
  }
  flush("module_rows", 0);
}

AddOutcome CaseWriter::add(std::span<const Store::NewCase> cases) {
  std::unordered_set<std::string> stored;
  for (const std::string& list : in_lists(quoted_ids(cases))) {
    for (Answer ids = connection_.select(fmt::format("SELECT c_id FROM case_rows WHERE c_id IN ({})", list));
         ids.more();)
      stored.insert(ids.next<std::string>());
  }
  std::vector<CaseLabels> duplicates;
  RowWriter rows;
  Sources stacks;
  Sources modules;
  for (const Store::NewCase& incoming : cases) {
    if (!stored.insert(incoming.id).second) {
      duplicates.push_back({incoming.id, incoming.circumstances});
      continue;
    }
    CaseRow row{.id = incoming.id,
                .circumstances = CircumstanceColumns::of(incoming.circumstances),
                .observed = std::string(as_text(incoming.observed))};
    row.set_derived(incoming.derived, facts_.of(incoming.derived));
    stacks[row.stack] = modules[row.modules] = &incoming.derived;
    row.write(rows);
  }
  write_shared(std::move(stacks), std::move(modules));
  connection_.insert("case_rows", rows);
  return {cases.size() - duplicates.size(), duplicates.size(), add_labels(duplicates)};
}

void CaseWriter::rewrite(const std::vector<std::string>& ids, const std::function<void(CaseRow&)>& change,
                         const std::function<void()>& before_insert) const {
  for (const std::string& list : in_lists(ids)) {
    Answer found =
        connection_.select(fmt::format("SELECT * FROM case_rows FINAL WHERE c_id IN ({})", list), small_blocks);
    RowWriter rows;
    for (CaseRow row; found.more();) {
      row.read(found);
      ++row.version;
      change(row);
      row.write(rows);
    }
    if (before_insert) before_insert();
    connection_.insert("case_rows", rows);
  }
}

std::size_t CaseWriter::add_labels(std::span<const CaseLabels> labels) {
  struct Change {
    Circumstances before;
    Circumstances after;
  };
  std::unordered_map<std::string, Change> changes;
  for (const std::string& list : in_lists(quoted_ids(labels))) {
    Answer found = connection_.select(
        fmt::format("SELECT c_id, {} FROM case_rows FINAL WHERE c_id IN ({})", CircumstanceColumns::names, list));
    for (CircumstanceColumns columns; found.more();) {
      Change& change = changes[found.next<std::string>()];
      columns.read(found);
      change.before = change.after = columns.to_circumstances();
    }
  }
  std::size_t replaced = 0;
  for (const CaseLabels& given : labels) {
    if (const auto found = changes.find(given.id); found != changes.end())
      replaced += given.apply_to(found->second.after) ? 1 : 0;
  }
  std::vector<std::string> changed;
  for (const auto& [id, change] : changes) {
    if (change.after != change.before) changed.push_back(id);
  }
  std::ranges::sort(changed);
  for (std::string& id : changed) id = literal(id);
  rewrite(changed, [&](CaseRow& row) { row.circumstances = CircumstanceColumns::of(changes.at(row.id).after); }, {});
  return replaced;
}

std::vector<ClusterMove> CaseWriter::replace_derived(std::span<const EncodedCase> cases) {
  std::unordered_map<std::string, Derived> derived;
  std::unordered_map<std::string, ByteView> observed;
  for (const EncodedCase& one : cases) {
    derived[one.id] = decode_derived(one.derived);
    observed[one.id] = one.observed;
  }
  std::vector<ClusterMove> moved;
  Sources stacks;
  Sources modules;
  const auto replace = [&](CaseRow& row) {
    const Derived& next = derived.at(row.id);
    const std::string before = row.cluster;
    row.set_derived(next, facts_.of(next));
    if (!observed.at(row.id).empty()) row.observed = as_text(observed.at(row.id));
    stacks[row.stack] = modules[row.modules] = &next;
    if (row.cluster != before) moved.push_back({before, row.cluster, 1});
  };
  rewrite(quoted_ids(cases), replace, [&] { write_shared(std::exchange(stacks, {}), std::exchange(modules, {})); });
  return moved;
}

}  // namespace inquest::clickhouse
