#include "net/http_client.h"

// Boost 1.74's chunk parser has an assertion that fails on valid input: an empty body whose last byte arrives late.
#define BOOST_DISABLE_ASSERTS
// Boost 1.74's Asio uses std::exchange without including <utility>.
#include <utility>

#include <algorithm>
#include <array>
#include <boost/asio/connect.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_static_buffer.hpp>
#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/write.hpp>
#include <cstdlib>
#include <limits>
#include <optional>
#include <sstream>

#include "base/base64.h"
#include "base/file.h"
#include "base/text.h"

namespace inquest {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;
using Parser = http::response_parser<http::buffer_body>;

constexpr std::size_t max_line_size = 8 << 10;
constexpr std::size_t max_header_size = 64 << 10;

std::string port_of(const Url& url) {
  return url.port != 0 ? std::to_string(url.port) : url.scheme == "https" ? "443" : "80";
}

std::string basic_credentials(const Url& url) {
  return "Basic " + to_base64(as_bytes(url.user + ":" + url.password));
}

/// OpenSSL knows only Debian's place for certificates, but the portable program runs on other systems too.
void trust_system_certificates(asio::ssl::context& context) {
  context.set_default_verify_paths();
  if (path_exists(X509_get_default_cert_file()) || std::getenv(X509_get_default_cert_file_env()) != nullptr) return;
  for (const char* bundle : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                             "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (path_exists(bundle) && SSL_CTX_load_verify_file(context.native_handle(), bundle) == 1) return;
  }
}

/// A TCP or TLS connection for one request. All its operations share one deadline.
class ClientConnection {
 public:
  ClientConnection(const Url& url, const HttpOptions& options) : url_(url), options_(options) {
    const Url& next = options.proxy ? *options.proxy : url;
    error_code error;
    const auto addresses = tcp::resolver(io_).resolve(next.host, port_of(next), error);
    if (!error) error = run([&](auto done) { asio::async_connect(socket_, addresses, done); });
    if (error && options.proxy) fail_because("cannot connect to the proxy " + next.origin());
    if (error) fail_because("cannot connect; check the host and the port, and that the server is running");
    socket_.set_option(tcp::no_delay(true));
    if (url.scheme != "https") return;
    if (options.proxy) open_tunnel(next);
    start_tls();
  }

  void write(std::string_view bytes) {
    const asio::const_buffer data(bytes.data(), bytes.size());
    if (run([&](auto done) { tls_ ? asio::async_write(*tls_, data, done) : asio::async_write(socket_, data, done); }))
      fail_because("the connection closed while the request was being sent");
  }

  /// Advances the parser by one step: the header, a chunk's size line, or a piece of the body. The step may consume at
  /// most `max_size` bytes. Beast's header limit is not enough: in Boost 1.74 it ignores fields already parsed.
  void parse_some(Parser& parser, std::size_t max_size) {
    for (;;) {
      const asio::const_buffer input = asio::buffer(buffer_.cdata(), max_size);
      error_code error = http::error::need_more;
      const std::size_t used = input.size() > 0 ? parser.put(input, error) : 0;
      buffer_.consume(used);
      max_size -= used;
      if (!error) return;
      if (error != http::error::need_more && error != http::error::header_limit)
        fail_because("the response is not valid HTTP: " + error.message());
      if (error == http::error::header_limit || buffer_.size() >= max_size) fail_header_limit();

      error = receive();
      if (!error) continue;
      // Closing the connection ends a body that has no stated length. Many servers send no TLS close_notify.
      if (parser.is_header_done() && (error == asio::error::eof || error == asio::ssl::error::stream_truncated))
        parser.put_eof(error);
      if (error) fail_because("the connection closed before a complete HTTP response arrived");
      return;
    }
  }

  [[noreturn]] void fail_header_limit() const {
    fail_because("the response's headers are longer than the limit of 64 KiB, or 8 KiB a line");
  }

 private:
  [[noreturn]] void fail_because(std::string_view cause) const { fail("{}: {}", url_.origin(), cause); }

  /// Starts an asynchronous operation and waits for its result. Only asynchronous operations can time out in Asio.
  template <typename Start>
  error_code run(const Start& start) {
    std::optional<error_code> result;
    start([&result](const error_code& error, const auto&...) { result = error; });
    io_.restart();
    io_.run_until(deadline_);
    if (result) return *result;
    throw DeadlinePassed(fmt::format("{}: no complete response arrived within {:g} s", url_.origin(),
                                     std::chrono::duration<double>(options_.deadline).count()));
  }

  error_code receive() {
    const asio::mutable_buffer space = buffer_.prepare(buffer_.max_size() - buffer_.size());
    return run([&](auto done) {
      const auto commit = [this, done](const error_code& error, std::size_t size) {
        buffer_.commit(size);
        done(error);
      };
      tls_ ? tls_->async_read_some(space, commit) : socket_.async_read_some(space, commit);
    });
  }

  void open_tunnel(const Url& proxy) {
    const std::string target = url_.authority() + (url_.port == 0 ? ":" + port_of(url_) : "");
    write(fmt::format("CONNECT {0} HTTP/1.1\r\nHost: {0}\r\n{1}\r\n", target,
                      proxy.user.empty() ? "" : "Proxy-Authorization: " + basic_credentials(proxy) + "\r\n"));
    Parser parser;
    parser.skip(true);
    parse_some(parser, max_header_size);
    // Bytes that came before the handshake must not pass for the server's.
    buffer_.clear();
    if (const unsigned status = parser.get().result_int(); status / 100 != 2)
      fail_because(fmt::format("the proxy {} answered {}", proxy.origin(), status));
  }

