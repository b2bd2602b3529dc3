#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/case.h"
#include "model/population.h"
#include "model/results.h"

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

class Store {
 public:
  virtual ~Store() = default;

  /// Stores all of them or none. A case that is already there only has its labels merged.
  virtual AddOutcome add(std::span<const EncodedCase> cases) = 0;
  /// Replaces the derived part of each, all or none. Returns how many changed cluster.
  virtual std::size_t replace_derived(std::span<const EncodedCase> cases) = 0;

  /// Up to `limit` ids that start with `prefix`, in order.
  virtual std::vector<std::string> case_ids(const std::string& prefix, std::size_t limit) = 0;
  virtual Case load(const std::string& id) = 0;
  /// The cluster that took over the cases of one whose id starts with `prefix`.
  virtual std::optional<std::string> successor_of_cluster(const std::string& prefix) = 0;

  virtual Population population(bool list_cases) = 0;
  /// Refuses a statement that would change anything.
  virtual QueryResult query(const std::string& sql) = 0;
};

enum class StoreAccess : std::uint8_t { read, write, create };

/// Errors, here and from the store's methods, name the store.
std::unique_ptr<Store> open_store(const std::string& location, StoreAccess access);

}  // namespace inquest
