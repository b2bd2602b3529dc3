#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "model/population.h"

namespace inquest {

/// A label on fewer cases can never be a finding. A build is kept, as one crash with a fix shows that it failed.
constexpr unsigned min_cases_of_a_label = 3;

/// Makes a Population of a store's rows. The result depends neither on their order nor on how finely they are grouped,
/// so every engine gives the same one. Equal arguments give equal numbers, and 0 is always "none".
class PopulationBuilder {
 public:
  PopulationBuilder();

  Index cluster(const std::string& id, const std::string& mechanism, const std::string& site);
  /// For a cell's host, program, message, site module and suspect module.
  Index name(std::string_view text);

  using Pairs = std::vector<std::pair<std::string, std::string>>;
  /// Keys and values, without `host` and `time`. A rare value may be left out, unless its key `names_a_build`.
  Index label_set(const Pairs& labels);
  /// Names and versions.
  Index module_set(const Pairs& modules);
  /// From `encoded_traits`.
  Index trait_set(std::string_view encoded);

  /// The cases of a cell must all lack a time, or lie in one slot (time / episode_gap, rounded down); cases without a
  /// host must have the very same time. Its `episodes` is ignored. `selected` says that they meet the query's `where`.
  void add(const Cell& cell, bool selected = false);
  void count_timed_by_file(std::uint64_t cases) { population_.cases_timed_by_file += cases; }
  /// For `list_cases`.
  void add_case(Index cluster, CaseReference reference);

  Population build() &&;

 private:
  struct SetHash {
    std::size_t operator()(const std::vector<Index>& set) const;
  };

  Index feature(Feature::Kind kind, std::string_view name, std::string_view value);
  Index set_of(std::vector<Index> features);
  void order_names();
  void order_features();
  void order_clusters();

  Population population_;
  std::unordered_map<std::string, Index> clusters_;
  std::unordered_map<std::string, Index> names_;
  std::unordered_map<std::string, Index> features_;
  std::unordered_map<std::vector<Index>, Index, SetHash> sets_;
  std::optional<Index> selected_;
  std::string key_;
};

}  // namespace inquest
