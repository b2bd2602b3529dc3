#include "server/store_pool.h"

#include <filesystem>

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
  try {
    use(writer_, action);
  } catch (const Refusal&) {
    throw;
  } catch (...) {
    has_write_failed_ = true;
    throw;
  }
}

/// Anyone may ask for the server's health, so the trial writes are spaced out.
void StorePool::check_writable() {
  constexpr std::uintmax_t ample_space = 1 << 20;
  std::error_code not_a_file;
  if (!has_write_failed_ && std::filesystem::space(location_, not_a_file).available >= ample_space) return;
  const std::unique_lock lock(probing_, std::try_to_lock);
  if (lock && std::chrono::steady_clock::now() >= next_probe_) {
    next_probe_ = std::chrono::steady_clock::now() + std::chrono::seconds(1);
    write([](Store& store) { store.check_writable(); });
    has_write_failed_ = false;
  }
  if (has_write_failed_) fail("{}: the last write failed", store_name(location_));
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
