#include "store/schema.h"

#include <sqlite3.h>
#include <unistd.h>

#include <array>

#include "base/file.h"
#include "base/inputs.h"
#include "base/text.h"
#include "store/views.h"

namespace inquest {
namespace {

constexpr std::int64_t application_id = 0x696e7173;  // "inqs"

// Entry n takes a database from version n to n + 1. Add to the end; never change an entry that has been released.
constexpr std::array migrations = {R"sql(
  -- Strings that many cases share.
  CREATE TABLE names (n INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);
  CREATE TABLE cluster_keys (n INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, mechanism TEXT NOT NULL, site TEXT);

  -- Each distinct set of labels, set of modules and stack is kept once.
  CREATE TABLE sets (n INTEGER PRIMARY KEY, digest TEXT NOT NULL UNIQUE);
  CREATE TABLE set_labels (in_set INTEGER, key TEXT, value TEXT, PRIMARY KEY (in_set, key)) WITHOUT ROWID;
  CREATE TABLE set_modules (in_set INTEGER, position INTEGER, name TEXT, version TEXT, build_id TEXT,
                            PRIMARY KEY (in_set, position)) WITHOUT ROWID;
  CREATE TABLE module_lists (in_set INTEGER PRIMARY KEY, module_set INTEGER NOT NULL, encoded BLOB);
  CREATE TABLE set_frames (in_set INTEGER, level INTEGER, function TEXT, module TEXT, module_offset INTEGER, file TEXT,
                           line INTEGER, inlined INTEGER, trust TEXT, PRIMARY KEY (in_set, level)) WITHOUT ROWID;

  -- Only a key's first values go into sets, so that a label which differs for every case cannot multiply them.
  CREATE TABLE shared_labels (key TEXT, value TEXT, PRIMARY KEY (key, value)) WITHOUT ROWID;
  CREATE TABLE own_labels (of_case INTEGER, key TEXT, value TEXT, PRIMARY KEY (of_case, key)) WITHOUT ROWID;

  -- A case is three rows, by how often each part is read. The study scans only the first.
  CREATE TABLE case_facts (n INTEGER PRIMARY KEY, host INTEGER, time INTEGER, time_source INTEGER NOT NULL DEFAULT 0,
                           label_set INTEGER, cluster INTEGER, program INTEGER, module_set INTEGER, stack INTEGER,
                           stack_fingerprint INTEGER, cpu INTEGER, message INTEGER, site_module INTEGER,
                           suspect_module INTEGER, traits INTEGER, id_hash INTEGER, module_list INTEGER);
  CREATE TABLE case_details (n INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, path TEXT, columns TEXT);
  CREATE TABLE case_blobs (n INTEGER PRIMARY KEY, derived BLOB, observed BLOB);

  CREATE TABLE host_reports (host INTEGER, time INTEGER, label_set INTEGER NOT NULL, PRIMARY KEY (host, time))
    WITHOUT ROWID;
  -- Notes, moves between clusters and announcements, each as the line that `export` writes.
  CREATE TABLE entries (kind TEXT, key TEXT, line TEXT NOT NULL, PRIMARY KEY (kind, key)) WITHOUT ROWID;
  CREATE TABLE revision (changes INTEGER NOT NULL, removals INTEGER NOT NULL);
  INSERT INTO revision VALUES (0, 0);
)sql"};

constexpr std::int64_t current_version = migrations.size();

std::int64_t checked_version(Database& database) {
  const std::int64_t version = database.integer("PRAGMA user_version").value_or(0);
  const bool empty = database.integer("SELECT count(*) FROM sqlite_schema") == 0;
  if (empty && version == 0) return 0;
  if (database.integer("PRAGMA application_id") != application_id || version < 1)
    fail("{}: it is not an inquest database", database.name());
  if (version > current_version) {
    fail("{}: a newer inquest wrote it (format {}; this one reads up to {}); upgrade inquest", database.name(), version,
         current_version);
  }
  return version;
}

void migrate(Database& database) {
  Transaction transaction(database, true);
  // Another process may have done it while this one waited for the lock.
  const std::int64_t version = checked_version(database);
  for (std::int64_t step = version; step < current_version; ++step) database.execute(migrations.at(step));
  if (version < current_version) {
    database.execute(
        fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", application_id, current_version));
  }
  refresh_views(database, true);
  transaction.commit();
}

/// Two processes that create a database at once both want the lock that this needs, and SQLite does not wait for it.
void use_write_ahead_log(Database& database, bool is_new) {
  // Whether `prune` can shrink the file is settled with the first page.
  const char* const settings =
      is_new ? "PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL" : "PRAGMA journal_mode = WAL";
  for (int attempt = 0; attempt < 200; ++attempt) {
    if (sqlite3_exec(database.handle(), settings, nullptr, nullptr, nullptr) != SQLITE_BUSY) break;
    sqlite3_sleep(10);
  }
  // Ids arrive in no order, so a bulk import needs much of their index in memory.
  database.execute(
      "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -65536; "
      "PRAGMA wal_autocheckpoint = 8192; PRAGMA journal_size_limit = 67108864");
}

std::unique_ptr<Database> connect(const std::string& path, StoreAccess access) {
  const std::string absolute = absolute_path(path);
  const bool sealed = ::access(std::string(directory_name(absolute)).append("/").c_str(), W_OK) != 0;
  if (access == StoreAccess::read && sealed && !path_exists(path + "-wal")) {
    // With nowhere to put the log's index, and no log to read, the file alone is the database.
    std::string uri = "file:";
    for (const char c : absolute)
      uri += is_word_char(c) || c == '/' ? std::string(1, c) : fmt::format("%{:02x}", static_cast<std::uint8_t>(c));
    return std::make_unique<Database>(path, uri + "?immutable=1", SQLITE_OPEN_READONLY | SQLITE_OPEN_URI);
  }
  // A reader opens for writing too where it may, so that it can recover the log after a kill and tidy it away.
  return std::make_unique<Database>(path, absolute,
                                    SQLITE_OPEN_READWRITE | (access == StoreAccess::create ? SQLITE_OPEN_CREATE : 0));
}

}  // namespace

std::unique_ptr<Database> open_database(const std::string& path, StoreAccess access) {
  if (access != StoreAccess::create && !path_exists(path)) {
    fail("{}: there is no such database; make one with `inquest ingest` or `inquest import`, or name another with --db",
         path);
  }
  std::unique_ptr<Database> database = connect(path, access);
  const std::int64_t version = [&] {
    const Transaction snapshot(*database, false);
    return checked_version(*database);
  }();
  if (access != StoreAccess::read) {
    use_write_ahead_log(*database, version == 0);
    migrate(*database);
  } else if (version < current_version) {
    // An ingest that was killed at once leaves an empty file, which is an empty store.
    if (version == 0) database = std::make_unique<Database>(path, ":memory:", SQLITE_OPEN_READWRITE);
    migrate(*database);
  } else {
    refresh_views(*database, false);
  }
  return database;
}

}  // namespace inquest
