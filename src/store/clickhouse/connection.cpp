#include "store/clickhouse/connection.h"

#include <algorithm>
#include <thread>

#include "base/scanner.h"

namespace inquest::clickhouse {
namespace {

// wait_end_of_query: without it, an error in the middle of a response comes with status 200.
// skip_unavailable_shards: a dead shard must be an error, not a partial result.
// optimize_move_to_prewhere: PREWHERE would see rows that FINAL replaces.
constexpr std::string_view common_settings =
    "/?wait_end_of_query=1&skip_unavailable_shards=0&optimize_move_to_prewhere=0";

/// ClickHouse's error codes.
namespace codes {
constexpr int unexpected_end = 32, table_exists = 57, database_exists = 82, read_only = 164, unknown_user = 192,
              wrong_password = 193, password_required = 194, socket_timeout = 209, network_error = 210,
              memory_limit = 241, no_space = 243, no_connection = 279, authentication_failed = 516;
}

std::string_view meaning_of(int code) {
  switch (code) {
    case codes::unknown_user:
    case codes::wrong_password:
    case codes::password_required:
    case codes::authentication_failed:
      return "the user or the password is wrong";
    case codes::unexpected_end:
    case codes::socket_timeout:
    case codes::network_error:
    case codes::no_connection:
      return "a shard cannot be reached, and a partial result would mislead; try again when the shard is back";
    case codes::read_only:
      return "the user is read-only; reading needs readonly=2, and writing needs readonly=0";
    case codes::memory_limit:
      return "the query needs more memory than the server's max_memory_usage allows";
    case codes::no_space:
      return "a server's disk is full";
    default:
      return "ClickHouse refused";
  }
}

/// The server's message, without the stack trace or the password.
std::string shortened(std::string text, const std::string& password) {
  constexpr std::size_t max_length = 400;
  for (std::size_t at = 0; !password.empty() && (at = text.find(password, at)) != std::string::npos; at += 3)
    text.replace(at, password.size(), "***");
  for (const char* noise : {"Stack trace", ", e.what() ="}) text.resize(std::min(text.size(), text.find(noise)));
  if (Scanner words(text); words.skip_past("DB::Exception: ")) text = std::string(words.rest());
  std::ranges::replace(text, '\n', ' ');
  return std::string(trim(text).substr(0, max_length));
}

}  // namespace

bool ServerError::is_read_only_violation() const {
  return code == codes::read_only;
}

Connection::Connection(Location location) : location_(std::move(location)), client_(location_.server, location_.http) {}

Connection Connection::outside_database() const {
  Location outside = location_;
  outside.database = "system";
  return Connection(outside);
}

void Connection::fail_with(const HttpResponse& response) const {
  Scanner body(response.body);
  const int code = body.skip("Code: ") ? static_cast<int>(body.number().value_or(0)) : 0;
  const std::string words = shortened(response.body, location_.server.password);
  if (code == 0)
    fail("{}: the response (status {}) is not from ClickHouse; give its HTTP port, usually 8123: {}", location_.name,
         response.status, words);
  throw ServerError(fmt::format("{}: {} (code {}: {})", location_.name, meaning_of(code), code, words), code);
}

Answer Connection::send(std::string parameters, std::string body) const {
  Answer answer;
  HttpRequest request{.target = fmt::format("{}&database={}{}", common_settings, location_.database, parameters),
                      .content_type = "application/octet-stream",
                      .body = std::move(body),
                      .sink = [&](std::string_view piece) { answer.append(piece); }};
  HttpResponse response;
  try {
    response = client_.send(std::move(request));
  } catch (const DeadlinePassed& error) {
    fail("{}: {}; the server or one of its shards may be frozen (`timeout=SECONDS` in the URL gives a query more time)",
         location_.name, error.what());
  } catch (const Error& error) {
    fail("{}: {}", location_.name, error.what());
  }
  if (!response.ok()) fail_with(response);
  answer.finish();
  return answer;
}

Answer Connection::select(const std::string& sql, std::string_view settings) const {
  // A condition may list a whole fleet's hosts.
  constexpr std::size_t usual_max_size = 250'000;
  const std::string room = sql.size() > usual_max_size ? fmt::format("&max_query_size={}", 2 * sql.size()) : "";
  return send(std::string(settings) + room, sql + " FORMAT RowBinary");
}

Answer Connection::select_read_only(const std::string& sql, std::string_view format) const {
  const std::string body = fmt::format("{}\nFORMAT {}", sql, format);
  if (!known_read_only_) {
    try {
      return send("&readonly=1", body);
    } catch (const ServerError& error) {
      // A read-only user may not change `readonly`, even to a stricter value, and has no need to.
      if (!error.is_read_only_violation() || !user_is_read_only()) throw;
    }
    known_read_only_ = true;
  }
  return send({}, body);
}

bool Connection::user_is_read_only() const {
  return select("SELECT value FROM system.settings WHERE name = 'readonly'").next<std::string>() != "0";
}

void Connection::execute(const std::string& sql) const {
  // Despite IF NOT EXISTS, an old server fails if another client is creating the same table or database.
  constexpr int attempts = 50;
  for (int attempt = 1;; ++attempt) {
    try {
      send({}, sql);
      return;
    } catch (const ServerError& error) {
      if (attempt == attempts || (error.code != codes::table_exists && error.code != codes::database_exists)) throw;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

void Connection::insert(std::string_view table, const RowWriter& rows) const {
  if (rows.bytes().empty()) return;
  send("&insert_distributed_sync=1&query=" + percent_encoded(fmt::format("INSERT INTO {} FORMAT RowBinary", table)),
       rows.bytes());
}

std::string literal(std::string_view text) {
  std::string sql = "'";
  for (const char c : text) {
    if (is_word_char(c) || c == '-' || c == '.') {
      sql += c;
    } else {
      sql += fmt::format("\\x{:02x}", static_cast<std::uint8_t>(c));
    }
  }
  return sql + "'";
}

std::vector<std::string> in_lists(std::span<const std::string> items) {
  constexpr std::size_t max_length = 120'000;
  std::vector<std::string> lists;
  for (const std::string& item : items) {
    if (lists.empty() || lists.back().size() > max_length) {
      lists.push_back(item);
    } else {
      lists.back().append(", ").append(item);
    }
  }
  return lists;
}

}  // namespace inquest::clickhouse
