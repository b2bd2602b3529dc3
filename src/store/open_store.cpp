#include "store/sqlite_store.h"

namespace inquest {

std::unique_ptr<Store> open_store(const std::string& location, StoreAccess access, Durability durability) {
  return open_sqlite_store(location, access, durability);
}

std::string store_name(const std::string& location) {
  return location;
}

}  // namespace inquest
