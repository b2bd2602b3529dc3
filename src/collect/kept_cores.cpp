#include "collect/kept_cores.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <map>

namespace inquest {
namespace {

/// Even a core that will not be kept is worth a copy, in which the diagnosis can look a second time.
constexpr std::uint64_t min_draft_size = 256 << 20;
constexpr std::uint64_t block_size = 4096;

std::string cluster_of(const Directory::Entry& entry) {
  return entry.name.substr(0, entry.name.find('.'));
}

}  // namespace

CoreDraft::CoreDraft(const Directory& spool, const CollectSettings& settings, int slot)
    : folder_(spool.subfolder("cores")),
      name_(fmt::format(".draft{}", slot)),
      per_cluster_(settings.cores_per_cluster),
      quota_(static_cast<std::uint64_t>(settings.core_quota_mib) << 20) {
  folder_.remove(name_);
  file_ = folder_.open_or_create(name_);
  max_size_ = std::min(std::max(quota_, min_draft_size), folder_.room() / settings.analysers);
}

CoreDraft::~CoreDraft() {
  const ActingAs owner(folder_.owner());
  unlinkat(folder_.descriptor(), name_.c_str(), 0);
}

std::string CoreDraft::keep(const SerializedCase& crash) const {
  const File turn = folder_.lock(".lock");
  const std::string name = fmt::format("{}.{}.core.zst", crash.cluster, crash.id);
  std::vector<Directory::Entry> kept = folder_.list();
  std::map<std::string, std::size_t> counts;
  const std::uint64_t size = (file_.size() / block_size + 1) * block_size;
  std::uint64_t used = size;
  for (const Directory::Entry& entry : kept) {
    if (entry.name == name) return folder_.path_of(name);
    ++counts[cluster_of(entry)];
    used += entry.size;
  }
  const std::size_t own = counts[crash.cluster];
  if (own >= per_cluster_ || size > quota_) return {};

  std::vector<std::string> doomed;
  while (used > quota_) {
    // Of equals this gives the first, which is the oldest.
    const auto victim = std::max_element(kept.begin(), kept.end(), [&](const auto& a, const auto& b) {
      return counts[cluster_of(a)] < counts[cluster_of(b)];
    });
    if (own > 0 && counts[cluster_of(*victim)] <= own + 1) return {};
    --counts[cluster_of(*victim)];
    used -= victim->size;
    doomed.push_back(victim->name);
    kept.erase(victim);
  }
  for (const std::string& old : doomed) folder_.remove(old);
  if (fsync(file_.descriptor()) != 0) fail("{}: {}", folder_.path_of(name), system_error_text());
  folder_.move(name_, folder_, name);
  return folder_.path_of(name);
}

}  // namespace inquest
