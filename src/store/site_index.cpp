#include "store/site_index.h"

#include <algorithm>
#include <tuple>

#include <array>
#include "base/hash.h"
#include "codec/case_codec.h"
#include "signature/death_messages.h"
#include "signature/function_name.h"
#include "signature/runtime_frames.h"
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

/// The end of a message that is the program's own, and not one that a library gives for all its callers; else empty.
std::string key_of_message(const Derived& derived) {
  using namespace mechanisms;
  constexpr std::size_t words_in_key = 4;
  constexpr auto of_libraries =
      std::to_array<std::string_view>({"/c++/", "std::system_error", "std::out_of_range", "std::length_error",
                                       "std::bad_", "terminate called", "pure virtual", "Fatal Python error"});
  const std::string message = without_numbers(derived.message);
  const std::vector<std::string_view> words = split_words(message);
  const bool is_checked = derived.mechanism == assertion || derived.mechanism == uncaught_exception ||
                          derived.mechanism == mechanisms::abort;
  if (!is_checked || words.size() < words_in_key ||
      std::ranges::any_of(of_libraries, [&](std::string_view text) { return contains(message, text); }))
    return {};
  return "message " + join({words.end() - words_in_key, words.end()}, " ");
}

/// Python prints only its own frames, so all that it shows of a fault in an extension is the line that called it.
std::string key_of_script_line(const Frame& frame) {
  return fmt::format("script {} {}:{}", frame.function, base_name(frame.file), frame.line);
}

/// In the order in which they are tried.
std::vector<std::string> keys_of_text(const Derived& text) {
  const std::vector<Frame>& frames = text.crashing_frames();
  const auto site = std::ranges::find(frames, text.site, bare_label);
  std::vector<std::string> keys = {file_of_site(text).empty() ? text.site : "file " + std::string(file_of_site(text))};
  if (site != frames.end() && site->is_interpreted() && text.message.empty()) keys.push_back(key_of_script_line(*site));
  if (text.site.empty() || !file_of_site(text).empty()) keys.push_back(key_of_message(text));
  std::erase(keys, "");
  return keys;
}

const Frame* site_frame(const Derived& dump) {
  const auto frame = std::ranges::find(dump.crashing_frames(), dump.site, bare_label);
  return frame != dump.crashing_frames().end() ? &*frame : nullptr;
}

/// A log may have the site's name, its offset, its source line, or only a message.
std::vector<std::string> keys_of_dump(const Derived& dump) {
  std::vector<std::string> keys = {dump.site, key_of_message(dump)};
  const auto script = std::ranges::find_if(dump.crashing_frames(), [](const Frame& frame) {
    return frame.is_interpreted() && !RuntimeFrames::built_in().matches(frame);
  });
  if (script != dump.crashing_frames().end()) keys.push_back(key_of_script_line(*script));
  if (const Frame* frame = site_frame(dump)) {
    keys.push_back(frame_label({.module = frame->module, .module_offset = frame->module_offset}));
    if (!frame->file.empty()) keys.push_back("file " + std::string(base_name(frame->file)));
  }
  std::erase(keys, "");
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

/// The larger fits better.
using Fit = std::tuple<bool, bool, std::size_t>;

/// How well a cluster of dumps with the same key fits. Nothing if it does not.
std::optional<Fit> fit_of(const Derived& text, const Derived& dump, std::string_view key) {
  const std::string& program = text.identity.program;
  const bool has_other_program = !program.empty() && !dump.identity.program.empty() &&
                                 program != dump.identity.program && text.program != dump.program &&
                                 text.program != dump.site_module;
  if (key.starts_with("script ")) return may_be_narrowed(text, dump) ? std::optional(Fit()) : std::nullopt;
  if (has_other_program) return std::nullopt;
  if (key.starts_with("message ")) return Fit();
  const std::string& check = dump.identity.check;
  const bool has_check = !check.empty() && contains(text.message, check);
  const bool has_other_check = !check.empty() && !has_check && !text.message.empty();
  const bool has_mechanism = text.mechanism == dump.mechanism;
  if (has_other_check || (!has_mechanism && !may_be_narrowed(text, dump))) return std::nullopt;
  const Frame* frame = site_frame(dump);
  const bool has_line = frame != nullptr && text.site.ends_with(":" + std::to_string(frame->line));
  if (key.starts_with("file ") && !has_line && !has_check) return std::nullopt;
  // A log that gives no address says nothing for `wild-pointer` over the narrower mechanisms.
  return Fit(has_mechanism && text.confidence != Confidence::low, has_line, has_check ? check.size() : 0);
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
  for (const std::string& key : keys_of_text(text)) {
    const Derived* best = nullptr;
    std::optional<Fit> best_fit;
    for (const Derived& dump : dumps_at(key)) {
      const auto fit = fit_of(text, dump, key);
      if (fit >= best_fit) best = fit > best_fit ? &dump : nullptr;
      best_fit = std::max(best_fit, fit);
    }
    if (best_fit) return best;
  }
  return nullptr;
}

void SiteIndex::note(const std::string& id, const Derived& derived) {
  if (derived.is_imported() || (derived.site.empty() && !derived.is_from_text)) return;
  const std::string cluster = diagnosed_cluster(derived).id;
  for (const std::string& key : derived.is_from_text ? keys_of_text(derived) : keys_of_dump(derived))
    noted_[{kind_for(derived.is_from_text ? entry_kinds::text_site : entry_kinds::dump_site, key), cluster}] = id;
}

void SiteIndex::refile(const std::set<std::string>& clusters) {
  constexpr std::size_t cases_per_batch = 500;
  dumps_.clear();
  for (const std::string& cluster : clusters) {
    std::vector<EncodedCase> batch;
    for (const CaseSummary& one : store_.list_cases({.cluster = cluster})) {
      const Derived derived = store_.load(one.id).derived;
      if (!derived.is_from_text) continue;
      const Derived* dump = dump_of_same_bug(derived);
      if (diagnosed_cluster(dump != nullptr ? *dump : derived).id != cluster)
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
  for (Store::Entry& entry : store_.entries_of(waiting_kinds)) {
    clusters.insert(std::move(entry.key));
    // Cases that fitted one cluster of dumps may now fit two, and then belong to neither.
    const std::string kind = std::string(entry_kinds::dump_site) + entry.kind.substr(entry_kinds::text_site.size());
    for (auto rival = known.lower_bound({kind, ""}); rival != known.end() && rival->first == kind; ++rival)
      clusters.insert(rival->second);
  }
  refile(clusters);
}

}  // namespace inquest
