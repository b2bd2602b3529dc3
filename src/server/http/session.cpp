#include "server/http/session.h"

#include <algorithm>

#include "base/text.h"
#include "server/http/wire.h"

namespace inquest {
namespace {

constexpr std::size_t longest_post_path = 512;

/// The library's own reading of a query loses the middle of `label=region=west`.
Fields parse_query(std::string_view target) {
  Fields query;
  const auto decoded = [](std::string_view text) { return httplib::detail::decode_url(std::string(text), true); };
  const std::size_t mark = target.find('?');
  if (mark == std::string_view::npos) return query;
  for (const std::string_view field : split(target.substr(mark + 1), '&')) {
    const std::string_view name = field.substr(0, field.find('='));
    if (!name.empty())
      query.emplace_back(decoded(name), decoded(field.substr(std::min(name.size() + 1, field.size()))));
  }
  return query;
}

/// cpp-httplib parses each request and writes its answer. Its own connection loop is not used: it has no deadlines,
/// and it takes the unread body of a refused request for the next request.
class Session final : httplib::Server {
 public:
  Session(Connection& connection, SessionCommons& commons)
      : connection_(connection), commons_(commons), wire_(connection) {
    // Only a POST route is handed a reader for the body; the length keeps long paths from the route's expression.
    set_pre_routing_handler([this](const httplib::Request& parsed, httplib::Response& response) {
      if (parsed.method == "POST" && parsed.path.size() <= longest_post_path) return HandlerResponse::Unhandled;
      answer(response, nullptr);
      return HandlerResponse::Handled;
    });
    Post("[^]*", [this](const httplib::Request&, httplib::Response& response, const httplib::ContentReader& reader) {
      answer(response, &reader);
    });
    set_post_routing_handler([this](const httplib::Request&, httplib::Response& response) {
      response.headers.erase("Keep-Alive");
      response.headers.erase("Connection");
      if (!reusable_) response.set_header("Connection", "close");
    });
    set_error_handler(Handler([](const httplib::Request&, httplib::Response& response) {
      if (response.body.empty())
        response.set_content(Refusal(response.status, "this is not valid HTTP/1.1").reply().body, "application/json");
    }));
  }

  void run() {
    try {
      while (!commons_.stopping && wire_.receive_head()) {
        connection_.set_waiting(false);
        reusable_ = false;
        bool closed = false;
        const bool sent = process_request(wire_, false, closed, [this](httplib::Request& parsed) { adopt(parsed); });
        if (!sent || closed || !reusable_) break;
        connection_.set_waiting(true);
      }
    } catch (const Refusal& refusal) {
      const Reply reply = refusal.reply();
      connection_.renew_patience();
      connection_.write(
          fmt::format("HTTP/1.1 {} Refused\r\nConnection: close\r\nContent-Type: {}\r\n"
                      "Content-Length: {}\r\n\r\n{}",
                      reply.status, reply.type, reply.body.size(), reply.body));
    }
    connection_.finish();
  }

 private:
  /// Copies the request, and hides from the library the headers on which it would act without limits.
  void adopt(httplib::Request& parsed) {
    request_ = {.method = parsed.method == "HEAD" ? "GET" : parsed.method,
                .path = parsed.path,
                .query = parse_query(parsed.target),
                .peer = connection_.peer()};
    for (const auto& [name, value] : parsed.headers) {
      const auto [entry, is_new] = request_.headers.emplace(to_lower(name), value);
      if (!is_new) entry->second += "," + value;
    }
    for (const char* name : {"Content-Encoding", "Content-Type", "Expect", "Accept-Encoding"})
      parsed.headers.erase(name);
    // It would prefer Brotli, at a level that takes seconds.
    if (contains(request_.header("accept-encoding"), "gzip")) parsed.set_header("Accept-Encoding", "gzip");
    reusable_ = request_.header("transfer-encoding").empty() &&
                (request_.header("content-length").empty() || request_.header("content-length") == "0");
  }

  void answer(httplib::Response& response, const httplib::ContentReader* reader) {
    std::int64_t held = 0;
    request_.read_body = [&](std::size_t limit) {
      if (reader == nullptr) throw Refusal(414, "the path is too long");
      return read_body(*reader, limit, held);
    };
    Reply reply = commons_.handler(request_);
    commons_.body_room += held;
    if (commons_.stopping || to_lower(request_.header("connection")) == "close") reusable_ = false;
    response.status = reply.status;
    response.body = std::move(reply.body);
    response.set_header("Content-Type", reply.type);
    for (const auto& [name, value] : reply.headers) response.set_header(name, value);
  }

  /// Whether the body comes in chunks. Refuses a length that is missing, doubtful or too great.
  bool check_framing(std::size_t limit, const Refusal& too_large) const {
    const std::string_view length = request_.header("content-length");
    if (const std::string coding = to_lower(request_.header("transfer-encoding")); !coding.empty()) {
      if (coding != "chunked" || !length.empty()) throw Refusal(400, "give either Content-Length or chunks");
      return true;
    }
    if (length.empty()) throw Refusal(411, "the request needs a Content-Length");
    if (!std::all_of(length.begin(), length.end(), is_digit)) throw Refusal(400, "Content-Length is not a number");
    if (std::cmp_greater(parse_integer(length).value_or(INT64_MAX), limit)) throw too_large;
    return false;
  }

  std::string read_body(const httplib::ContentReader& reader, std::size_t limit, std::int64_t& held) {
    const Refusal too_large(413, fmt::format("the body is larger than {} bytes", with_commas(limit)));
    const bool chunked = check_framing(limit, too_large);
    connection_.renew_patience();
    if (to_lower(request_.header("expect")) == "100-continue") connection_.write("HTTP/1.1 100 Continue\r\n\r\n");
    const std::size_t room_for_chunk_sizes = limit / 8 + 1024;
    wire_.allow_body(limit + room_for_chunk_sizes);
    std::string body;
    bool has_room = true;
    const bool complete = reader([&](const char* bytes, std::size_t size) {
      body.append(bytes, size);
      held += static_cast<std::int64_t>(size);
      has_room = (commons_.body_room -= static_cast<std::int64_t>(size)) >= 0;
      return has_room && body.size() <= limit;
    });
    if (body.size() > limit || wire_.allowance_spent()) throw too_large;
    if (!has_room) throw Refusal(503, "too many uploads are under way", {{"Retry-After", "5"}});
    if (connection_.timed_out()) throw Refusal(408, "the body arrived too slowly");
    if (!complete || (chunked && !wire_.ended_with_last_chunk()))
      throw Refusal(400, "the body is cut off or malformed");
    reusable_ = true;
    return body;
  }

  Connection& connection_;
  SessionCommons& commons_;
  Wire wire_;
  Request request_;
  /// Whether all of the request has been read, so that what follows is another.
  bool reusable_ = false;
};

}  // namespace

void run_session(Connection& connection, SessionCommons& commons) {
  Session(connection, commons).run();
}

}  // namespace inquest
