#pragma once

#include <string>
#include <unordered_map>
#include <unordered_set>

#include "store/case_facts.h"
#include "store/sqlite/sqlite.h"

namespace inquest {

/// Numbers what many cases share (names, clusters, stacks, labels and modules), and keeps each once.
/// It remembers the numbers, so it must be replaced after a rollback or a removal.
class Dictionary {
 public:
  explicit Dictionary(Database& database) : database_(database) {}

  std::optional<std::int64_t> name(const std::string& text);
  std::int64_t cluster(const std::string& id, const Derived& derived);
  std::int64_t stack(const std::string& digest, const Derived& derived);

  struct Modules {
    /// The names and versions, in any order; and the list just as the case has it.
    std::int64_t set = 0;
    std::int64_t list = 0;
  };
  Modules modules(const std::string& digest, const std::vector<ModuleIdentity>& list);

  using LabelRefs = std::vector<const Labels::value_type*>;
  std::int64_t label_set(const LabelRefs& labels);
  /// Only a key's first values go into cases' sets, so that a label which differs for every case cannot multiply them.
  bool is_shared(const std::string& key, const std::string& value);

  std::size_t remembered() const { return names_.size() + sets_.size() + modules_.size() + shared_.size(); }

 private:
  /// `fill` adds the set's rows if it is new.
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

/// Removes all that no case and no host report uses.
void remove_unused(Database& database);

}  // namespace inquest
