#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "model/case.h"
#include "model/population.h"
#include "model/records.h"
#include "model/results.h"
#include "model/search.h"
#include "model/selection.h"
#include "store/uptime.h"

namespace inquest {

/// A case to be stored, with its two parts already encoded.
struct EncodedCase {
  std::string id;
  Circumstances circumstances;
  Bytes observed;
  Bytes derived;
};

struct AddOutcome {
  std::size_t added = 0;
  std::size_t duplicates = 0;
  /// Duplicates that gave a stored label another value.
  std::size_t relabelled = 0;
};

struct CaseLabels {
  std::string id;
  /// The path is ignored.
  Circumstances circumstances;
  std::vector<std::string> removed_keys;

  /// Returns whether an existing label changed its value.
  bool apply_to(Circumstances& stored) const {
    for (const std::string& key : removed_keys) {
      // Older stores can hold keys that were not trimmed.
      stored.labels.erase(key);
      stored.labels.erase(std::string(trim(key)));
    }
    return merge_circumstances(stored, circumstances);
  }
};

/// As a label's value in a Selection, this selects the cases that lack the label. It does not apply to `host`.
constexpr std::string_view absent_label;

struct CaseQuery {
  /// A host is selected by the label `host`.
  Selection selection;
  /// A full id; empty for all clusters.
  std::string cluster;
  std::uint64_t offset = 0;
  std::optional<std::uint64_t> limit;
  /// Traits, as "NAME=VALUE", and whether a case must have each or lack it.
  std::vector<std::pair<std::string, bool>> traits;
};

struct SearchQuery {
  /// In lower case. With an "=" in it, a label is compared as KEY=VALUE; otherwise only its value is.
  std::string text;
  CaseQuery cases;
  std::uint64_t cluster_offset = 0;
  std::uint64_t cluster_limit = 0;
};

struct PruneCounts {
  std::uint64_t cases = 0;
  std::uint64_t host_reports = 0;
};

/// One thread at a time may use a Store; any number of threads and processes may each open their own.
/// A call that writes is idempotent, so it can be retried after an error. A visitor must not use the store.
class Store {
 public:
  template <typename T>
  using Visitor = std::function<void(const T&)>;

  virtual ~Store() = default;

  /// With `by_crash`, two accounts of one crash make one case, though their ids differ. An export needs `by_id`, as its
  /// store has already decided which are one.
  enum class Matching : std::uint8_t { by_id, by_crash };

  /// A case that is already stored only has its labels merged, unless it is a collector's placeholder and the new one
  /// is from a dump. An implausible time is dropped.
  AddOutcome add(std::span<const Case> cases, Matching matching = Matching::by_crash);
  AddOutcome add(std::span<const EncodedCase> cases);
  /// A record that is already stored changes nothing.
  void add_records(std::span<const SideRecord> records);
  /// Returns how many cases had a label given another value. Unknown ids are ignored.
  virtual std::size_t add_labels(std::span<const CaseLabels> labels) = 0;
  /// Replaces the derived part of each case. Returns how many changed cluster.
  std::size_t replace_derived(std::span<const EncodedCase> cases);
  /// Both apply to cases and host reports. A case with no time is never counted or removed.
  virtual PruneCounts count_before(Time time) = 0;
  virtual PruneCounts remove_before(Time time) = 0;

  /// Writes as much as a batch of cases would, and throws if that fails.
  void check_writable();

  /// A number that changes with every write by any process. It is cheap to read. Compare it only for equality.
  virtual std::uint64_t revision() = 0;

  /// Up to `limit` ids that start with `prefix`, in order.
  virtual std::vector<std::string> case_ids(const std::string& prefix, std::size_t limit) = 0;
  /// The ids of the clusters that have cases, in order.
  virtual std::vector<std::string> cluster_ids() = 0;
  virtual Case load(const std::string& id) = 0;
  /// Ignores the query's offset and limit.
  virtual std::uint64_t count_cases(const CaseQuery& query) = 0;
  /// Newest first, and those with no time last.
  virtual void visit_summaries(const CaseQuery& query, const Visitor<CaseSummary>& visit) = 0;
  std::vector<CaseSummary> list_cases(const CaseQuery& query);
  /// Looks in each case's id, cluster, mechanism, site, program, message, labels, modules and crashing stack.
  virtual SearchResult search(const SearchQuery& query) = 0;
  /// In order of id. Ignores the query's offset and limit.
  virtual void visit_cases(const CaseQuery& query, const Visitor<Case>& visit) = 0;

