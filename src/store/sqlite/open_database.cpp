#include "store/sqlite/open_database.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <mutex>

#include "base/file.h"
#include "base/text.h"
#include "store/refusals.h"
#include "store/sqlite/views.h"

namespace inquest {
namespace {

constexpr std::int64_t application_id = 0x696e7173;  // "inqs"

std::int64_t version_of(Database& database) {
  return database.integer("PRAGMA user_version").value_or(0);
}

std::int64_t checked_version(Database& database, Migrations migrations) {
  const std::int64_t version = version_of(database);
  const bool empty = database.integer("SELECT count(*) FROM sqlite_schema") == 0;
  if (empty && version == 0) return 0;
  if (database.integer("PRAGMA application_id") != application_id || version < 1)
    fail("{}: it is not an inquest database", database.name());
  refuse_if_newer(database.name(), version, std::ssize(migrations));
  return version;
}

void migrate(Database& database, Migrations migrations) {
  Transaction transaction(database, true);
  // Another process may have migrated the database while this one waited for the lock.
  const Migrations pending = migrations.subspan(checked_version(database, migrations));
  for (const char* step : pending) database.execute(step);
  if (!pending.empty()) {
    database.execute(
        fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", application_id, migrations.size()));
  }
  refresh_views(database, true);
  transaction.commit();
}

/// A temporary database, which is in memory while it is small and is deleted when it is closed.
std::unique_ptr<Database> private_database(const std::string& name) {
  return std::make_unique<Database>(name, "", SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
}

std::unique_ptr<Database> private_copy(const Database& original) {
  std::unique_ptr<Database> copy = private_database(original.name());
  sqlite3_backup* backup = sqlite3_backup_init(copy->handle(), "main", original.handle(), "main");
  if (backup == nullptr) copy->fail_with_last_error();
  const int status = sqlite3_backup_step(backup, -1);
  sqlite3_backup_finish(backup);
  if (status != SQLITE_DONE) {
    fail("{}: it is read-only and of an older format, and cannot be copied to a temporary file: {}", original.name(),
         sqlite3_errstr(status));
  }
  return copy;
}

/// SQLite's busy timeout does not apply to changing the journal mode, so this retries if another process has the lock.
void use_write_ahead_log(Database& database, bool is_new) {
  // auto_vacuum, which lets `prune` shrink the file, can be set only before the first page is written.
  const char* const settings =
      is_new ? "PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL" : "PRAGMA journal_mode = WAL";
  constexpr int attempts = 200, pause_ms = 10;
  for (int attempt = 0; attempt < attempts; ++attempt) {
    if (sqlite3_exec(database.handle(), settings, nullptr, nullptr, nullptr) != SQLITE_BUSY) break;
    sqlite3_sleep(pause_ms);
  }
  // Ids arrive in no order, so a bulk import needs much of their index in memory.
  database.execute(
      "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -65536; "
      "PRAGMA wal_autocheckpoint = 8192; PRAGMA journal_size_limit = 67108864");
}

/// SQLite keeps the write-ahead log beside the real file, not beside a symbolic link to it.
std::string resolve_symlinks(const std::string& path) {
  std::error_code error;
  std::filesystem::path real = std::filesystem::absolute(path, error);
  if (!error) real = std::filesystem::weakly_canonical(real, error);
  if (error) fail("{}: cannot open the database: {}", path, error.message());
  return real.string();
}

std::unique_ptr<Database> connect(const std::string& path, StoreAccess access) {
  const std::string real = resolve_symlinks(path);
  const bool folder_is_read_only = ::access(std::string(directory_name(real)).append("/").c_str(), W_OK) != 0;
  if (access == StoreAccess::read && folder_is_read_only && !path_exists(real + "-wal")) {
    // SQLite cannot create the log's index here, and there is no log, so the file can be read as immutable.
    std::string uri = "file:";
    for (const char c : real)
      uri += is_word_char(c) || c == '/' ? std::string(1, c) : fmt::format("%{:02x}", static_cast<std::uint8_t>(c));
    return std::make_unique<Database>(path, uri + "?immutable=1", SQLITE_OPEN_READONLY | SQLITE_OPEN_URI);
  }
  // A reader also asks for write access, so that it can recover and remove the log of a killed process.
  return std::make_unique<Database>(path, real,
                                    SQLITE_OPEN_READWRITE | (access == StoreAccess::create ? SQLITE_OPEN_CREATE : 0));
}

/// Closing any descriptor of the database would end all of this process's locks on it, so these stay open.
int lasting_descriptor(const char* path, const struct stat& status) {
  static std::mutex mutex;
  static std::map<std::pair<dev_t, ino_t>, int> descriptors;
  const std::scoped_lock lock(mutex);
  const auto [entry, is_new] = descriptors.try_emplace({status.st_dev, status.st_ino});
  if (is_new) entry->second = open(path, O_WRONLY | O_CLOEXEC);
  return entry->second;
}

std::unique_ptr<Database> prepare(std::unique_ptr<Database> database, StoreAccess access, Migrations migrations) {
  const std::string path = database->name();
  const std::int64_t version = [&] {
    const Transaction snapshot(*database, false);
    return checked_version(*database, migrations);
  }();
  if (access != StoreAccess::read) {
    use_write_ahead_log(*database, version == 0);
  } else if (version == std::ssize(migrations)) {
    refresh_views(*database, false);
    return database;
  } else if (version == 0) {
    // An ingest that was killed at once leaves an empty file, which is an empty store.
    database = private_database(path);
  } else if (sqlite3_db_readonly(database->handle(), "main") == 1) {
    database = private_copy(*database);
  }
  migrate(*database, migrations);
  return database;
}

}  // namespace

std::unique_ptr<Database> open_database(const std::string& path, StoreAccess access, Migrations migrations) {
  if (access != StoreAccess::create && !path_exists(path)) refuse_absent_store(path);
  return prepare(connect(path, access), access, migrations);
}

std::unique_ptr<Database> open_database_alone(const std::string& path, StoreAccess access) {
  std::unique_ptr<Database> database = connect(path, access);
  database->execute("PRAGMA locking_mode = EXCLUSIVE");
  return prepare(std::move(database), access, released_migrations());
}

void reserve_space(Database& database) {
  const char* path = sqlite3_db_filename(database.handle(), "main");
  const std::int64_t size =
      database.integer("PRAGMA page_count").value_or(0) * database.integer("PRAGMA page_size").value_or(0);
  struct stat status{};
  if (path == nullptr || stat(path, &status) != 0 || size <= status.st_size) return;
  if (fallocate(lasting_descriptor(path, status), FALLOC_FL_KEEP_SIZE, status.st_size, size - status.st_size) != 0 &&
      (errno == ENOSPC || errno == EDQUOT))
    throw DiskFull(fmt::format("{}: {}", database.name(), disk_full_message));
}

void check_not_newer(Database& database) {
  refuse_if_newer(database.name(), version_of(database), std::ssize(released_migrations()));
}

}  // namespace inquest
