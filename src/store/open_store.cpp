#include "base/text.h"
#include "store/clickhouse/clickhouse_store.h"
#include "store/sqlite/sqlite_store.h"

namespace inquest {

std::unique_ptr<Store> open_store(const std::string& location, StoreAccess access, Durability durability) {
  // A URL with a missing slash must not be used as a file name, which would expose its password.
  if (contains(location, "://") || location.starts_with("clickhouse:")) return open_clickhouse_store(location, access);
  return open_sqlite_store(location, access, durability);
}

std::string store_name(const std::string& location) {
  if (!contains(location, "://") && !location.starts_with("clickhouse:")) return location;
  // This works on the text, because a password is most likely to be shown when the URL cannot be parsed.
  std::string name = location;
  const std::size_t colon = name.find(':', name.find(':') + 1);
  const std::size_t parameter = to_lower(name).find("password=");
  const std::size_t at = name.rfind('@');
  if (parameter != std::string::npos) name.resize(parameter);
  if (at != std::string::npos && colon < at && colon < name.size()) name.erase(colon, at - colon);
  return name;
}

}  // namespace inquest
