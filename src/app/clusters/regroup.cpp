#include "app/clusters/regroup.h"

#include <algorithm>
#include <set>

#include "codec/case_codec.h"
#include "store/id_lookup.h"

namespace inquest {
namespace {

std::vector<std::string> case_ids_of(Store& store, const std::string& cluster) {
  std::vector<std::string> ids;
  store.visit_summaries({.cluster = cluster}, [&](const CaseSummary& one) { ids.push_back(one.id); });
  return ids;
}

std::string required_cluster(Store& store, const std::string& prefix) {
  if (prefix.empty()) fail("a cluster's id cannot be empty");
  return whole_cluster_id(store, prefix);
}

/// Stores the rules, and files their clusters' cases again. If that is interrupted, the same command finishes it.
Regrouping apply_rules(Store& store, const std::vector<ClusterRule>& rules) {
  constexpr std::size_t cases_per_batch = 500;
  const std::vector<ClusterRule> earlier = store.cluster_rules();
  std::int64_t sequence = earlier.empty() ? 0 : earlier.back().sequence;
  std::vector<SideRecord> records;
  for (ClusterRule rule : rules) {
    rule.sequence = ++sequence;
    records.emplace_back(std::move(rule));
  }
  store.add_records(records);

  Regrouping result;
  for (const ClusterRule& rule : rules) {
    const std::vector<std::string> ids = case_ids_of(store, rule.cluster);
    for (std::size_t first = 0; first < ids.size(); first += cases_per_batch) {
      std::vector<EncodedCase> batch;
      for (const std::string& id : std::span(ids).subspan(first, std::min(cases_per_batch, ids.size() - first)))
        batch.push_back({.id = id, .derived = encode(store.load(id).derived)});
      result.moved += store.replace_derived(batch);
    }
  }
  std::set<std::string> affected;
  for (const ClusterRule& rule : rules) affected.insert(rule.cluster);
  for (const ClusterMove& move : store.moves()) {
    if (std::ranges::count(rules, move.from, &ClusterRule::cluster) > 0) affected.insert(move.to);
  }
  for (const std::string& id : affected) {
    for (const CaseSummary& one : store.list_cases({.cluster = id, .limit = 1}))
      result.clusters.push_back({{id, one.mechanism, one.site}, store.count_cases({.cluster = id})});
  }
  std::ranges::stable_sort(result.clusters, std::greater(), &Regrouping::Cluster::count);
  return result;
}

}  // namespace

Regrouping merge_clusters(Store& store, const std::string& into, const std::vector<std::string>& others) {
  const std::string target = required_cluster(store, into);
  const std::vector<CaseSummary> example = store.list_cases({.cluster = target, .limit = 1});
  if (example.empty()) fail("cluster {} has no cases", target);
  std::vector<ClusterRule> rules;
  for (const std::string& prefix : others) {
    const std::string other = required_cluster(store, prefix);
    if (other != target) rules.push_back({.cluster = other, .into = {target, example[0].mechanism, example[0].site}});
  }
  if (rules.empty()) fail("those ids all name the same cluster, {}", target);
  return apply_rules(store, rules);
}

Regrouping split_cluster(Store& store, const std::string& cluster, ClusterRule::Kind how, const std::string& text) {
  return apply_rules(store, {{.kind = how, .cluster = required_cluster(store, cluster), .text = text}});
}

}  // namespace inquest
