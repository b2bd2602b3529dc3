#pragma once

#include <string>
#include <unordered_map>
#include <unordered_set>

#include "store/case_facts.h"
#include "store/sqlite/sqlite.h"

namespace inquest {

/// Interns what many cases share: names, clusters, stacks, labels and modules.
/// It caches their row numbers, so it must be replaced after a rollback or a removal.
class Dictionary {
 public:
  explicit Dictionary(Database& database) : database_(database) {}

  std::optional<std::int64_t> name(const std::string& text);
  std::int64_t cluster(const std::string& id, const Derived& derived);
  std::int64_t stack(const std::string& digest, const Derived& derived);

  struct Modules {
    /// `set` identifies the names and versions in any order; `list` identifies the case's exact list.
    std::int64_t set = 0;
    std::int64_t list = 0;
  };
  Modules modules(const std::string& digest, const std::vector<ModuleIdentity>& list);

  using LabelRefs = std::vector<const Labels::value_type*>;
  std::int64_t label_set(const LabelRefs& labels);
  /// Only the first 1,000 values of a key go into shared sets, so that a label such as a request id cannot create a set
  /// for every case.
  bool is_shared(const std::string& key, const std::string& value);

  std::size_t cache_size() const { return names_.size() + sets_.size() + modules_.size() + shared_.size(); }

 private:
  /// `fill` is called to add the rows of a new set.
  template <typename Fill>
  std::int64_t set_number(const std::string& digest, const Fill& fill);
  std::int64_t module_set(std::vector<ModuleIdentity> modules);

  Database& database_;
  std::unordered_map<std::string, std::int64_t> names_;
  std::unordered_map<std::string, std::int64_t> clusters_;
  std::unordered_map<std::string, std::int64_t> sets_;
  std::unordered_map<std::string, Modules> modules_;
  std::unordered_map<std::string, std::unordered_set<std::string>> shared_;
};

/// Removes the interned rows that no case or host report uses.
void remove_unused(Database& database);

}  // namespace inquest
