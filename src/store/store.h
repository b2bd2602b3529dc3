#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/case.h"
#include "model/population.h"
#include "model/records.h"
#include "model/results.h"
#include "model/selection.h"

namespace inquest {

/// A case on its way into a store, with its two parts as `encode` gives them.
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
  /// Its path is not used.
  Circumstances circumstances;
  std::vector<std::string> removed_keys;

  /// Returns whether a label that was there now has another value.
  bool apply_to(Circumstances& stored) const {
    for (const std::string& key : removed_keys) stored.labels.erase(key);
    return merge_circumstances(stored, circumstances);
  }
};

struct CaseQuery {
  /// A host is selected by the label `host`.
  Selection selection;
  /// A whole id; empty for all clusters.
  std::string cluster;
  std::uint64_t offset = 0;
  std::optional<std::uint64_t> limit;
};

struct PruneCounts {
  std::uint64_t cases = 0;
  std::uint64_t host_reports = 0;
};

/// One thread at a time may use a Store; any number of threads and processes may each open their own.
/// A call that writes can be repeated after an error without doubling anything. A visitor must not use the store.
class Store {
 public:
  template <typename T>
  using Visitor = std::function<void(const T&)>;

  virtual ~Store() = default;

  /// A case that is already there only has its labels merged. A time that is not plausible counts as none.
  AddOutcome add(std::span<const Case> cases);
  AddOutcome add(std::span<const EncodedCase> cases);
  /// One that is already there changes nothing.
  void add_records(std::span<const SideRecord> records);
  /// Returns how many cases had a label given another value. An id that is not there is passed over.
  virtual std::size_t add_labels(std::span<const CaseLabels> labels) = 0;
  /// Replaces the derived part of each. Returns how many changed cluster.
  virtual std::size_t replace_derived(std::span<const EncodedCase> cases) = 0;
  /// The cases and host reports from before a time; a case with no time is never among them.
  virtual PruneCounts count_before(Time time) = 0;
  virtual PruneCounts remove_before(Time time) = 0;

  /// Cheap, and different after any change by any process. Compare it only for equality.
  virtual std::uint64_t revision() = 0;

  /// Up to `limit` ids that start with `prefix`, in order.
  virtual std::vector<std::string> case_ids(const std::string& prefix, std::size_t limit) = 0;
  /// Of the clusters that have cases, in order.
  virtual std::vector<std::string> cluster_ids() = 0;
  virtual Case load(const std::string& id) = 0;
  /// Without regard to the query's offset and limit.
  virtual std::uint64_t count_cases(const CaseQuery& query) = 0;
  /// Newest first, and those with no time last.
  virtual void visit_summaries(const CaseQuery& query, const Visitor<CaseSummary>& visit) = 0;
  std::vector<CaseSummary> list_cases(const CaseQuery& query);
  /// In order of id, without regard to the query's offset and limit.
  virtual void visit_cases(const CaseQuery& query, const Visitor<Case>& visit) = 0;

  /// In order of host and time. Only the selection's times count.
  virtual void visit_host_reports(const Selection& selection, const Visitor<HostReport>& visit) = 0;
  /// In order of host and time. Hosts do not report every label, so only one with another value leaves a span out.
  std::vector<HostSpan> host_spans(const Selection& selection);

  /// Both are in a fixed order; notes oldest first.
  std::vector<ClusterNote> notes();
  std::vector<ClusterMove> moves();
  /// The subjects of all announcements, sorted.
  std::vector<std::string> announced();
  /// Gives the note its `sequence`, and stores it.
  void add_note(ClusterNote note);
  /// By cluster, for those that have notes. The notes of a cluster that lost all its cases follow most of them.
  std::map<std::string, ClusterHistory> cluster_histories();
  /// The cluster that took over the cases of one whose id starts with `prefix`.
  std::optional<std::string> successor_of_cluster(const std::string& prefix);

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

  /// The few records that are neither cases nor host reports are kept as their lines, each under a key.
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
  /// The entries that add these moves to the stored counts.
  std::vector<Entry> entries_after(const std::vector<ClusterMove>& new_moves);

  virtual void add_host_reports(std::span<const HostReport> reports) = 0;
  virtual AddOutcome add_cases(std::span<const NewCase> cases) = 0;
  /// One span for each host, day and set of labels, in order of host and time. Only the selection's times count.
  virtual void visit_host_days(const Selection& selection, const Visitor<HostSpan>& visit) = 0;
};

enum class StoreAccess : std::uint8_t { read, write, create };

/// A write always survives the death of the process. One that is `synced` has reached the disk when it returns.
enum class Durability : std::uint8_t { usual, synced };

/// Errors, here and from the store's methods, name the store.
std::unique_ptr<Store> open_store(const std::string& location, StoreAccess access,
                                  Durability durability = Durability::usual);

/// The location as it may be shown: without a password.
std::string store_name(const std::string& location);

}  // namespace inquest
