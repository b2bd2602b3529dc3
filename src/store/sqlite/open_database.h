#pragma once

#include <memory>
#include <string>

#include "store/sqlite/schema.h"
#include "store/sqlite/sqlite.h"
#include "store/store.h"

namespace inquest {

/// Opens a database at the latest version, with current views. An older database is migrated atomically; a reader
/// without write access migrates a private copy. A newer database, or another program's, is refused and not changed.
std::unique_ptr<Database> open_database(const std::string& path, StoreAccess access,
                                        Migrations migrations = released_migrations());

/// Refuses a database that a newer inquest has migrated since it was opened.
void check_not_newer(Database& database);

}  // namespace inquest
