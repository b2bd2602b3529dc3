#include "server/http/session.h"

// Boost 1.74's chunk parser has an assertion that fails on valid input: an empty body whose last byte arrives late.
#define BOOST_DISABLE_ASSERTS
// Boost 1.74's Asio uses std::exchange without including <utility>.
#include <utility>

#include <libdeflate.h>

#include <algorithm>
#include <boost/beast/core/flat_static_buffer.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <limits>
#include <memory>
#include <optional>
#include <sstream>

#include "base/text.h"
#include "net/url.h"

namespace inquest {
namespace {

namespace http = boost::beast::http;
using boost::system::error_code;
using Parser = http::request_parser<http::string_body>;

constexpr std::size_t max_request_line_size = 8 << 10;
constexpr std::size_t max_header_size = 32 << 10;

Request to_request(const http::request_header<>& header, const std::string& peer) {
  const std::string target(header.target());
  const std::string method(header.method_string());
  if (method.size() + target.size() + std::string_view("  HTTP/1.1\r\n").size() > max_request_line_size)
    throw Refusal(414, "the request line is longer than 8 KiB");
  const std::size_t mark = std::min(target.find('?'), target.size());
  Request request{.method = method == "HEAD" ? "GET" : method,
                  .path = percent_decoded(target.substr(0, mark)),
                  .query = parse_query(target.substr(std::min(mark + 1, target.size()))),
                  .peer = peer};
  for (const auto& field : header) {
    const std::string value(field.value());
    if (value.empty()) continue;
    const auto [entry, is_new] = request.headers.emplace(to_lower(std::string(field.name_string())), value);
    if (!is_new) entry->second += "," + value;
  }
  const std::string coding = to_lower(request.header("transfer-encoding"));
  if (!coding.empty() && coding != "chunked") throw Refusal(400, "Transfer-Encoding must be chunked");
  return request;
}

/// Beast reports a Content-Length that overflows 64 bits as malformed, but the client needs to hear 413.
bool has_overflowing_length(std::string_view header) {
  constexpr std::string_view name = "content-length:";
  if (to_lower(header.substr(0, name.size())) != name) return false;
  const std::string_view value = trim(header.substr(name.size(), header.find('\r') - name.size()));
  return value.size() > std::numeric_limits<std::uint64_t>::digits10 && std::ranges::all_of(value, is_digit);
}

std::string gzip(std::string_view text) {
  constexpr int level = 6;
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> compressor(
      libdeflate_alloc_compressor(level), libdeflate_free_compressor);
  if (!compressor) throw std::bad_alloc();
  std::string out(libdeflate_gzip_compress_bound(compressor.get(), text.size()), '\0');
  out.resize(libdeflate_gzip_compress(compressor.get(), text.data(), text.size(), out.data(), out.size()));
  return out;
}

class Session {
 public:
  Session(Connection& connection, const std::string& peer, SharedState& shared)
      : connection_(connection), peer_(peer), shared_(shared) {}

  /// Returns whether the connection can take another request.
  bool serve_request() {
    options_ = {};
    std::optional<Reply> reply;
    try {
      reply = handle_request();
    } catch (const Refusal& refusal) {
      reply = refusal.reply();
    }
    return reply && send(std::move(*reply)) && options_.keep_alive;
  }

 private:
  struct ResponseOptions {
    bool keep_alive = false;
    bool gzip = false;
    bool omit_body = false;
  };

  /// Advances the parser by one step: the header, a chunk's size line, or a piece of the body. The bytes consumed are
  /// subtracted from `budget`; exceeding it gives buffer_overflow. Beast's own limits are not enough: they do not count
  /// chunk framing, and in Boost 1.74 the header limit ignores fields already parsed.
  error_code parse_some(Parser& parser, std::size_t& budget) {
    for (;;) {
      const boost::asio::const_buffer input = boost::asio::buffer(buffer_.cdata(), budget);
      error_code error = http::error::need_more;
      const std::size_t used = input.size() > 0 ? parser.put(input, error) : 0;
      buffer_.consume(used);
      budget -= used;
      if (error == http::error::header_limit) return http::error::buffer_overflow;
      if (error != http::error::need_more) return error;
      if (buffer_.size() >= std::min(budget, buffer_.max_size())) return http::error::buffer_overflow;
      const auto space = buffer_.prepare(buffer_.max_size() - buffer_.size());
      const std::size_t received = connection_.read({static_cast<char*>(space.data()), space.size()});
      if (received == 0) return http::error::partial_message;
      buffer_.commit(received);
    }
  }

