#include "store/sqlite/sqlite.h"

#include <sqlite3.h>

#include <cerrno>
#include <cstring>

namespace inquest {
namespace {

bool is_disk_full(sqlite3* handle) {
  const int code = sqlite3_errcode(handle), cause = sqlite3_system_errno(handle);
  return code == SQLITE_FULL ||
         ((code == SQLITE_IOERR || code == SQLITE_CANTOPEN) && (cause == ENOSPC || cause == EDQUOT));
}

std::string explain_error(sqlite3* handle) {
  const int cause = sqlite3_system_errno(handle);
  switch (sqlite3_errcode(handle)) {
    case SQLITE_BUSY:
      return "another process has kept the database locked; try again when it has finished";
    case SQLITE_FULL:
      return std::string(disk_full_message);
    case SQLITE_READONLY:
      return "the database is read-only; it and its folder must both be writable";
    case SQLITE_NOTADB:
      return "it is not an inquest database";
    case SQLITE_CORRUPT:
      return "the database is damaged; `sqlite3 FILE .recover` can save what is left";
    case SQLITE_CANTOPEN:
      return fmt::format("cannot open the database or its log: {}", std::strerror(cause));
    case SQLITE_IOERR:
      return fmt::format(
          "cannot read or write the database ({}); if the disk or a quota is full, make room and run this "
          "again: what was stored before is safe",
          cause != 0 ? std::strerror(cause) : sqlite3_errmsg(handle));
    default:
      return sqlite3_errmsg(handle);
  }
}

}  // namespace

Rows::~Rows() {
  (owned_ ? sqlite3_finalize : sqlite3_reset)(statement_);
}

bool Rows::next() {
  const int status = sqlite3_step(statement_);
  if (status != SQLITE_ROW && status != SQLITE_DONE) database_.fail_with_last_error();
  return status == SQLITE_ROW;
}

bool Rows::is_null(int column) const {
  return sqlite3_column_type(statement_, column) == SQLITE_NULL;
}

std::int64_t Rows::integer(int column) const {
  return sqlite3_column_int64(statement_, column);
}

std::optional<std::int64_t> Rows::optional_integer(int column) const {
  return is_null(column) ? std::nullopt : std::optional(integer(column));
}

std::string Rows::text(int column) const {
  return std::string(as_text(blob(column)));
}

ByteView Rows::blob(int column) const {
  const auto* start = static_cast<const std::uint8_t*>(sqlite3_column_blob(statement_, column));
  return {start, static_cast<std::size_t>(sqlite3_column_bytes(statement_, column))};
}

void Rows::bind(int position, std::optional<std::int64_t> value) {
  const int status = value ? sqlite3_bind_int64(statement_, position, *value) : sqlite3_bind_null(statement_, position);
  if (status != SQLITE_OK) database_.fail_with_last_error();
}

void Rows::bind(int position, std::string_view text) {
  const char* start = text.empty() ? nullptr : text.data();
  if (sqlite3_bind_text64(statement_, position, start, text.size(), SQLITE_TRANSIENT, SQLITE_UTF8) != SQLITE_OK) {
    database_.fail_with_last_error();
  }
}

void Rows::bind(int position, ByteView blob) {
  if (sqlite3_bind_blob64(statement_, position, blob.data(), blob.size(), SQLITE_TRANSIENT) != SQLITE_OK) {
    database_.fail_with_last_error();
  }
}

Database::Database(std::string name, const std::string& target, int flags) : name_(std::move(name)) {
  constexpr int lock_wait_ms = 20'000;
  const int status = sqlite3_open_v2(target.c_str(), &handle_, flags | SQLITE_OPEN_NOMUTEX, nullptr);
  if (status != SQLITE_OK) {
    const std::string why = explain_error(handle_);
    sqlite3_close(handle_);
    fail("{}: {}", name_, why);
  }
  sqlite3_busy_timeout(handle_, lock_wait_ms);
  sqlite3_db_config(handle_, SQLITE_DBCONFIG_DEFENSIVE, 1, nullptr);
}

Database::~Database() {
  for (const auto& [sql, statement] : statements_) sqlite3_finalize(statement);
  sqlite3_close(handle_);
}

void Database::fail_with_last_error() const {
  if (is_disk_full(handle_)) throw DiskFull(fmt::format("{}: {}", name_, explain_error(handle_)));
  fail("{}: {}", name_, explain_error(handle_));
}

void Database::execute(const std::string& sql) {
  if (sqlite3_exec(handle_, sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) fail_with_last_error();
}

sqlite3_stmt* Database::prepare(std::string_view sql) {
  sqlite3_stmt* statement = nullptr;
  if (sqlite3_prepare_v2(handle_, sql.data(), static_cast<int>(sql.size()), &statement, nullptr) != SQLITE_OK)
    fail_with_last_error();
  return statement;
}

sqlite3_stmt* Database::prepared(std::string_view sql) {
  if (const auto known = statements_.find(sql); known != statements_.end()) return known->second;
  return statements_[std::string(sql)] = prepare(sql);
}

std::int64_t Database::changed_rows() const {
  return sqlite3_changes64(handle_);
}

std::int64_t Database::last_row() const {
  return sqlite3_last_insert_rowid(handle_);
}

Transaction::Transaction(Database& database, bool will_write) : database_(database) {
  database_.execute(will_write ? "BEGIN IMMEDIATE" : "BEGIN");
}

Transaction::~Transaction() {
  if (sqlite3_get_autocommit(database_.handle()) == 0)
    sqlite3_exec(database_.handle(), "ROLLBACK", nullptr, nullptr, nullptr);
}

void Transaction::commit() {
  database_.execute("COMMIT");
}

}  // namespace inquest
