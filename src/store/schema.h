#pragma once

#include <memory>
#include <string>

#include "store/sqlite.h"
#include "store/store.h"

namespace inquest {

/// Opens a database at the current schema version, with today's views. An older one is migrated; a newer one, or one
/// that another program made, is refused untouched.
std::unique_ptr<Database> open_database(const std::string& path, StoreAccess access);

}  // namespace inquest