  /// Returns false if no request arrives.
  bool read_header(Parser& parser) {
    connection_.restart_timeout();
    std::size_t budget = max_header_size;
    const error_code error = parse_some(parser, budget);
    if (!error) return true;
    if (error == http::error::partial_message) {
      if (connection_.timed_out() && parser.got_some()) throw Refusal(408, "the request arrived too slowly");
      return false;
    }
    if (error == http::error::buffer_overflow)
      throw Refusal(431, "the request line and headers are longer than 32 KiB");
    // The unparsed input starts at the line that failed.
    const std::string_view unparsed(static_cast<const char*>(buffer_.cdata().data()), buffer_.size());
    if (has_overflowing_length(unparsed)) throw Refusal(413, "Content-Length is too large");
    constexpr char tls_handshake_record = 0x16;
    if (unparsed.starts_with(tls_handshake_record)) throw Refusal(400, "this server does not use TLS; use http://");
    throw Refusal(400, "this is not valid HTTP/1.1: " + error.message());
  }

  /// `reserved` counts the bytes taken from the shared memory budget, which the caller gives back.
  std::string read_body(Parser& parser, const Request& request, std::size_t limit, std::int64_t& reserved) {
    const auto too_large = [&] {
      return Refusal(413, fmt::format("the body is larger than {} bytes", with_commas(limit)));
    };
    if (!parser.chunked() && !parser.content_length()) throw Refusal(411, "the request needs a Content-Length");
    if (parser.content_length().value_or(0) > limit) throw too_large();
    parser.body_limit(limit);
    connection_.restart_timeout();
    if (to_lower(request.header("expect")) == "100-continue") connection_.write("HTTP/1.1 100 Continue\r\n\r\n");
    const std::size_t max_chunk_framing = limit / 8 + 1024;
    for (std::size_t budget = limit + max_chunk_framing; !parser.is_done();) {
      const error_code error = parse_some(parser, budget);
      if (error == http::error::body_limit || error == http::error::buffer_overflow) throw too_large();
      if (error && connection_.timed_out()) throw Refusal(408, "the body arrived too slowly");
      if (error) throw Refusal(400, "the body is truncated or malformed");
      const std::int64_t added = std::ssize(parser.get().body()) - reserved;
      reserved += added;
      if (shared_.free_body_bytes.fetch_sub(added) < added)
        throw Refusal(503, "too many uploads are in progress", {{"Retry-After", "5"}});
    }
    return std::move(parser.get().body());
  }

  std::optional<Reply> handle_request() {
    Parser parser;
    parser.header_limit(max_header_size);
    // The route sets the real limit when it reads the body.
    parser.body_limit(std::numeric_limits<std::uint64_t>::max());
    if (!read_header(parser)) return std::nullopt;
    connection_.idle = false;
    options_.omit_body = parser.get().method() == http::verb::head;
    Request request = to_request(parser.get(), peer_);
    options_.gzip = contains(request.header("accept-encoding"), "gzip");
    std::int64_t reserved = 0;
    request.read_body = [&](std::size_t limit) { return read_body(parser, request, limit, reserved); };
    Reply reply = shared_.handler(request);
    shared_.free_body_bytes += reserved;
    // An unread body must never be parsed as the next request. A 411 means that a body of unknown length may follow.
    options_.keep_alive = parser.is_done() && reply.status != 411 && parser.keep_alive() && !shared_.stopping;
    return reply;
  }

  bool send(Reply reply) {
    http::response<http::empty_body> response;
    response.result(reply.status);
    response.set(http::field::content_type, reply.type);
    response.set(http::field::connection, options_.keep_alive ? "keep-alive" : "close");
    for (const auto& [name, value] : reply.headers) response.insert(name, value);
    if (options_.gzip) {
      reply.body = gzip(reply.body);
      response.set(http::field::content_encoding, "gzip");
    }
    response.content_length(reply.body.size());
    std::ostringstream header;
    header << response.base();
    connection_.restart_timeout();
    return connection_.write(options_.omit_body ? header.str() : header.str() + reply.body);
  }

  Connection& connection_;
  const std::string& peer_;
  SharedState& shared_;
  ResponseOptions options_;
  boost::beast::flat_static_buffer<64 << 10> buffer_;
};

}  // namespace

void run_session(Connection& connection, const std::string& peer, SharedState& shared) {
  Session session(connection, peer, shared);
  while (!shared.stopping && session.serve_request()) connection.idle = true;
}

}  // namespace inquest
