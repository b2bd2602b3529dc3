#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "model/population.h"
#include "store/index_table.h"

namespace inquest {

/// A label on fewer cases can never be a finding. Build labels are exempt: one crash shows that a fix failed.
constexpr unsigned min_cases_of_a_label = 3;

/// Builds a Population from a store's rows. The result does not depend on the order or the grouping of the rows, so
/// every engine gives the same result. The methods intern their arguments, and index 0 always means "none".
class PopulationBuilder {
 public:
  /// `kept_keys` are in lower case.
  explicit PopulationBuilder(std::vector<std::string> kept_keys = {});

  /// Whether a label with this key is kept even on fewer than `min_cases_of_a_label` cases.
  bool keeps_every_value(std::string_view key) const;

  Index cluster(const std::string& id, const std::string& mechanism, const std::string& site);
  /// For a cell's host, program, message, site module and suspect module.
  Index name(std::string_view text);

  using Pairs = std::vector<std::pair<std::string, std::string>>;
  /// Keys and values, without `host` and `time`. A rare value may be dropped, unless `keeps_every_value`.
  Index label_set(const Pairs& labels);
  /// Names and versions.
  Index module_set(const Pairs& modules);
  /// From `encoded_traits`.
  Index trait_set(std::string_view encoded);

  /// The cases of a cell must all lack a time, or lie in one slot (time / episode_gap, rounded down); cases without a
  /// host must have exactly the same time. `episodes` is ignored. `selected` means that the cases meet the query's
  /// `where`.
  void add(const Cell& cell, bool selected = false);
  void count_timed_by_file(std::uint64_t cases) { population_.cases_timed_by_file += cases; }
  /// For `list_cases`.
  void add_case(Index cluster, CaseReference reference);

  Population build() &&;

 private:
  Index feature(Feature::Kind kind, std::string_view name, std::string_view value);
  Index set_of(std::vector<Index> features);
  void order_names();
  void order_features();
  void order_clusters();

  std::vector<std::string> kept_keys_;
  Population population_;
  std::unordered_map<std::string, Index> clusters_;
  /// These index the population's names, features and feature sets.
  IndexTable names_;
  IndexTable features_;
  IndexTable sets_;
  /// For the feature of each module's version, the feature of the module.
  std::vector<Index> module_of_version_;
  std::optional<Index> selected_;
  std::string key_;
};

}  // namespace inquest
