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

/// The same for a disk that has no room for the log's index. No other process can use the database meanwhile.
std::unique_ptr<Database> open_database_alone(const std::string& path, StoreAccess access);

/// Allocates the space that the current transaction's pages will need in the database file, or throws DiskFull.
/// Without it, a log that had filled the disk could not be written back, and nothing could be pruned.
void reserve_space(Database& database);

/// Refuses a database that a newer inquest has migrated since it was opened.
void check_not_newer(Database& database);

}  // namespace inquest
