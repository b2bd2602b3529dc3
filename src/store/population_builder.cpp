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
  const auto [index, is_new] = names_.find_or_add(hash64(text), [&](Index i) { return population_.names[i] == text; });
  if (is_new) population_.names.emplace_back(text);
  return index;
}

Index PopulationBuilder::feature(Feature::Kind kind, std::string_view name, std::string_view value) {
  const auto [index, is_new] = features_.find_or_add(hash64(name) * 31 + hash64(value), [&](Index i) {
    const Feature& known = population_.features[i];
    return known.kind == kind && known.value == value && known.name == name;
  });
  if (is_new) population_.features.push_back({kind, std::string(name), std::string(value)});
  return index;
}

Index PopulationBuilder::set_of(std::vector<Index> features) {
  std::sort(features.begin(), features.end());
  features.erase(std::unique(features.begin(), features.end()), features.end());
  auto& sets = population_.feature_sets;
  const std::uint64_t hash = hash64({reinterpret_cast<const char*>(features.data()), features.size() * sizeof(Index)});
  const auto [index, is_new] = sets_.find_or_add(hash, [&](Index i) { return sets[i] == features; });
  if (is_new) sets.push_back(std::move(features));
  return index;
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
    if (version.empty()) {
      features.push_back(feature(Feature::Kind::module, "module", module));
      continue;
    }
    const Index of_version =
        feature(Feature::Kind::module_version, "module_version", key_.assign(module).append("@").append(version));
    if (of_version >= module_of_version_.size()) module_of_version_.resize(std::size_t{of_version} + 1, dropped);
    Index& of_module = module_of_version_[of_version];
    // "a@b" at version "c" and "a" at version "b@c" are one feature, of two modules.
    if (of_module == dropped || contains(module, "@") || contains(version, "@"))
      of_module = feature(Feature::Kind::module, "module", module);
    features.insert(features.end(), {of_module, of_version});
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
  names_ = features_ = sets_ = {};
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
