#pragma once

#include "store/store.h"

namespace inquest {

std::unique_ptr<Store> open_sqlite_store(const std::string& path, StoreAccess access, Durability durability);

}  // namespace inquest