  void start_tls() {
    asio::ssl::context& context = tls_context_.emplace(asio::ssl::context::tls_client);
    SSL_CTX_set_min_proto_version(context.native_handle(), TLS1_2_VERSION);
    context.set_verify_mode(asio::ssl::verify_peer);
    if (options_.ca_file.empty()) {
      trust_system_certificates(context);
    } else if (SSL_CTX_load_verify_file(context.native_handle(), options_.ca_file.c_str()) != 1) {
      fail_because("the CA file holds no certificate in PEM form");
    }
    SSL* const session = tls_.emplace(socket_, context).native_handle();
    const char* const host = url_.host.c_str();
    SSL_set_tlsext_host_name(session, host);
    const error_code error = run([&](auto done) { tls_->async_handshake(asio::ssl::stream_base::client, done); });
    const std::string untrusted = "the server's certificate is not trusted: ";
    if (const long verdict = SSL_get_verify_result(session); verdict != X509_V_OK)
      fail_because(untrusted + X509_verify_cert_error_string(verdict));
    X509* const certificate = SSL_get0_peer_certificate(session);
    if (error || certificate == nullptr)
      fail_because("the TLS handshake failed; check that the server uses TLS on this port");
    if (X509_check_ip_asc(certificate, host, 0) != 1 &&
        X509_check_host(certificate, host, 0, X509_CHECK_FLAG_ALWAYS_CHECK_SUBJECT, nullptr) != 1)
      fail_because(untrusted + "it is for another host");
  }

  const Url& url_;
  const HttpOptions& options_;
  std::chrono::steady_clock::time_point deadline_ = std::chrono::steady_clock::now() + options_.deadline;
  asio::io_context io_;
  tcp::socket socket_{io_};
  std::optional<asio::ssl::context> tls_context_;
  std::optional<asio::ssl::stream<tcp::socket&>> tls_;
  boost::beast::flat_static_buffer<max_header_size> buffer_;
};

std::string request_target(const Url& url, const std::string& suffix) {
  std::string target = url.path;
  if (target.ends_with('/') && suffix.starts_with('/')) target.pop_back();
  target += suffix;
  if (!target.starts_with('/')) target.insert(0, "/");
  return url.query.empty() ? target : target + (contains(target, "?") ? "&" : "?") + url.query;
}

std::string request_header(const Url& url, const HttpOptions& options, const HttpRequest& request) {
  http::request<http::empty_body> message;
  message.method_string(request.method);
  const bool is_for_proxy = options.proxy && url.scheme == "http";
  message.target((is_for_proxy ? url.origin() : "") + request_target(url, request.target));
  if (is_for_proxy && !options.proxy->user.empty())
    message.set(http::field::proxy_authorization, basic_credentials(*options.proxy));
  for (const auto& [name, value] : request.headers) message.set(name, value);
  message.set(http::field::host, url.authority());
  message.set(http::field::user_agent, "inquest");
  message.set(http::field::accept, "*/*");
  if (!request.content_type.empty()) message.set(http::field::content_type, request.content_type);
  if (!options.bearer_token.empty()) {
    message.set(http::field::authorization, "Bearer " + options.bearer_token);
  } else if (!url.user.empty()) {
    message.set(http::field::authorization, basic_credentials(url));
  }
  message.content_length(request.body.size());
  message.keep_alive(false);
  std::ostringstream text;
  text << message.base();
  return text.str();
}

HttpResponse read_response(ClientConnection& connection, const HttpRequest& request, const Url& url,
                           std::uint64_t max_body_size) {
  Parser parser;
  parser.header_limit(max_header_size);
  parser.body_limit(std::numeric_limits<std::uint64_t>::max());
  parser.skip(request.method == "HEAD");
  connection.parse_some(parser, max_header_size);
  HttpResponse response{.status = static_cast<int>(parser.get().result_int())};
  if (parser.get().reason().size() > max_line_size) connection.fail_header_limit();
  for (const auto& field : parser.get()) {
    if (field.name_string().size() + field.value().size() > max_line_size) connection.fail_header_limit();
    response.headers[to_lower(std::string(field.name_string()))] = std::string(field.value());
  }
  std::array<char, max_line_size> piece{};
  while (!parser.is_done()) {
    parser.get().body().data = piece.data();
    parser.get().body().size = piece.size();
    connection.parse_some(parser, piece.size());
    const std::string_view received(piece.data(), piece.size() - parser.get().body().size);
    if (request.sink && response.ok()) {
      if (!received.empty()) request.sink(received);
    } else if (response.body.append(received).size() > max_body_size) {
      fail("{}: the response is longer than the limit of {} bytes", url.origin(), with_commas(max_body_size));
    }
  }
  return response;
}

}  // namespace

HttpClient::HttpClient(Url url, HttpOptions options) : url_(std::move(url)), options_(std::move(options)) {
  if (url_.scheme != "http" && url_.scheme != "https")
    fail("{}: the URL must start with http:// or https://", url_.origin());
  if (!std::ranges::all_of(options_.bearer_token, [](char c) { return c > ' ' && c < 0x7f; }))
    fail("a token must be printable ASCII, with no spaces");
  if (!options_.ca_file.empty()) with_context(options_.ca_file, [&] { File::open(options_.ca_file); });
}

HttpResponse HttpClient::send(HttpRequest request) const {
  try {
    ClientConnection connection(url_, options_);
    connection.write(request_header(url_, options_, request));
    // The body can be large, so it is freed before the response is read.
    if (!request.body.empty()) connection.write(std::exchange(request.body, {}));
    for (;;) {
      HttpResponse response = read_response(connection, request, url_, options_.max_response_size);
      const bool is_interim = response.status / 100 == 1;
      if (!is_interim) return response;
    }
  } catch (const boost::system::system_error& error) {
    fail("{}: {}", url_.origin(), error.code().message());
  }
}

}  // namespace inquest
