#include "store/cluster_filer.h"

#include <algorithm>

#include "base/text.h"
#include "base/unicode.h"
#include "signature/death_messages.h"
#include "signature/function_name.h"
#include "signature/runtime_frames.h"

namespace inquest {
namespace {

/// The first analyser that gave a case a BugIdentity.
constexpr int analyser_with_identity = 2;

/// The function that called the site.
std::string caller_of_site(const Derived& derived) {
  const std::vector<Frame>& frames = derived.crashing_frames();
  const auto is_site = [&](const Frame& frame) { return bare_label(frame) == derived.site; };
  auto frame = std::find_if_not(std::ranges::find_if(frames, is_site), frames.end(), is_site);
  if (derived.site.empty()) frame = frames.begin();
  frame = std::find_if(frame, frames.end(), [](const Frame& f) { return !RuntimeFrames::built_in().matches(f); });
  return frame != frames.end() ? bare_label(*frame) : "";
}

bool mentions(const Derived& derived, const std::string& text) {
  return contains(derived.message, text) || std::ranges::any_of(derived.crashing_frames(), [&](const Frame& frame) {
           return contains(frame_label(frame), text);
         });
}

ClusterName apply_rule(const ClusterRule& rule, const ClusterName& current, const Derived& derived) {
  const auto part = [&](std::string_view relation, const std::string& value) -> ClusterName {
    if (value.empty()) return current;
    const std::string description = to_valid_utf8(fmt::format("{} {}", relation, value));
    return {cluster_id(current.id, description), current.mechanism,
            std::string(trim(fmt::format("{} ({:.100})", current.site, description)))};
  };
  switch (rule.kind) {
    case ClusterRule::Kind::merge:
      return rule.into;
    case ClusterRule::Kind::unmerge:
      return diagnosed_cluster(derived);
    case ClusterRule::Kind::by_caller:
      return part("from", caller_of_site(derived));
    case ClusterRule::Kind::by_program:
      return part("in", derived.program);
    case ClusterRule::Kind::by_message:
      return part("saying", without_numbers(derived.message));
    case ClusterRule::Kind::by_text:
      return part("with", mentions(derived, rule.text) ? rule.text : "");
  }
  return current;
}

/// What analyser 1 called the crashes that now have this mechanism.
std::vector<std::string_view> former_mechanisms(std::string_view mechanism) {
  using namespace mechanisms;
  if (mechanism == assertion || mechanism == panic || mechanism == buffer_overflow || mechanism == heap_corruption ||
      mechanism == uncaught_exception)
    return {mechanism, mechanisms::abort};
  if (mechanism == out_of_memory) return {mechanism, uncaught_exception, mechanisms::abort};
  if (mechanism == code_unloaded) return {mechanism, wild_call};
  return {mechanism};
}

}  // namespace

ClusterFiler::ClusterFiler(Store& store, std::shared_ptr<KnownClusters>& known, Cases cases)
    : store_(store), known_(known), cases_(cases), sites_(store), rules_(store.cluster_rules()) {
  for (std::size_t i = 0; i < rules_.size(); ++i) rules_of_[rules_[i].cluster].push_back(i);
}

bool ClusterFiler::holds_same_bug(const std::string& cluster, const Derived& derived) {
  constexpr std::size_t max_listed = 2000, max_loaded = 20;
  const BugIdentity& bug = derived.identity;
  std::size_t loaded = 0;
  for (const CaseSummary& old : store_.list_cases({.cluster = cluster, .limit = max_listed})) {
    // Analyser 1 named a program by its file.
    const bool same_program = bug.program.empty() || old.program.empty() || old.program == derived.program ||
                              old.program == derived.site_module;
    if (!same_program || (!old.message.empty() && !contains(old.message, bug.check))) continue;
    const Derived stored = store_.load(old.id).derived;
    if (stored.analyser_version < analyser_with_identity && stored.identity == BugIdentity()) return true;
    if (++loaded == max_loaded) break;
  }
  return false;
}

std::optional<ClusterName> ClusterFiler::find_older_cluster(const Derived& derived) {
  // Analyser 1 had no name for a cold part of a stripped function, or for stripped Go code.
  std::vector<std::string> sites = {derived.site};
  const auto frame = std::ranges::find(derived.crashing_frames(), derived.site, bare_label);
  if (frame != derived.crashing_frames().end())
    sites.push_back(frame_label({.module = frame->module, .module_offset = frame->module_offset}));
  for (const std::string& site : sites) {
    for (const std::string_view mechanism : former_mechanisms(derived.mechanism)) {
      std::string id = cluster_id(mechanism, site);
      // The user may since have merged or split the older cluster, so its cases can be in another.
      std::string holder = id;
      for (const ClusterRule& rule : rules_) {
        if (rule.cluster == holder) holder = apply_rule(rule, {holder}, derived).id;
      }
      if (known_->with_cases.contains(holder) && holds_same_bug(holder, derived))
        return ClusterName{std::move(id), std::string(mechanism), site};
    }
  }
  return std::nullopt;
}

/// Cases from analyser 1 and from other systems have no identity, so their clusters have other ids. The first bug that
/// matches such a cluster keeps its id for good. Any other joins it only until the old cases are diagnosed again.
std::optional<ClusterName> ClusterFiler::adopting_cluster(const Derived& derived, const ClusterName& diagnosed) {
  const auto rules = rules_of_.find(diagnosed.id);
  if (rules != rules_of_.end() && rules_[rules->second.front()].sequence == 0) return std::nullopt;
  if (!known_) {
    const std::vector<std::string> ids = store_.cluster_ids();
    known_ = std::make_shared<KnownClusters>(KnownClusters{{ids.begin(), ids.end()}});
  }
  if (known_->with_cases.contains(diagnosed.id)) return std::nullopt;
  const auto [entry, is_new] = known_->older.try_emplace(diagnosed.id);
  if (is_new) entry->second = find_older_cluster(derived);
  const std::optional<ClusterName>& older = entry->second;
  if (!older) return std::nullopt;
  const bool is_taken = std::ranges::any_of(rules_, [&](const ClusterRule& rule) {
    return rule.sequence == 0 && rule.into.id == older->id && rule.cluster != diagnosed.id;
  });
  if (is_taken) return cases_ == Cases::added ? older : std::nullopt;
  if (is_new) {
    const SideRecord rule = rules_.emplace_back(ClusterRule{.cluster = diagnosed.id, .into = *older});
    store_.add_records({&rule, 1});
  }
  return older;
}

std::optional<ClusterName> ClusterFiler::cluster_for(const Derived& derived) {
  const bool has_identity = derived.analyser_version >= analyser_with_identity || derived.identity != BugIdentity();
  if (!has_identity && rules_.empty() && !known_) return std::nullopt;
  const ClusterName diagnosed = diagnosed_cluster(derived);
  if (!has_identity && known_) known_->with_cases.insert(diagnosed.id);
  const Derived* dump =
      derived.is_from_text && !rules_of_.contains(diagnosed.id) ? sites_.dump_of_same_bug(derived) : nullptr;
  ClusterName cluster = dump != nullptr ? diagnosed_cluster(*dump) : diagnosed;
  if (has_identity) cluster = adopting_cluster(dump != nullptr ? *dump : derived, cluster).value_or(cluster);
  for (std::size_t next = 0;;) {
    const auto rules = rules_of_.find(cluster.id);
    if (rules == rules_of_.end()) break;
    const auto index = std::ranges::lower_bound(rules->second, next);
    if (index == rules->second.end()) break;
    cluster = apply_rule(rules_[*index], cluster, derived);
    next = *index + 1;
  }
  return cluster.id != diagnosed.id ? std::optional(std::move(cluster)) : std::nullopt;
}

}  // namespace inquest
