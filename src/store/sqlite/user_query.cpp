#include "store/sqlite/user_query.h"

#include <sqlite3.h>

#include <algorithm>

#include "arch/architecture.h"
#include "base/text.h"
#include "codec/case_codec.h"
#include "store/columns.h"
#include "store/sqlite/views.h"

namespace inquest {
namespace {

int allow_only_reading(void* /*unused*/, int action, const char* first, const char* /*second*/,
                       const char* /*database*/, const char* /*trigger*/) {
  const std::string name = to_lower(first != nullptr ? first : "");
  const bool describes = action == SQLITE_PRAGMA && (name == "table_info" || name == "table_list" ||
                                                     name == "integrity_check" || name == "quick_check");
  // SQLite asks this when it first sets up a table-valued function such as json_each.
  const bool declares = action == SQLITE_UPDATE && name == "sqlite_master";
  const bool reads =
      action == SQLITE_SELECT || action == SQLITE_READ || action == SQLITE_FUNCTION || action == SQLITE_RECURSIVE;
  return reads || describes || declares ? SQLITE_OK : SQLITE_DENY;
}

/// Restricts the connection to reading and adds word(), until it is destroyed.
class UserSession {
 public:
  explicit UserSession(Database& database) : database_(database) {
    sqlite3_create_function(database.handle(), "word", 2, SQLITE_UTF8, this, call_word, nullptr, nullptr);
    sqlite3_set_authorizer(database.handle(), allow_only_reading, nullptr);
  }
  UserSession(const UserSession&) = delete;
  UserSession& operator=(const UserSession&) = delete;
  ~UserSession() {
    sqlite3_set_authorizer(database_.handle(), nullptr, nullptr);
    sqlite3_create_function(database_.handle(), "word", 2, SQLITE_UTF8, nullptr, nullptr, nullptr, nullptr);
  }

 private:
  std::optional<std::uint64_t> word(const std::string& id, Address address) {
    if (id != loaded_id_) {
      Rows rows = database_.select("SELECT observed FROM case_blobs JOIN case_details USING (n) WHERE id = ?", id);
      loaded_ = rows.next() ? decode_observed(rows.blob(0)) : Observed();
      loaded_id_ = id;
    }
    const MemoryBlock* block = find_range(loaded_.memory, address);
    const Architecture* architecture = loaded_.process.architecture;
    if (block == nullptr || architecture == nullptr || block->end - address < architecture->pointer_size)
      return std::nullopt;
    return ByteReader(block->bytes, "saved memory").seek(address - block->start).read_word(architecture->pointer_size);
  }

  static void call_word(sqlite3_context* context, int /*count*/, sqlite3_value** arguments) {
    const auto text = [&](int i) {
      const auto* characters = reinterpret_cast<const char*>(sqlite3_value_text(arguments[i]));
      return std::string(characters != nullptr ? characters : "");
    };
    const bool is_number = sqlite3_value_type(arguments[1]) == SQLITE_INTEGER;
    const std::optional<Address> address = is_number                   ? sqlite3_value_int64(arguments[1])
                                           : text(1).starts_with("0x") ? parse_hex(text(1))
                                                                       : std::nullopt;
    try {
      const auto value =
          address ? static_cast<UserSession*>(sqlite3_user_data(context))->word(text(0), *address) : std::nullopt;
      if (value) sqlite3_result_int64(context, static_cast<std::int64_t>(*value));
    } catch (const std::exception& error) {
      sqlite3_result_error(context, error.what(), -1);
    }
  }

  Database& database_;
  std::string loaded_id_;
  Observed loaded_;
};

using Statement = std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)>;

Statement prepare_next(Database& database, const char*& sql) {
  sqlite3_stmt* prepared = nullptr;
  const int status = sqlite3_prepare_v2(database.handle(), sql, -1, &prepared, &sql);
  Statement statement(prepared, sqlite3_finalize);
  const bool writes_to_view =
      status == SQLITE_ERROR && contains(sqlite3_errmsg(database.handle()), "because it is a view");
  if (status == SQLITE_AUTH || writes_to_view || (statement && sqlite3_stmt_readonly(prepared) == 0)) {
    fail("`sql` is read-only: give it a SELECT");
  }
  if (status != SQLITE_OK) fail("the query is not valid: {}", sqlite3_errmsg(database.handle()));
  return statement;
}

SqlValue value_at(sqlite3_stmt* statement, const Rows& rows, int column, bool is_address) {
  switch (sqlite3_column_type(statement, column)) {
    case SQLITE_INTEGER:
      return is_address ? SqlValue(hex(rows.integer(column))) : rows.integer(column);
    case SQLITE_FLOAT:
      return sqlite3_column_double(statement, column);
    case SQLITE_TEXT:
      return rows.text(column);
    case SQLITE_BLOB:
      return hex_bytes(rows.blob(column));
    default:
      return {};
  }
}

/// Whether the whole expression is one call of word().
bool is_word_call(std::string_view name) {
  if (!name.starts_with("word(")) return false;
  int depth = 0;
  for (std::size_t i = 0; i < name.size(); ++i) {
    if (name[i] == '(') ++depth;
    if (name[i] == ')' && --depth == 0) return i + 1 == name.size();
  }
  return false;
}

}  // namespace

QueryResult run_user_query(Database& database, const std::string& sql) {
  const UserSession session(database);
  const char* rest = sql.c_str();
  const Statement statement = prepare_next(database, rest);
  if (!statement) fail("the query is empty");
  if (prepare_next(database, rest)) fail("give one statement at a time");

  QueryResult result;
  std::vector<bool> is_address;
  for (int i = 0; i < sqlite3_column_count(statement.get()); ++i) {
    const std::string& name = result.columns.emplace_back(sqlite3_column_name(statement.get(), i));
    is_address.push_back(is_address_column(name) || is_word_call(name));
  }
  for (Rows rows(database, statement.get()); rows.next();) {
    check_result_size(result);
    auto& row = result.rows.emplace_back();
    for (std::size_t i = 0; i < result.columns.size(); ++i)
      row.push_back(value_at(statement.get(), rows, static_cast<int>(i), is_address[i]));
  }
  return result;
}

std::vector<std::int64_t> rows_where(Database& database, const std::string& condition) {
  const UserSession session(database);
  const std::string sql = fmt::format("SELECT case_row FROM (SELECT f.n AS case_row, {}) AS cases WHERE ({}\n)",
                                      cases_view_body(), condition);
  const char* rest = sql.c_str();
  const Statement statement = with_context("--where", [&] { return prepare_next(database, rest); });
  if (*rest != 0) fail("--where: give one condition");
  std::vector<std::int64_t> found;
  for (Rows rows(database, statement.get()); rows.next();) found.push_back(rows.integer(0));
  std::ranges::sort(found);
  return found;
}

}  // namespace inquest
