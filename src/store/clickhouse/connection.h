#pragma once

#include <span>

#include "store/clickhouse/location.h"
#include "store/clickhouse/row_binary.h"

namespace inquest::clickhouse {

/// The server understood the request, and refused it or failed at it.
class ServerError : public Error {
 public:
  ServerError(const std::string& text, int number) : Error(text), code(number) {}
  int code;
};

/// One server's HTTP interface. An answer is whole or an Error, and comes before the deadline.
class Connection {
 public:
  explicit Connection(Location location);

  const Location& location() const { return location_; }

  /// These name tables without their database.
  Answer select(const std::string& sql, std::string_view settings = {}) const;
  /// For SQL that holds some of a user's own: the server lets it change nothing.
  Answer select_read_only(const std::string& sql, std::string_view format) const;
  void execute(const std::string& sql) const;
  /// Returns when every shard has its rows.
  void insert(std::string_view table, const RowWriter& rows) const;

  /// For use before the database exists.
  Connection outside_database() const;

 private:
  Answer send(std::string parameters, std::string body) const;
  [[noreturn]] void fail_with(const HttpResponse& response) const;

  Location location_;
  HttpClient client_;
};

/// A string as SQL, whatever bytes it holds.
std::string literal(std::string_view text);

/// "a, b, c", in as many lists as it takes to stay under the server's limit on a query's length.
std::vector<std::string> in_lists(std::span<const std::string> items);

}  // namespace inquest::clickhouse
