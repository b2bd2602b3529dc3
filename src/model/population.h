#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/time.h"
#include "model/selection.h"

namespace inquest {

/// Cases with the same cluster, host and stack, each within this many seconds of the one before, are one episode.
constexpr Time episode_gap = Time{30} * 60;
/// An unknown time. A sentinel is smaller than an optional, and there can be millions of cells.
constexpr Time no_time = std::numeric_limits<Time>::min();
/// The id of the cluster that a user's own condition makes.
constexpr std::string_view where_cluster_id = "where";

struct CaseReference {
  std::string id;
  std::string path;
  std::optional<Time> time;
};

/// An episode of many cases: a process that kept restarting and crashing.
struct CrashLoop {
  std::string host;
  std::uint64_t cases = 0;
  Time from = 0;
  Time until = 0;
};

struct Cluster {
  std::string id;
  /// Empty only where a user's condition selects cases of several mechanisms.
  std::string mechanism;
  std::string site;
  std::uint64_t count = 0;
  std::uint64_t episodes = 0;
  /// Distinct hosts among the cases that name one.
  std::uint64_t hosts = 0;
  std::uint64_t cases_without_host = 0;
  /// The cases that only a log tells of, and those of them whose stack was damaged before it was printed.
  std::uint64_t cases_from_logs = 0;
  std::uint64_t damaged_stacks = 0;
  std::optional<Time> first_seen;
  std::optional<Time> last_seen;
  std::vector<std::string> programs;
  /// The most common value of each of these three among the cluster's cases.
  std::string message;
  std::string site_module;
  std::string suspect_module;
  /// The `origin_label` of most of its episodes; empty if none has a majority.
  std::string origin;
  /// The ids of the largest other clusters with that origin, which are probably the same bug.
  std::vector<std::string> same_origin_as;
  /// A typical case: one with the commonest traits. The store turns the hash of its id into the reference.
  std::uint64_t example_hash = 0;
  CaseReference example;
  /// Longest first.
  std::vector<CrashLoop> loops;
  std::size_t loops_left_out = 0;
  /// Only when asked for.
  std::optional<std::vector<CaseReference>> cases;
};

/// Something that a case was exposed to (a module, a module's version, a label), or a trait of the crash itself.
struct Feature {
  /// Tied features are reported in this order.
  enum class Kind : std::uint8_t { module, module_version, label, trait };

  Kind kind = Kind::label;
  std::string name;
  std::string value;

  bool is_code() const { return kind == Kind::module || kind == Kind::module_version; }
  auto operator<=>(const Feature&) const = default;
};

using Index = std::uint32_t;

/// A group of cases that agree in all the identifying fields below and fall in one slot of `episode_gap` seconds.
struct Cell {
  Index cluster = 0;
  Index host = 0;
  std::uint64_t stack = 0;
  /// The times of the first and the last case.
  Time first = no_time;
  Time last = no_time;
  /// Indexes into `feature_sets`.
  Index label_set = 0;
  Index module_set = 0;
  Index trait_set = 0;
  /// Indexes into `names`.
  Index program = 0;
  Index message = 0;
  Index site_module = 0;
  Index suspect_module = 0;
  /// The CPU that the thread last ran on; -1 if not known.
  std::int32_t cpu = -1;

  /// The smallest `hash64` of its cases' ids.
  std::uint64_t example = 0;
  std::uint32_t cases = 0;
  /// The number of episodes that begin in this cell. If 0, the cell continues the previous cell's episode.
  std::uint32_t episodes = 0;
};

struct PopulationQuery {
  Selection selection;
  /// A condition on the `cases` view. The cases that meet it leave their clusters and form one of their own.
  std::string where;
  bool list_cases = false;
  /// Labels with these keys are kept, however few cases have a value.
  std::vector<std::string> kept_keys;
};

/// A store's cases, reduced to the counts that the study needs. It does not depend on the order of insertion.
struct Population {
  /// Largest first.
  std::vector<Cluster> clusters;
  /// A case without a host has an entry of its own, with an empty name.
  std::vector<std::string> hosts;
  /// Sorted, so the first is the empty one.
  std::vector<std::string> names;
  std::vector<Feature> features;
  /// Sorted indexes into `features`. The first set is empty.
  std::vector<std::vector<Index>> feature_sets;
  /// Sorted by cluster, host, stack and time.
  std::vector<Cell> cells;
  std::uint64_t cases_timed_by_file = 0;
};

/// The cell's trait of this name; nothing if it has none.
std::optional<Index> trait_named(const Population& population, const Cell& cell, std::string_view name);

/// Sets `episodes` in each of the sorted cells.
void mark_episodes(std::span<Cell> cells);

/// Fills in a cluster's counts from its cells. `cluster` already has its id, mechanism and site.
Cluster summarise(const Population& population, std::span<const Cell> cells, Cluster cluster);

/// Counts every cluster again after its cells have changed, drops the empty ones and puts the largest first.
/// The cells of each cluster must be together and in order.
void recount_clusters(Population& population);

}  // namespace inquest
