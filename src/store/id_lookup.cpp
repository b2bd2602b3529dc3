#include "store/id_lookup.h"

#include <algorithm>

#include "base/text.h"
#include "store/cluster_moves.h"
#include "store/sighting_index.h"

namespace inquest {
namespace {

/// Follows the moves from an emptied cluster until it reaches one of `current`.
std::optional<std::string> find_successor(Store& store, const std::vector<std::string>& current,
                                          const std::string& prefix) {
  constexpr int max_moves = 32;
  const std::vector<ClusterMove> moves = store.moves();
  std::optional<std::string> next = successor(moves, prefix);
  for (int followed = 1; next && followed < max_moves; ++followed) {
    if (auto id = only_id_starting(current, *next)) return id;
    next = successor(moves, *next);
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> only_id_starting(std::vector<std::string> ids, const std::string& prefix) {
  std::erase_if(ids, [&](const std::string& id) { return !id.starts_with(prefix); });
  if (ids.empty()) return std::nullopt;
  if (ids.size() == 1) return std::move(ids.front());
  if (std::ranges::count(ids, prefix) > 0) return prefix;
  throw AmbiguousId(
      fmt::format("several ids start with '{}', such as {} and {}; give more of the id", prefix, ids[0], ids[1]));
}

std::string complete_case_id(Store& store, const std::string& prefix) {
  if (auto id = only_id_starting(store.case_ids(prefix, 2), prefix)) return std::move(*id);
  // The whole id of a case from a log leads to the dump that replaced it.
  SightingIndex index(store);
  const Sighting* replaced = index.find(prefix);
  return replaced != nullptr && store.case_ids(replaced->holder, 1) == std::vector{replaced->holder} ? replaced->holder
                                                                                                     : "";
}

std::string whole_cluster_id(Store& store, const std::string& prefix) {
  if (prefix.empty()) return {};
  const std::vector<std::string> current = store.cluster_ids();
  std::optional<std::string> id = only_id_starting(current, prefix);
  if (!id) id = find_successor(store, current, prefix);
  if (!id) fail("there is no cluster '{}'; `inquest clusters` lists them", prefix);
  return std::move(*id);
}

std::optional<std::string> find_selected_cluster(Store& store, const std::vector<std::string>& selected,
                                                 const std::string& prefix) {
  if (auto id = only_id_starting(selected, prefix)) return id;
  // A cluster that still has cases has no successor, even if none of those cases is selected.
  const std::vector<std::string> current = store.cluster_ids();
  if (std::ranges::any_of(current, [&](const std::string& id) { return id.starts_with(prefix); })) return std::nullopt;
  std::optional<std::string> id = find_successor(store, current, prefix);
  if (id && std::ranges::count(selected, *id) == 0) id.reset();
  return id;
}

}  // namespace inquest
