#include "store/site_index.h"

#include <algorithm>
#include <tuple>

#include "base/hash.h"
#include "codec/case_codec.h"
#include "signature/function_name.h"
#include "store/entries.h"

namespace inquest {
namespace {

std::string kind_for(std::string_view prefix, std::string_view key) {
  return std::string(prefix) + hash_in_hex(key, 16);
}

/// The file of a site that is only a source line; else empty.
std::string_view file_of_site(const Derived& text) {
  const std::size_t colon = text.site.rfind(':');
  const bool is_line = text.account && text.account->has_site_from_message && colon != std::string::npos &&
                       parse_integer(text.site.substr(colon + 1));
  return is_line ? std::string_view(text.site).substr(0, colon) : "";
}

std::string key_of_text(const Derived& text) {
  return file_of_site(text).empty() ? text.site : "file " + std::string(file_of_site(text));
}

const Frame* site_frame(const Derived& dump) {
  const auto frame = std::ranges::find(dump.crashing_frames(), dump.site, bare_label);
  return frame != dump.crashing_frames().end() ? &*frame : nullptr;
}

/// A log may have the site's name, its offset, or its source line.
std::vector<std::string> keys_of_dump(const Derived& dump) {
  std::vector<std::string> keys = {dump.site};
  if (const Frame* frame = site_frame(dump)) {
    keys.push_back(frame_label({.module = frame->module, .module_offset = frame->module_offset}));
    if (!frame->file.empty()) keys.push_back("file " + std::string(base_name(frame->file)));
  }
  return keys;
}

/// A dump can show that what a log calls a bad pointer was a use after free, or that an abort was a failed check.
bool may_be_narrowed(const Derived& text, const Derived& dump) {
  using namespace mechanisms;
  if (!text.signal.empty() && text.signal != dump.signal) return false;
  if (text.mechanism == unknown || text.mechanism == mechanisms::abort) return true;
  if (text.mechanism == wild_pointer && !text.fault_address) return true;
  const bool is_bad_pointer = text.mechanism == wild_pointer || text.mechanism == null_dereference ||
                              text.mechanism == null_call || text.mechanism == wild_call;
  return is_bad_pointer &&
         (dump.mechanism == use_after_free || dump.mechanism == heap_corruption || dump.mechanism == code_unloaded);
}

/// How well a cluster of dumps with the same key fits. Nothing if it does not.
std::optional<std::tuple<bool, bool, std::size_t>> fit_of(const Derived& text, const Derived& dump) {
  const std::string& program = text.identity.program;
  const bool has_other_program = !program.empty() && !dump.identity.program.empty() &&
                                 program != dump.identity.program && text.program != dump.program &&
                                 text.program != dump.site_module;
  const std::string& check = dump.identity.check;
  const bool has_check = !check.empty() && contains(text.message, check);
  const bool has_other_check = !check.empty() && !has_check && !text.message.empty();
  const bool has_mechanism = text.mechanism == dump.mechanism;
  if (has_other_program || has_other_check || (!has_mechanism && !may_be_narrowed(text, dump))) return std::nullopt;
  const Frame* frame = site_frame(dump);
  const bool has_line = frame != nullptr && text.site.ends_with(":" + std::to_string(frame->line));
  if (!file_of_site(text).empty() && !has_line && !has_check) return std::nullopt;
  // A log that gives no address says nothing for `wild-pointer` over the narrower mechanisms.
  return std::tuple(has_mechanism && text.confidence != Confidence::low, has_line, has_check ? check.size() : 0);
}

}  // namespace

/// The case that was noted may since have been pruned, or diagnosed again.
std::optional<Derived> SiteIndex::example_of(const std::string& cluster, const std::string& id) {
  constexpr std::size_t max_tried = 20;
  const auto fitting = [&](const std::string& tried) -> std::optional<Derived> {
    Derived derived = store_.load(tried).derived;
    derived.threads.resize(std::min<std::size_t>(1, derived.threads.size()));
    return !derived.is_from_text && diagnosed_cluster(derived).id == cluster ? std::optional(std::move(derived))
                                                                             : std::nullopt;
  };
  if (auto noted = store_.case_ids(id, 1) == std::vector{id} ? fitting(id) : std::nullopt) return noted;
  for (const CaseSummary& other : store_.list_cases({.cluster = cluster, .limit = max_tried})) {
    if (auto found = fitting(other.id)) return found;
  }
  return std::nullopt;
}

const std::vector<Derived>& SiteIndex::dumps_at(const std::string& key) {
  const auto [entry, is_new] = dumps_.try_emplace(key);
  const std::string kind = kind_for(entry_kinds::dump_site, key);
  for (const Store::Entry& noted : is_new ? store_.entries_of({&kind, 1}) : std::vector<Store::Entry>()) {
    if (auto example = example_of(noted.key, noted.line)) entry->second.push_back(std::move(*example));
  }
  return entry->second;
}

const Derived* SiteIndex::dump_of_same_bug(const Derived& text) {
  if (text.site.empty()) return nullptr;
  const Derived* best = nullptr;
  decltype(fit_of(text, text)) best_fit;
  for (const Derived& dump : dumps_at(key_of_text(text))) {
    const auto fit = fit_of(text, dump);
    if (fit >= best_fit) best = fit > best_fit ? &dump : nullptr;
    best_fit = std::max(best_fit, fit);
  }
  return best;
}

void SiteIndex::note(const std::string& id, const Derived& derived) {
  if (derived.site.empty() || derived.is_imported()) return;
  const std::string cluster = diagnosed_cluster(derived).id;
  if (derived.is_from_text) {
    noted_[{kind_for(entry_kinds::text_site, key_of_text(derived)), cluster}] = id;
    return;
  }
  for (const std::string& key : keys_of_dump(derived)) noted_[{kind_for(entry_kinds::dump_site, key), cluster}] = id;
}

void SiteIndex::refile(const std::set<std::string>& clusters) {
  constexpr std::size_t cases_per_batch = 500;
  dumps_.clear();
  for (const std::string& cluster : clusters) {
    std::vector<EncodedCase> batch;
    for (const CaseSummary& one : store_.list_cases({.cluster = cluster})) {
      const Derived derived = store_.load(one.id).derived;
      const Derived* dump = derived.is_from_text ? dump_of_same_bug(derived) : nullptr;
      if (dump != nullptr && diagnosed_cluster(*dump).id != cluster)
        batch.push_back({.id = one.id, .derived = encode(derived)});
      if (batch.size() == cases_per_batch) store_.replace_derived(std::exchange(batch, {}));
    }
    if (!batch.empty()) store_.replace_derived(batch);
  }
}

void SiteIndex::write() {
  if (noted_.empty()) return;
  std::set<std::string> kinds;
  for (const auto& [name, line] : noted_) kinds.insert(name.first);
  std::set<std::pair<std::string, std::string>> known;
  for (Store::Entry& entry : store_.entries_of(std::vector(kinds.begin(), kinds.end())))
    known.emplace(std::move(entry.kind), std::move(entry.key));

  std::vector<Store::Entry> entries;
  std::vector<std::string> waiting_kinds;
  for (auto& [name, line] : std::exchange(noted_, {})) {
    const bool is_of_dump = name.first.starts_with(entry_kinds::dump_site);
    if (is_of_dump || !known.contains(name)) entries.push_back({name.first, name.second, std::move(line)});
    if (is_of_dump && !known.contains(name))
      waiting_kinds.push_back(std::string(entry_kinds::text_site) + name.first.substr(entry_kinds::dump_site.size()));
  }
  if (!entries.empty()) store_.put_entries(entries);
  std::set<std::string> clusters;
  for (Store::Entry& entry : store_.entries_of(waiting_kinds)) clusters.insert(std::move(entry.key));
  refile(clusters);
}

}  // namespace inquest
