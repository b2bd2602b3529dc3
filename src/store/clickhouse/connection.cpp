#include "store/clickhouse/connection.h"

#include <algorithm>
#include <thread>

#include "base/scanner.h"

namespace inquest::clickhouse {
namespace {

// Without the first, an error in mid-answer comes with status 200; with the second on, a dead shard is passed over.
// PREWHERE would see rows that FINAL replaces.
constexpr std::string_view always = "/?wait_end_of_query=1&skip_unavailable_shards=0&optimize_move_to_prewhere=0";

/// ClickHouse's numbers for its errors.
namespace codes {
constexpr int unexpected_end = 32, table_exists = 57, database_exists = 82, unknown_user = 192, wrong_password = 193,
              password_required = 194, socket_timeout = 209, network_error = 210, memory_limit = 241, no_space = 243,
              no_connection = 279, authentication_failed = 516;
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
      return "a shard cannot be reached, so nothing is given rather than a part; try again when it is back";
    case codes::memory_limit:
      return "the query needs more memory than the server's max_memory_usage allows";
    case codes::no_space:
      return "a server's disk is full";
    default:
      return "ClickHouse refused";
  }
}

/// The server's own words, without its stack trace.
std::string shortened(std::string text, const std::string& password) {
  constexpr std::size_t longest = 400;
  for (std::size_t at = 0; !password.empty() && (at = text.find(password, at)) != std::string::npos; at += 3)
    text.replace(at, password.size(), "***");
  for (const char* noise : {"Stack trace", ", e.what() ="}) text.resize(std::min(text.size(), text.find(noise)));
  if (Scanner words(text); words.skip_past("DB::Exception: ")) text = std::string(words.rest());
  std::ranges::replace(text, '\n', ' ');
  return std::string(trim(text).substr(0, longest));
}

}  // namespace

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
    fail("{}: status {} is no answer of ClickHouse's; give its HTTP port, usually 8123: {}", location_.name,
         response.status, words);
  throw ServerError(fmt::format("{}: {} (code {}: {})", location_.name, meaning_of(code), code, words), code);
}

Answer Connection::send(std::string parameters, std::string body) const {
  Answer answer;
  HttpRequest request{.target = fmt::format("{}&database={}{}", always, location_.database, parameters),
                      .content_type = "application/octet-stream",
                      .body = std::move(body),
                      .sink = [&](std::string_view piece) { answer.append(piece); }};
  HttpResponse response;
  try {
    response = client_.send(std::move(request));
  } catch (const DeadlinePassed& error) {
    fail("{}: {}; the server or one of its shards may be frozen (`timeout=SECONDS` in the URL allows a query longer)",
         location_.name, error.what());
  } catch (const Error& error) {
    fail("{}: {}", location_.name, error.what());
  }
  if (!response.ok()) fail_with(response);
  answer.finish();
  return answer;
}

Answer Connection::select(const std::string& sql, std::string_view settings) const {
  return send(std::string(settings), sql + " FORMAT RowBinary");
}

Answer Connection::select_read_only(const std::string& sql, std::string_view format) const {
  return send("&readonly=1", fmt::format("{}\nFORMAT {}", sql, format));
}

void Connection::execute(const std::string& sql) const {
  // In spite of IF NOT EXISTS, an old server refuses to make what another client is making at that moment.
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
  constexpr std::size_t longest = 120'000;
  std::vector<std::string> lists;
  for (const std::string& item : items) {
    if (lists.empty() || lists.back().size() > longest) {
      lists.push_back(item);
    } else {
      lists.back().append(", ").append(item);
    }
  }
  return lists;
}

}  // namespace inquest::clickhouse
