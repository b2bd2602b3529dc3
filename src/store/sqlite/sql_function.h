#pragma once

#include <sqlite3.h>
#include <span>
#include <string>
#include "store/sqlite/sqlite.h"

namespace inquest {

/// Makes a test into an SQL function, for as long as this object lives.
template <typename Test>
class SqlFunction {
 public:
  SqlFunction(Database& database, std::string name, Test test)
      : database_(database), name_(std::move(name)), test_(std::move(test)) {
    const auto call = [](sqlite3_context* context, int count, sqlite3_value** arguments) {
      Test& own = *static_cast<Test*>(sqlite3_user_data(context));
      try {
        sqlite3_result_int(context, own(std::span(arguments, static_cast<std::size_t>(count))) ? 1 : 0);
      } catch (const std::exception& error) {
        sqlite3_result_error(context, error.what(), -1);
      }
    };
    if (define(call) != SQLITE_OK) database.fail_with_last_error();
  }
  SqlFunction(const SqlFunction&) = delete;
  SqlFunction& operator=(const SqlFunction&) = delete;
  ~SqlFunction() { define(nullptr); }

 private:
  int define(void (*call)(sqlite3_context*, int, sqlite3_value**)) {
    return sqlite3_create_function(database_.handle(), name_.c_str(), -1, SQLITE_UTF8, &test_, call, nullptr, nullptr);
  }

  Database& database_;
  std::string name_;
  Test test_;
};

using SqlArguments = std::span<sqlite3_value*>;

inline std::string_view text_of(sqlite3_value* value) {
  const auto* text = static_cast<const char*>(sqlite3_value_blob(value));
  return {text, static_cast<std::size_t>(sqlite3_value_bytes(value))};
}

}  // namespace inquest
