#include "store/population_builder.h"

#include <algorithm>
#include <limits>

#include "base/hash.h"
#include "base/text.h"
#include "model/build_labels.h"
#include "signature/traits.h"
#include "store/merge_cells.h"

namespace inquest {
namespace {

constexpr Index dropped = std::numeric_limits<Index>::max();

/// Keeps only the wanted items. Returns the new index of each item, or `dropped`.
template <typename Item, typename Wanted>
std::vector<Index> sort_and_deduplicate(std::vector<Item>& items, const Wanted& is_wanted) {
  std::vector<Index> order;
  for (Index i = 0; i < items.size(); ++i) {
    if (is_wanted(i)) order.push_back(i);
  }
  std::sort(order.begin(), order.end(), [&](Index a, Index b) { return items[a] < items[b]; });
  std::vector<Index> new_indexes(items.size(), dropped);
  std::vector<Item> ordered;
  for (const Index i : order) {
    if (ordered.empty() || ordered.back() != items[i]) ordered.push_back(std::move(items[i]));
    new_indexes[i] = static_cast<Index>(ordered.size() - 1);
  }
  items = std::move(ordered);
  return new_indexes;
}

}  // namespace

std::size_t PopulationBuilder::SetHash::operator()(const std::vector<Index>& set) const {
  return hash64({reinterpret_cast<const char*>(set.data()), set.size() * sizeof(Index)});
}

PopulationBuilder::PopulationBuilder(std::vector<std::string> kept_keys) : kept_keys_(std::move(kept_keys)) {
  name("");
  set_of({});
}

bool PopulationBuilder::keeps_every_value(std::string_view key) const {
  return names_a_build(key) || std::ranges::count(kept_keys_, to_lower(key)) > 0;
}

Index PopulationBuilder::cluster(const std::string& id, const std::string& mechanism, const std::string& site) {
  const auto [entry, is_new] = clusters_.try_emplace(id, static_cast<Index>(clusters_.size()));
  if (is_new) population_.clusters.push_back({.id = id, .mechanism = mechanism, .site = site});
  return entry->second;
}

Index PopulationBuilder::name(std::string_view text) {
  const auto [entry, is_new] = names_.try_emplace(std::string(text), static_cast<Index>(names_.size()));
  if (is_new) population_.names.emplace_back(text);
  return entry->second;
}

Index PopulationBuilder::feature(Feature::Kind kind, std::string_view name, std::string_view value) {
  key_.assign(1, static_cast<char>(kind)).append(std::to_string(name.size())).append(":").append(name).append(value);
  const auto [entry, is_new] = features_.try_emplace(key_, static_cast<Index>(features_.size()));
  if (is_new) population_.features.push_back({kind, std::string(name), std::string(value)});
  return entry->second;
}

Index PopulationBuilder::set_of(std::vector<Index> features) {
  std::sort(features.begin(), features.end());
  features.erase(std::unique(features.begin(), features.end()), features.end());
  return sets_.try_emplace(std::move(features), static_cast<Index>(sets_.size())).first->second;
}

Index PopulationBuilder::label_set(const Pairs& labels) {
  std::vector<Index> features;
  features.reserve(labels.size());
  for (const auto& [key, value] : labels) features.push_back(feature(Feature::Kind::label, key, value));
  return set_of(std::move(features));
}

Index PopulationBuilder::module_set(const Pairs& modules) {
  std::vector<Index> features;
  features.reserve(2 * modules.size());
  for (const auto& [module, version] : modules) {
    features.push_back(feature(Feature::Kind::module, "module", module));
    if (!version.empty())
      features.push_back(feature(Feature::Kind::module_version, "module_version", (module + "@").append(version)));
  }
  return set_of(std::move(features));
}

Index PopulationBuilder::trait_set(std::string_view encoded) {
  std::vector<Index> features;
  for (const Feature& trait : decode_traits(encoded)) features.push_back(feature(trait.kind, trait.name, trait.value));
  return set_of(std::move(features));
}

void PopulationBuilder::add(const Cell& cell, bool selected) {
  Cell& added = population_.cells.emplace_back(cell);
  if (!selected) return;
  const Cluster origin{.mechanism = population_.clusters[cell.cluster].mechanism,
                       .site = population_.clusters[cell.cluster].site};
  if (!selected_) selected_ = cluster(std::string(where_cluster_id), origin.mechanism, origin.site);
  Cluster& joined = population_.clusters[*selected_];
  if (joined.mechanism != origin.mechanism) joined.mechanism.clear();
  if (joined.site != origin.site) joined.site.clear();
  added.cluster = *selected_;
}

void PopulationBuilder::add_case(Index cluster, CaseReference reference) {
  auto& cases = population_.clusters[cluster].cases;
  if (!cases) cases.emplace();
  cases->push_back(std::move(reference));
}

void PopulationBuilder::order_names() {
  std::vector<bool> is_host(population_.names.size());
  std::vector<bool> is_name(population_.names.size());
  is_host[0] = is_name[0] = true;
  for (const Cell& cell : population_.cells) {
    is_host[cell.host] = true;
    for (const Index name : {cell.program, cell.message, cell.site_module, cell.suspect_module}) is_name[name] = true;
  }
  population_.hosts = population_.names;
  const std::vector<Index> hosts = sort_and_deduplicate(population_.hosts, [&](Index i) { return is_host[i]; });
  const std::vector<Index> names = sort_and_deduplicate(population_.names, [&](Index i) { return is_name[i]; });
  for (Cell& cell : population_.cells) {
    cell.host = hosts[cell.host];
    for (Index* name : {&cell.program, &cell.message, &cell.site_module, &cell.suspect_module}) *name = names[*name];
  }
}

void PopulationBuilder::order_features() {
  auto& sets = population_.feature_sets;
  sets.resize(sets_.size());
  while (!sets_.empty()) {
    auto node = sets_.extract(sets_.begin());
    sets[node.mapped()] = std::move(node.key());
  }
  std::vector<std::uint64_t> cases_by_set(sets.size());
  for (const Cell& cell : population_.cells) {
    for (const Index set : {cell.label_set, cell.module_set, cell.trait_set}) cases_by_set[set] += cell.cases;
  }
  std::vector<std::uint64_t> cases(population_.features.size());
  for (Index set = 0; set < sets.size(); ++set) {
    for (const Index feature : sets[set]) cases[feature] += cases_by_set[set];
  }
  const std::vector<Index> features = sort_and_deduplicate(population_.features, [&](Index i) {
    const Feature& f = population_.features[i];
    return cases[i] >= (f.kind == Feature::Kind::label && !keeps_every_value(f.name) ? min_cases_of_a_label : 1);
  });
  for (std::vector<Index>& set : sets) {
    for (Index& feature : set) feature = features[feature];
    std::erase(set, dropped);
    std::sort(set.begin(), set.end());
  }
  const std::vector<Index> new_indexes =
      sort_and_deduplicate(sets, [&](Index i) { return i == 0 || cases_by_set[i] > 0; });
  for (Cell& cell : population_.cells) {
    for (Index* set : {&cell.label_set, &cell.module_set, &cell.trait_set}) *set = new_indexes[*set];
  }
}

void PopulationBuilder::order_clusters() {
  std::vector<std::string> ids;
  ids.reserve(population_.clusters.size());
  for (const Cluster& cluster : population_.clusters) ids.push_back(cluster.id);
  const std::vector<Index> ranks = sort_and_deduplicate(ids, [](Index) { return true; });
  std::ranges::sort(population_.clusters, {}, &Cluster::id);
  for (Cell& cell : population_.cells) cell.cluster = ranks[cell.cluster];
}

Population PopulationBuilder::build() && {
  order_names();
  order_features();
  order_clusters();
  merge_cells(population_);
  mark_episodes(population_.cells);
  recount_clusters(population_);
  for (Cluster& cluster : population_.clusters) {
    if (!cluster.cases) continue;
    std::sort(cluster.cases->begin(), cluster.cases->end(),
              [](const auto& a, const auto& b) { return std::tie(a.path, a.id) < std::tie(b.path, b.id); });
  }
  return std::move(population_);
}

}  // namespace inquest
