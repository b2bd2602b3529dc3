#pragma once

#include "store/store.h"

namespace inquest {

std::unique_ptr<Store> open_clickhouse_store(const std::string& url, StoreAccess access);

}  // namespace inquest
