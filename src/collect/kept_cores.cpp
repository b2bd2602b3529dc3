#include "collect/kept_cores.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <map>

namespace inquest {
namespace {

/// A core is copied even if it will not be kept, because the diagnosis may need to seek backwards in it.
constexpr std::uint64_t min_draft_size = 256 << 20;
constexpr std::uint64_t block_size = 4096;

std::string cluster_of(const Directory::Entry& entry) {
  return entry.name.substr(0, entry.name.find('.'));
}

}  // namespace

CoreDraft::CoreDraft(const Directory& spool, const CollectSettings& settings, int slot)
    : directory_(spool.subdirectory("cores")),
      name_(fmt::format(".draft{}", slot)),
      per_cluster_(settings.cores_per_cluster),
      quota_(static_cast<std::uint64_t>(settings.core_quota_mib) << 20) {
  directory_.remove(name_);
  file_ = directory_.open_or_create(name_);
  max_size_ = std::min(std::max(quota_, min_draft_size), directory_.usable_space() / settings.analysers);
}

CoreDraft::~CoreDraft() {
  const ActingAs owner(directory_.owner());
  unlinkat(directory_.descriptor(), name_.c_str(), 0);
}

std::string CoreDraft::keep(const SerializedCase& crash) const {
  const File lock = directory_.lock(".lock");
  const std::string name = fmt::format("{}.{}.core.zst", crash.cluster, crash.id);
  std::vector<Directory::Entry> kept = directory_.list();
  std::map<std::string, std::size_t> counts;
  const std::uint64_t size = (file_.size() / block_size + 1) * block_size;
  std::uint64_t used = size;
  for (const Directory::Entry& entry : kept) {
    if (entry.name == name) return directory_.path_of(name);
    ++counts[cluster_of(entry)];
    used += entry.size;
  }
  const std::size_t own = counts[crash.cluster];
  if (own >= per_cluster_ || size > quota_) return {};

  std::vector<std::string> evicted;
  while (used > quota_) {
    // On a tie this returns the first entry, which is the oldest.
    const auto victim = std::max_element(kept.begin(), kept.end(), [&](const auto& a, const auto& b) {
      return counts[cluster_of(a)] < counts[cluster_of(b)];
    });
    if (own > 0 && counts[cluster_of(*victim)] <= own + 1) return {};
    --counts[cluster_of(*victim)];
    used -= victim->size;
    evicted.push_back(victim->name);
    kept.erase(victim);
  }
  for (const std::string& old : evicted) directory_.remove(old);
  if (fsync(file_.descriptor()) != 0) fail("{}: {}", directory_.path_of(name), system_error_text());
  directory_.move(name_, directory_, name);
  return directory_.path_of(name);
}

}  // namespace inquest
