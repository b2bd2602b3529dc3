#include "store/clickhouse/case_row.h"

#include "base/hash.h"
#include "base/text.h"
#include "base/unicode.h"
#include "codec/case_codec.h"
#include "store/clickhouse/connection.h"

namespace inquest::clickhouse {

CircumstanceColumns CircumstanceColumns::of(const Circumstances& circumstances) {
  CircumstanceColumns columns{.path = to_valid_utf8(circumstances.path)};
  if (circumstances.time >= 0) {
    columns.time = circumstances.time.value_or(-1);
    columns.time_source = static_cast<std::uint8_t>(circumstances.time_source);
  }
  for (const auto& [key, value] : circumstances.labels) {
    if (key == "host") {
      columns.host = value;
    } else if (!key.empty() && !value.empty()) {
      columns.keys.push_back(key);
      columns.values.push_back(value);
    }
  }
  return columns;
}

Labels labels_of(const std::vector<std::string>& keys, const std::vector<std::string>& values) {
  Labels labels;
  for (std::size_t i = 0; i < std::min(keys.size(), values.size()); ++i) labels[keys[i]] = values[i];
  return labels;
}

Circumstances CircumstanceColumns::to_circumstances() const {
  Circumstances result{
      .path = path, .labels = labels_of(keys, values), .time_source = static_cast<TimeSource>(time_source)};
  if (time >= 0) result.time = time;
  if (!host.empty()) result.labels["host"] = host;
  return result;
}

void CaseRow::set_derived(const Derived& source, CaseFacts facts) {
  cluster = std::move(facts.cluster);
  const ClusterName name = cluster_of(source);
  mechanism = name.mechanism;
  site = name.site;
  program = source.program;
  signal = to_valid_utf8(source.signal);
  message = source.message;
  site_module = source.site_module;
  suspect_module = source.suspect_module;
  traits = std::move(facts.traits);
  cpu = static_cast<std::int32_t>(facts.cpu.value_or(-1));
  fingerprint = facts.fingerprint;
  stack = hash64(facts.stack_digest);
  modules = hash64(facts.modules_digest);
  view_columns = std::move(facts.columns);
  derived = as_text(encode_without_modules(source));
}

void CaseRow::read(Answer& answer) {
  std::uint64_t hash = 0;
  answer.read(id, version, hash, hash, hash);
  circumstances.read(answer);
  answer.read(cluster, mechanism, site, program, signal, message, site_module, suspect_module, traits, cpu, fingerprint,
              stack, modules, view_columns, derived, observed);
}

void CaseRow::write(RowWriter& rows) const {
  // The study groups by these hashes, and fetches the strings for each hash only once.
  std::string kind;
  for (const std::string* part : {&cluster, &program, &message, &site_module, &suspect_module, &traits})
    append_part(kind, *part);
  RowWriter labels;
  labels.add(circumstances.keys, circumstances.values);
  rows.add(id, version, hash64(id), hash64(kind), hash64(labels.bytes()));
  rows.add(circumstances.path, circumstances.host, circumstances.time, circumstances.time_source, circumstances.keys,
           circumstances.values);
  rows.add(cluster, mechanism, site, program, signal, message, site_module, suspect_module, traits, cpu, fingerprint,
           stack, modules, view_columns, derived, observed);
}

namespace {

/// `transform` gives each host one value, so a host's nth period is in the nth term.
std::string is_in_periods(const std::vector<HostPeriod>& periods) {
  struct Term {
    std::vector<std::string> hosts, starts, ends;
  };
  std::vector<Term> terms;
  for (std::size_t i = 0, nth = 0; i < periods.size(); ++i) {
    nth = i > 0 && periods[i].host == periods[i - 1].host ? nth + 1 : 0;
    if (nth == terms.size()) terms.emplace_back();
    terms[nth].hosts.push_back(literal(periods[i].host));
    // An array cannot mix negative numbers with large ones.
    terms[nth].starts.push_back(std::to_string(periods[i].from - HostPeriod::always));
    terms[nth].ends.push_back(std::to_string(periods[i].until));
  }
  std::string sql = "0";
  for (const Term& term : terms) {
    const auto of_host = [&](const std::vector<std::string>& times) {
      return fmt::format("transform(lower(c_host), [{}], CAST([{}] AS Array(Int64)), toInt64(-1))",
                         join(term.hosts, ","), join(times, ","));
    };
    sql += fmt::format(" OR c_time + 1 >= {} AND c_time < {}", of_host(term.starts), of_host(term.ends));
  }
  return sql;
}

}  // namespace

std::string condition(const Selection& selection) {
  std::string sql = selection.since || selection.until
                        ? fmt::format("c_time >= {}", std::max<Time>(0, selection.since.value_or(0)))
                        : "1";
  if (selection.until) sql += fmt::format(" AND c_time < {}", *selection.until);
  for (auto [key, values] : selection.values_by_key()) {
    for (std::string& value : values) value = literal(value);
    // A key that is not in the array gives '', which is `absent_label`.
    const std::string value = key == "host" ? "c_host" : fmt::format("c_values[indexOf(c_keys, {})]", literal(key));
    const auto periods = selection.inherited.find(key);
    sql += fmt::format(" AND {}({} IN ({}){})", key == "host" ? "c_host != '' AND " : "", value, join(values, ", "),
                       periods == selection.inherited.end()
                           ? ""
                           : fmt::format(" OR {} = '' AND ({})", value, is_in_periods(periods->second)));
  }
  return sql;
}

std::string condition(const CaseQuery& query) {
  std::string sql = condition(query.selection);
  if (!query.cluster.empty()) sql += " AND c_cluster = " + literal(query.cluster);
  for (const auto& [trait, is_present] : query.traits) {
    sql += fmt::format(R"( AND position(concat('\n', c_traits, '\n'), {}) {} 0)", literal("\n" + trait + "\n"),
                       is_present ? ">" : "=");
  }
  return sql;
}

}  // namespace inquest::clickhouse
