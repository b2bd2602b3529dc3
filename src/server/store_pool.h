#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "server/places.h"
#include "store/store.h"

namespace inquest {

/// Shares a store among threads.
class StorePool {
 public:
  using Action = std::function<void(Store&)>;

  /// Creates the store if need be.
  explicit StorePool(std::string location);

  /// Gives `action` a connection of its own.
  void read(const Action& action);
  /// Writers take turns, and what they write has reached the disk when this returns.
  void write(const Action& action);
  /// Never waits behind a long read or write.
  std::uint64_t revision();

 private:
  void use(std::unique_ptr<Store>& store, const Action& action) const;

  std::string location_;
  Places writing_{1};
  std::unique_ptr<Store> writer_;
  Places watching_{1};
  std::unique_ptr<Store> watcher_;
  Places reading_{8};
  std::mutex idle_mutex_;
  std::vector<std::unique_ptr<Store>> idle_;
};

}  // namespace inquest
