#pragma once

#include <span>

#include "store/clickhouse/location.h"
#include "store/clickhouse/row_binary.h"

namespace inquest::clickhouse {

/// The server understood the request, and refused it or failed at it.
class ServerError : public Error {
 public:
  ServerError(const std::string& text, int number) : Error(text), code(number) {}
  /// Whether the cause is the `readonly` setting, of the user or of the request.
  bool is_read_only_violation() const;

  int code;
};

/// One server's HTTP interface. Each call returns a complete answer before the deadline, or throws.
class Connection {
 public:
  explicit Connection(Location location);

  const Location& location() const { return location_; }

  /// Table names are relative to the store's database.
  Answer select(const std::string& sql, std::string_view settings = {}) const;
  /// For SQL that contains a user's text. The server refuses any write.
  Answer select_read_only(const std::string& sql, std::string_view format) const;
  void execute(const std::string& sql) const;
  /// Returns when every shard has its rows.
  void insert(std::string_view table, const RowWriter& rows) const;

  /// For use before the database exists.
  Connection outside_database() const;

 private:
  Answer send(std::string parameters, std::string body) const;
  bool user_is_read_only() const;
  [[noreturn]] void fail_with(const HttpResponse& response) const;

  Location location_;
  HttpClient client_;
  mutable bool known_read_only_ = false;
};

/// An SQL string literal for any bytes.
std::string literal(std::string_view text);

/// Joins the items with commas, in as many lists as it takes to stay under the server's limit on a query's length.
std::vector<std::string> in_lists(std::span<const std::string> items);

}  // namespace inquest::clickhouse
