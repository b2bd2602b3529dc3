#include "store/sqlite/schema.h"

#include <array>

#include "model/case.h"

namespace inquest {
namespace {

static_assert(static_cast<int>(TimeSource::file) == 1 && static_cast<int>(TimeSource::label) == 2 &&
                  static_cast<int>(SymbolLevel::symbols) == 1 && static_cast<int>(SymbolLevel::debug_info) == 2,
              "stores hold these as numbers");

// Entry n takes a database from version n to n + 1. Add to the end; never change an entry that has been released.
// All pending entries run in one transaction, so none may commit or vacuum.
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

}  // namespace

Migrations released_migrations() {
  return migrations;
}

}  // namespace inquest
