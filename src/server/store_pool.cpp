#include "server/store_pool.h"

namespace inquest {

StorePool::StorePool(std::string location)
    : location_(std::move(location)), writer_(open_store(location_, StoreAccess::create, Durability::synced)) {}

/// A connection that failed is closed. The next request reconnects, and the disk or the shard may be back by then.
void StorePool::use(std::unique_ptr<Store>& store, const Action& action) const {
  try {
    if (!store)
      store = open_store(location_, &store == &writer_ ? StoreAccess::write : StoreAccess::read, Durability::synced);
    action(*store);
  } catch (...) {
    store.reset();
    throw;
  }
}

void StorePool::read(const Action& action) {
  const std::scoped_lock slot(reading_);
  std::unique_ptr<Store> store;
  if (const std::scoped_lock lock(idle_mutex_); !idle_.empty()) {
    store = std::move(idle_.back());
    idle_.pop_back();
  }
  use(store, action);
  const std::scoped_lock lock(idle_mutex_);
  idle_.push_back(std::move(store));
}

void StorePool::write(const Action& action) {
  const std::scoped_lock slot(writing_);
  use(writer_, action);
}

void StorePool::write_at_length(const Action& action) {
  const std::scoped_lock slot(writing_at_length_);
  action(*open_store(location_, StoreAccess::write, Durability::synced));
}

std::uint64_t StorePool::revision() {
  const std::scoped_lock slot(watching_);
  std::uint64_t revision = 0;
  use(watcher_, [&](Store& store) { revision = store.revision(); });
  return revision;
}

}  // namespace inquest
