#include "net/http_client.h"

#include <httplib.h>

#include <algorithm>
#include <memory>

#include "base/text.h"
#include "net/client_wire.h"
#include "net/deadline.h"

namespace inquest {
namespace {

std::string failure_text(httplib::Error error, long verdict) {
  switch (error) {
    case httplib::Error::Connection:
    case httplib::Error::ConnectionTimeout:
      return "cannot connect; check the host and the port, and that the server is running";
    case httplib::Error::SSLConnection:
      return "the TLS handshake failed; check that the server speaks TLS on this port";
    case httplib::Error::SSLLoadingCerts:
      return "the CA file holds no certificate in PEM form";
    case httplib::Error::SSLServerVerification:
      return fmt::format("the server's certificate is not trusted: {}",
                         verdict != X509_V_OK ? X509_verify_cert_error_string(verdict) : "it is for another host");
    case httplib::Error::Write:
      return "the connection closed while the request was being sent";
    default:
      return "the connection closed before a whole HTTP answer came";
  }
}

template <typename Client>
class Bounded final : public Client {
 public:
  Bounded(const Url& url, int usual_port, bool& overran)
      : Client(url.host, url.port != 0 ? url.port : usual_port), overran_(overran) {}

 private:
  bool process_socket(const typename Client::Socket& socket, std::function<bool(httplib::Stream&)> exchange) override {
    ClientWire wire(socket.sock, socket.ssl);
    const bool done = exchange(wire);
    overran_ = wire.overran();
    return done;
  }

  bool& overran_;
};

/// The library's own reading of a URL takes no IPv6 address that has a letter in it.
std::unique_ptr<httplib::ClientImpl> client_for(const Url& url, bool& overran) {
  constexpr int http_port = 80;
  constexpr int https_port = 443;
  if (url.scheme == "https") return std::make_unique<Bounded<httplib::SSLClient>>(url, https_port, overran);
  return std::make_unique<Bounded<httplib::ClientImpl>>(url, http_port, overran);
}

long verdict_on_certificate(const httplib::ClientImpl& client) {
  const auto* secure = dynamic_cast<const httplib::SSLClient*>(&client);
  return secure != nullptr ? secure->get_openssl_verify_result() : X509_V_OK;
}

void configure(httplib::ClientImpl& client, const Url& url, const HttpOptions& options) {
  // The deadline comes first; these only replace the library's shorter defaults.
  const auto later = options.deadline + std::chrono::seconds(1);
  client.set_connection_timeout(later);
  client.set_read_timeout(later);
  client.set_write_timeout(later);
  client.set_url_encode(false);
  client.set_decompress(false);
  client.set_tcp_nodelay(true);
  if (!options.ca_file.empty()) client.set_ca_cert_path(options.ca_file);
  if (!options.bearer_token.empty()) {
    client.set_bearer_token_auth(options.bearer_token);
  } else if (!url.user.empty()) {
    client.set_basic_auth(url.user, url.password);
  }
}

std::string whole_target(const Url& url, const std::string& target) {
  std::string whole = url.path;
  if (whole.ends_with('/') && target.starts_with('/')) whole.pop_back();
  whole += target;
  if (!whole.starts_with('/')) whole.insert(0, "/");
  return url.query.empty() ? whole : whole + (contains(whole, "?") ? "&" : "?") + url.query;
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
  const PipeSignalBlock no_signal;
  SocketDeadline deadline(options_.deadline);
  bool overran = false;
  const std::unique_ptr<httplib::ClientImpl> client = client_for(url_, overran);
  configure(*client, url_, options_);
  client->set_socket_options([&](int socket) { deadline.watch(socket); });

  HttpResponse response;
  std::exception_ptr stopped;
  httplib::Request sent;
  sent.method = request.method;
  sent.path = whole_target(url_, request.target);
  sent.body = std::move(request.body);
  sent.set_header("User-Agent", "inquest");
  if (!request.content_type.empty()) sent.set_header("Content-Type", request.content_type);
  sent.response_handler = [&](const httplib::Response& start) {
    response.status = start.status;
    return true;
  };
  sent.content_receiver = [&](const char* data, std::size_t size, std::uint64_t /*offset*/, std::uint64_t /*total*/) {
    try {
      if (request.sink && response.ok()) {
        request.sink({data, size});
      } else if (response.body.append(data, size).size() > options_.max_response_size) {
        fail("{}: the answer is longer than the limit of {} bytes", url_.origin(),
             with_commas(options_.max_response_size));
      }
    } catch (...) {
      stopped = std::current_exception();
    }
    return !stopped;
  };

  httplib::Response received;
  httplib::Error error = httplib::Error::Success;
  const bool whole = client->send(sent, received, error);
  if (stopped) std::rethrow_exception(stopped);
  if (overran) fail("{}: the answer's headers are longer than the limit of 64 KiB, or 8 KiB a line", url_.origin());
  // An answer with no stated length looks whole when the deadline cuts it off.
  if (deadline.has_passed()) {
    throw DeadlinePassed(fmt::format("{}: no whole answer came within {:g} s", url_.origin(),
                                     std::chrono::duration<double>(options_.deadline).count()));
  }
  if (!whole) fail("{}: {}", url_.origin(), failure_text(error, verdict_on_certificate(*client)));
  response.status = received.status;
  for (const auto& [name, value] : received.headers) response.headers[to_lower(name)] = value;
  return response;
}

}  // namespace inquest
