#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"

namespace inquest {

/// Cases with the same cluster, host and stack, each within this many seconds of the one before, are one episode.
constexpr Time episode_gap = Time{30} * 60;

struct CaseReference {
  std::string id;
  std::string path;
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
  std::string mechanism;
  std::string site;
  std::uint64_t count = 0;
  std::uint64_t episodes = 0;
  /// Distinct hosts among the cases that name one.
  std::uint64_t hosts = 0;
  std::uint64_t cases_without_host = 0;
  std::optional<Time> first_seen;
  std::optional<Time> last_seen;
  std::vector<std::string> programs;
  /// These three are the commonest among its cases.
  std::string message;
  std::string site_module;
  std::string suspect_module;
  CaseReference example;
  std::vector<CrashLoop> loops;
  /// Only when asked for.
  std::optional<std::vector<CaseReference>> cases;
};

/// Something that a case was exposed to: a label, a module, or a module's version.
struct Feature {
  /// In the order in which they lead a tie.
  enum class Kind : std::uint8_t { module, module_version, label };

  Kind kind = Kind::label;
  std::string name;
  std::string value;

  auto operator<=>(const Feature&) const = default;
};

using Index = std::uint32_t;

/// The episodes and cases that share all of these.
struct Cell {
  Index cluster = 0;
  Index host = 0;
  Index program = 0;
  Index label_set = 0;
  Index module_set = 0;
  /// The CPU that the thread last ran on; -1 if not known.
  std::int32_t cpu = -1;
  std::uint32_t episodes = 0;
  std::uint32_t cases = 0;
};

/// A store's cases, reduced to the counts that the study needs.
struct Population {
  /// Largest first.
  std::vector<Cluster> clusters;
  /// A case without a host has an entry of its own, with an empty name.
  std::vector<std::string> hosts;
  std::size_t program_count = 0;
  std::vector<Feature> features;
  /// Sorted indexes into `features`. Cells name one set for their labels and one for their modules.
  std::vector<std::vector<Index>> feature_sets;
  /// Sorted by cluster, then host.
  std::vector<Cell> cells;
  std::uint64_t cases_timed_by_file = 0;
};

}  // namespace inquest
