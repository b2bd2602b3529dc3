#pragma once

#include <memory>
#include <string>

#include "store/sqlite/schema.h"
#include "store/sqlite/sqlite.h"
#include "store/store.h"

namespace inquest {

/// Opens a database at the latest version, with today's views. An older one is migrated, wholly or not at all; a reader
/// that may not write it migrates a private copy. A newer one, or one that another program made, is refused untouched.
std::unique_ptr<Database> open_database(const std::string& path, StoreAccess access,
                                        Migrations migrations = released_migrations());

/// Refuses a database that a newer inquest has migrated since it was opened.
void check_not_newer(Database& database);

}  // namespace inquest
