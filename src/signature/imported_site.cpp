#include "signature/imported_site.h"

#include <map>

#include "base/text.h"
#include "signature/function_name.h"

namespace inquest {

const std::string& ImportedSites::own_name(const Frame& frame) {
  constexpr std::size_t max_cached_names = 20'000;
  constexpr std::size_t max_cached_name_size = 1000;
  static const std::string none;
  if (frame.function.empty() && frame.module.empty()) return none;
  std::string key = frame.module + "\n" + frame_label(frame);
  if (own_names_.size() > max_cached_names || key.size() > max_cached_name_size) own_names_.clear();
  const auto [entry, is_new] = own_names_.try_emplace(std::move(key));
  if (is_new && !runtime_.matches(frame) && frame.function != "_start") entry->second = bare_label(frame);
  return entry->second;
}

void ImportedSites::assign(Derived& derived) {
  const std::vector<Frame>& frames = derived.crashing_frames();
  const Frame* own = nullptr;
  for (auto frame = frames.begin(); own == nullptr && frame != frames.end(); ++frame) {
    if (!own_name(*frame).empty()) own = &*frame;
  }
  if (own == nullptr) own = runtime_.innermost_own(frames);
  if (own == nullptr) return;
  derived.site = own_name(*own);
  if (derived.site.empty()) derived.site = bare_label(*own);
  if (derived.site_module.empty()) derived.site_module = own->module;
  if (derived.mechanism != mechanisms::stack_overflow) return;

  // Any function of a recursion can be the one that overflows, so the site is the whole cycle. Other systems truncate
  // stacks, so a few repeats must be enough.
  constexpr int min_repeats = 3;
  std::map<std::string, int> repeats;
  for (const Frame& frame : frames) ++repeats[own_name(frame)];
  std::vector<std::string> cycle;
  for (const auto& [name, count] : repeats) {
    if (!name.empty() && count >= min_repeats) cycle.push_back(name);
  }
  if (!cycle.empty()) derived.site = join(cycle, ", ");
}

}  // namespace inquest
