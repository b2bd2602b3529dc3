#include "app/cases/case_choice.h"

#include "base/text.h"

namespace inquest {

std::optional<std::string> only_id_starting(std::vector<std::string> ids, const std::string& prefix) {
  std::erase_if(ids, [&](const std::string& id) { return !id.starts_with(prefix); });
  if (ids.size() > 1) fail("'{}' starts the ids of {}; give more of it", prefix, list_in_words(ids, 3));
  return ids.empty() ? std::nullopt : std::optional(ids.front());
}

std::string whole_cluster_id(Store& store, const std::string& prefix) {
  if (prefix.empty()) return {};
  constexpr int max_moves = 32;
  const std::vector<std::string> all = store.cluster_ids();
  std::optional<std::string> wanted = prefix;
  for (int moves = 0; wanted && moves < max_moves; ++moves) {
    if (auto id = only_id_starting(all, *wanted)) return std::move(*id);
    wanted = store.successor_of_cluster(*wanted);
  }
  fail("there is no cluster '{}'; `inquest clusters` lists them", prefix);
}

Circumstances labels_from_flags(const std::vector<std::string>& flags, const std::string& flag_name) {
  Circumstances labels;
  for (const std::string& flag : flags) {
    const std::size_t equals = flag.find('=');
    if (equals == 0 || equals == std::string::npos) fail("{} '{}': write it as KEY=VALUE", flag_name, flag);
    with_context(flag_name, [&] { add_label(labels, flag.substr(0, equals), flag.substr(equals + 1)); });
  }
  return labels;
}

}  // namespace inquest
