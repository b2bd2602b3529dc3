#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "base/error.h"

struct sqlite3;
struct sqlite3_stmt;

namespace inquest {

class Database;

constexpr std::string_view disk_full_message =
    "the disk is full; what was stored before is safe, so make room or run `inquest prune`, and run this again";

/// A write failed for want of space. The transaction has changed nothing.
class DiskFull : public Error {
 public:
  using Error::Error;
};

/// A statement in use. The destructor resets it.
class Rows {
 public:
  Rows(Database& database, sqlite3_stmt* statement, bool owned = false)
      : database_(database), statement_(statement), owned_(owned) {}
  Rows(Rows&& other) noexcept
      : database_(other.database_), statement_(std::exchange(other.statement_, nullptr)), owned_(other.owned_) {}
  ~Rows();

  bool next();
  bool is_null(int column) const;
  std::int64_t integer(int column) const;
  std::optional<std::int64_t> optional_integer(int column) const;
  /// Empty for NULL.
  std::string text(int column) const;
  ByteView blob(int column) const;

  void bind(int position, std::optional<std::int64_t> value);
  void bind(int position, std::string_view text);
  void bind(int position, ByteView blob);

 private:
  Database& database_;
  sqlite3_stmt* statement_;
  bool owned_;
};

/// A connection that caches its prepared statements.
class Database {
 public:
  /// `name` is used in error messages; `flags` are sqlite3_open_v2's.
  Database(std::string name, const std::string& target, int flags);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  sqlite3* handle() const { return handle_; }
  const std::string& name() const { return name_; }
  [[noreturn]] void fail_with_last_error() const;

  /// Runs statements that have no parameters.
  void execute(const std::string& sql);

  /// An empty string is bound as NULL.
  template <typename... Args>
  Rows select(std::string_view sql, const Args&... args) {
    Rows rows(*this, prepared(sql));
    [[maybe_unused]] int position = 0;
    (rows.bind(++position, args), ...);
    return rows;
  }

  /// For a statement that is not worth caching, such as one that contains a selection.
  Rows select_once(std::string_view sql) { return {*this, prepare(sql), true}; }

  /// The first column of the first row, if there is one.
  template <typename... Args>
  std::optional<std::int64_t> integer(std::string_view sql, const Args&... args) {
    Rows rows = select(sql, args...);
    return rows.next() ? rows.optional_integer(0) : std::nullopt;
  }

  /// Returns the row id of the last insertion.
  template <typename... Args>
  std::int64_t change(std::string_view sql, const Args&... args) {
    select(sql, args...).next();
    return last_row();
  }

  /// The number of rows that the last `change` affected.
  std::int64_t changed_rows() const;

 private:
  sqlite3_stmt* prepare(std::string_view sql);
  sqlite3_stmt* prepared(std::string_view sql);
  std::int64_t last_row() const;

  std::string name_;
  sqlite3* handle_ = nullptr;
  std::map<std::string, sqlite3_stmt*, std::less<>> statements_;
};

/// Rolls back unless it is committed.
class Transaction {
 public:
  Transaction(Database& database, bool will_write);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  void commit();

 private:
  Database& database_;
};

}  // namespace inquest