  /// In order of host and time. Only the selection's times apply.
  virtual void visit_host_reports(const Selection& selection, const Visitor<HostReport>& visit) = 0;
  /// Both are in order of host and time, and apply the selection's labels as `keep_selected_spans` does. In a span,
  /// each report is within a day of the one before; uptime also ends where reports are missing.
  std::vector<HostSpan> host_spans(const Selection& selection);
  std::vector<HostSpan> host_uptime(const Selection& selection);

  /// Both are in a fixed order; notes oldest first.
  std::vector<ClusterNote> notes();
  std::vector<ClusterMove> moves();
  /// In the order in which they apply.
  std::vector<ClusterRule> cluster_rules();
  /// The subjects of all announcements, sorted.
  std::vector<std::string> announced();
  /// Gives the note its `sequence`, and stores it.
  void add_note(ClusterNote note);
  /// When all of a cluster's cases have moved, its notes go to the cluster that received the most.
  ClusterHistories cluster_histories();

  /// The user's additions to the built-in runtime frames, sorted. The traits of new and rediagnosed cases skip them.
  std::vector<std::string> runtime_frames();
  /// Both take lines from `parse_runtime_frame_lines`, and return whether the store's lines changed.
  bool add_runtime_frames(const std::vector<std::string>& lines);
  bool replace_runtime_frames(const std::vector<std::string>& lines);

  virtual Population population(const PopulationQuery& query) = 0;
  /// The cases whose ids have these values of `hash64`, in any order.
  virtual std::vector<CaseReference> case_references(std::span<const std::uint64_t> id_hashes) = 0;
  /// Refuses a statement that would change anything.
  virtual QueryResult query(const std::string& sql) = 0;

  /// The form in which an engine is given a new case.
  struct NewCase {
    const std::string& id;
    const Circumstances& circumstances;
    const Derived& derived;
    ByteView observed;
  };

  /// Records other than cases and host reports are few, and are stored as lines of text, each under a key.
  struct Entry {
    std::string kind;
    std::string key;
    std::string line;
  };

 protected:
  /// Replaces any entry that has the same kind and key.
  virtual void put_entries(std::span<const Entry> entries) = 0;
  /// In order of key.
  virtual std::vector<std::string> entry_lines(std::string_view kind) = 0;
  /// Up to `max_entries_of_kind` of each kind, in any order.
  virtual std::vector<Entry> entries_of(std::span<const std::string> kinds) = 0;
  static constexpr std::size_t max_entries_of_kind = 2000;
  /// The entries that add these moves to the stored counts.
  std::vector<Entry> entries_after(const std::vector<ClusterMove>& new_moves);

  virtual void add_host_reports(std::span<const HostReport> reports) = 0;
  /// A case's observed part is replaced too, if one is given.
  virtual std::size_t replace_filed(std::span<const EncodedCase> cases) = 0;
  virtual AddOutcome add_cases(std::span<const NewCase> cases) = 0;
  /// Those of these cases whose observed part is no larger than `max_size`.
  virtual std::vector<std::string> ids_with_little_observed(std::span<const std::string> ids, std::size_t max_size) = 0;
  virtual void remove_cases(std::span<const std::string> ids) = 0;
  /// In order of host and time. Only the selection's times apply.
  virtual void visit_host_days(const Selection& selection, const Visitor<HostDay>& visit) = 0;

 private:
  friend class AccountFiler;
  friend class SightingIndex;
  friend class SiteIndex;

  /// What `ClusterFiler` has learnt of this store's clusters.
  std::shared_ptr<struct KnownClusters> known_clusters_;

  /// `add_cases`, after which the placeholders among the duplicates are replaced, and count as added.
  AddOutcome add_or_complete(std::span<const NewCase> cases);
  bool change_runtime_frames(const std::vector<std::string>& lines, bool remove_others);
};

/// Hosts do not report every label, so a span is dropped only if it has a selected label with another value.
void keep_selected_spans(std::vector<HostSpan>& spans, const Selection& selection);

enum class StoreAccess : std::uint8_t { read, write, create };

/// A write always survives the death of the process. A `synced` write is also on disk when the call returns.
enum class Durability : std::uint8_t { usual, synced };

/// Errors, here and from the store's methods, name the store.
std::unique_ptr<Store> open_store(const std::string& location, StoreAccess access,
                                  Durability durability = Durability::usual);

/// The location without its password, for messages.
std::string store_name(const std::string& location);

}  // namespace inquest
