#include "store/sqlite/case_rows.h"

#include "base/hash.h"
#include "base/unicode.h"
#include "codec/case_codec.h"
#include "store/sqlite/case_reader.h"

namespace inquest {

CaseRows::LabelKeys CaseRows::write_labels(std::int64_t row, const Labels& labels) {
  LabelKeys keys;
  Dictionary::LabelRefs shared;
  for (const auto& label : labels) {
    const auto& [key, value] = label;
    if (key.empty() || value.empty()) continue;
    if (key == "host") {
      keys.host = dictionary_.name(value);
    } else if (dictionary_.is_shared(key, value)) {
      shared.push_back(&label);
    } else {
      database_.change("INSERT INTO own_labels VALUES (?, ?, ?)", row, key, value);
    }
  }
  keys.label_set = dictionary_.label_set(shared);
  return keys;
}

void CaseRows::write_facts(std::int64_t row, const std::string& id, const Circumstances& circumstances,
                           const Derived& derived, const CaseFacts& facts) {
  const LabelKeys keys = write_labels(row, circumstances.labels);
  const Dictionary::Modules modules = dictionary_.modules(facts.modules_digest, derived.modules);
  database_.change(
      "INSERT OR REPLACE INTO case_facts (n, id_hash, host, time, time_source, label_set, cluster, program, "
      "module_set, module_list, stack, stack_fingerprint, traits, cpu, message, site_module, suspect_module) "
      "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      row, static_cast<std::int64_t>(hash64(id)), keys.host, circumstances.time,
      static_cast<std::int64_t>(circumstances.time_source), keys.label_set, dictionary_.cluster(facts.cluster, derived),
      dictionary_.name(derived.program), modules.set, modules.list, dictionary_.stack(facts.stack_digest, derived),
      static_cast<std::int64_t>(facts.fingerprint), dictionary_.name(facts.traits), facts.cpu,
      dictionary_.name(derived.message), dictionary_.name(derived.site_module),
      dictionary_.name(derived.suspect_module));
}

void CaseRows::add(const Store::NewCase& incoming, AddOutcome& outcome) {
  const CaseFacts facts = facts_.of(incoming.derived);
  const std::int64_t row = database_.change("INSERT OR IGNORE INTO case_details (id, path, columns) VALUES (?, ?, ?)",
                                            incoming.id, to_valid_utf8(incoming.circumstances.path), facts.columns);
  if (database_.changed_rows() == 0) {
    ++outcome.duplicates;
    outcome.relabelled += merge({incoming.id, incoming.circumstances}).value_or(false) ? 1 : 0;
    return;
  }
  database_.change("INSERT INTO case_blobs VALUES (?, ?, ?)", row, ByteView(encode_without_modules(incoming.derived)),
                   incoming.observed);
  write_facts(row, incoming.id, incoming.circumstances, incoming.derived, facts);
  ++outcome.added;
}

std::optional<bool> CaseRows::merge(const CaseLabels& given) {
  const auto row = database_.integer("SELECT n FROM case_details WHERE id = ?", given.id);
  if (!row) return std::nullopt;
  const Circumstances before = CaseReader(database_).circumstances(*row);
  Circumstances merged = before;
  const bool replaced = given.apply_to(merged);
  if (merged == before) return false;
  database_.change("DELETE FROM own_labels WHERE of_case = ?", row);
  const LabelKeys keys = write_labels(*row, merged.labels);
  database_.change("UPDATE case_facts SET host = ?, time = ?, time_source = ?, label_set = ? WHERE n = ?", keys.host,
                   merged.time, static_cast<std::int64_t>(merged.time_source), keys.label_set, row);
  return replaced;
}

std::optional<ClusterMove> CaseRows::replace_derived(const std::string& id, const Derived& derived) {
  // The case may have been pruned since it was read.
  const auto row = database_.integer("SELECT n FROM case_details WHERE id = ?", id);
  if (!row) return std::nullopt;
  const CaseSummary before = CaseReader(database_).summary(*row);
  const CaseFacts facts = facts_.of(derived);
  database_.change("UPDATE case_details SET columns = ? WHERE n = ?", facts.columns, row);
  database_.change("UPDATE case_blobs SET derived = ? WHERE n = ?", ByteView(encode_without_modules(derived)), row);
  database_.change("DELETE FROM own_labels WHERE of_case = ?", row);
  write_facts(*row, id, before.circumstances, derived, facts);
  if (facts.cluster == before.cluster) return std::nullopt;
  return ClusterMove{before.cluster, facts.cluster, 1};
}

void CaseRows::add(const HostReport& report) {
  Dictionary::LabelRefs labels;
  for (const auto& label : report.labels) {
    if (label.first != "host" && !label.first.empty() && !label.second.empty()) labels.push_back(&label);
  }
  database_.change("INSERT OR REPLACE INTO host_reports VALUES (?, ?, ?)", dictionary_.name(report.host), report.time,
                   dictionary_.label_set(labels));
}

}  // namespace inquest
