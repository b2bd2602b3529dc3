#include "server/http/listener.h"

// Boost 1.74's Asio uses std::exchange without including <utility>.
#include <utility>

#include <poll.h>

#include <algorithm>
#include <array>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/write.hpp>
#include <list>
#include <optional>
#include <thread>

#include "base/text.h"
#include "net/url.h"
#include "server/http/session.h"

namespace inquest {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;
using Clock = std::chrono::steady_clock;

constexpr std::size_t max_connections = 512;
constexpr int min_bytes_per_second = 4000;
constexpr std::chrono::milliseconds retry_interval{20};

/// A socket whose reads and writes time out. Each byte transferred extends the deadline a little, so neither a silent
/// client nor a very slow one can hold a thread. Beast's timeouts do not fit: they close the socket before a 408 can
/// be sent.
class TimedSocket : public tcp::socket {
 public:
  TimedSocket(tcp::socket&& accepted, std::chrono::seconds timeout)
      : tcp::socket(std::move(accepted)), timeout_(timeout) {
    non_blocking(true);
    set_option(tcp::no_delay(true));
  }

  void restart_timeout() { deadline_ = Clock::now() + timeout_; }
  bool timed_out() const { return timed_out_; }

  template <typename Buffers>
  std::size_t read_some(const Buffers& buffers, error_code& error) {
    return transfer(POLLIN, error, [&] { return receive(buffers, 0, error); });
  }

  template <typename Buffers>
  std::size_t write_some(const Buffers& buffers, error_code& error) {
    return transfer(POLLOUT, error, [&] { return send(buffers, 0, error); });
  }

  /// Stops sending, and discards input until the client closes or the deadline passes. Closing a socket with unread
  /// input would reset the connection, and the client might never see the response.
  void drain() {
    ::shutdown(native_handle(), SHUT_WR);
    std::array<char, 16 << 10> discarded{};
    error_code error;
    while (!error && wait_for(POLLIN)) receive(asio::buffer(discarded), 0, error);
  }

 private:
  bool wait_for(short events) {
    pollfd watched{native_handle(), events, 0};
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline_ - Clock::now()).count();
    timed_out_ = left <= 0 || poll(&watched, 1, static_cast<int>(left)) == 0;
    return !timed_out_;
  }

  template <typename Attempt>
  std::size_t transfer(short events, error_code& error, const Attempt& attempt) {
    std::size_t size = attempt();
    while (error == asio::error::would_block && wait_for(events)) size = attempt();
    const std::chrono::microseconds earned(size * 1'000'000 / min_bytes_per_second);
    deadline_ = std::min(deadline_ + earned, Clock::now() + timeout_);
    return size;
  }

  std::chrono::seconds timeout_;
  Clock::time_point deadline_ = Clock::now() + timeout_;
  bool timed_out_ = false;
};

/// An accepted connection, and the thread that serves it.
class Client final : public Connection {
 public:
  Client(tcp::socket&& accepted, std::chrono::seconds timeout, std::optional<asio::ssl::context>& tls,
         SharedState& shared)
      : socket_(std::move(accepted), timeout) {
    if (tls) tls_.emplace(socket_, *tls);
    thread_ = std::jthread([this, &shared] { serve(shared); });
  }

  bool is_done() const { return done_; }
  /// Wakes the serving thread, which then ends. Any thread may call this.
  void disconnect() { ::shutdown(socket_.native_handle(), SHUT_RDWR); }

  void restart_timeout() override { socket_.restart_timeout(); }
  bool timed_out() const override { return socket_.timed_out(); }

  std::size_t read(std::span<char> out) override {
    const asio::mutable_buffer space(out.data(), out.size());
    error_code error;
    return tls_ ? tls_->read_some(space, error) : socket_.read_some(space, error);
  }

  bool write(std::string_view bytes) override {
    const asio::const_buffer data(bytes.data(), bytes.size());
    error_code error;
    return (tls_ ? asio::write(*tls_, data, error) : asio::write(socket_, data, error)) == bytes.size();
  }

 private:
  void serve(SharedState& shared) {
    try {
      if (tls_) tls_->handshake(asio::ssl::stream_base::server);
      run_session(*this, socket_.remote_endpoint().address().to_string(), shared);
      idle = true;
      socket_.restart_timeout();
      if (tls_) send_close_notify();
      socket_.drain();
    } catch (const std::exception&) {
      // The handshake failed, the client has gone, or memory ran out.
      disconnect();
    }
    done_ = true;
  }

  void send_close_notify() {
    // Without this flag, OpenSSL waits for the client's close_notify.
    SSL_set_shutdown(tls_->native_handle(), SSL_RECEIVED_SHUTDOWN);
    error_code ignored;
    tls_->shutdown(ignored);  // NOLINT(bugprone-unused-return-value)
  }

  TimedSocket socket_;
  std::optional<asio::ssl::stream<TimedSocket&>> tls_;
  std::atomic<bool> done_ = false;
  std::jthread thread_;
};

}  // namespace

ListenAddress resolve_listen_address(const std::string& authority) {
  const std::size_t colon = authority.rfind(':');
  const std::int64_t port = colon == std::string::npos ? -1 : parse_integer(authority.substr(colon + 1)).value_or(-1);
  const std::string host = host_of(authority);
  if (!std::in_range<std::uint16_t>(port) || host.empty())
    fail("--listen needs an address and a port, such as 127.0.0.1:8470 or [::1]:8470, not '{}'", authority);
  asio::io_context io;
  error_code error;
  const auto found = tcp::resolver(io).resolve(host == "localhost" ? "127.0.0.1" : host, "0", error);
  if (error) fail("cannot listen on {}: {}", authority, error.message());
  return {found.begin()->endpoint().address().to_string(), static_cast<std::uint16_t>(port)};
}

struct Listener::State {
  /// Never run: all socket operations are synchronous.
  asio::io_context io;
  tcp::acceptor acceptor{io};
  std::optional<asio::ssl::context> tls;
  std::chrono::seconds timeout{};
  SharedState shared;
  /// Oldest first.
  std::list<Client> clients;

  void remove_finished_clients() {
    clients.remove_if([](const Client& client) { return client.is_done(); });
  }

  /// At the limit, closes the oldest idle connection, so that idle clients cannot lock others out.
  bool make_room() {
    if (clients.size() < max_connections) return true;
    const auto oldest = std::ranges::find_if(clients, [](const Client& client) { return client.idle.load(); });
    if (oldest == clients.end()) return false;
    oldest->disconnect();
    // Joining the thread could block on a request that has only just arrived.
    for (int i = 0; i < 100 && !oldest->is_done(); ++i) std::this_thread::sleep_for(retry_interval / 100);
    return oldest->is_done();
  }

  bool try_accept() {
    try {
      if (!make_room()) return false;
      clients.emplace_back(acceptor.accept(), timeout, tls, shared);
      return true;
    } catch (const std::exception&) {
      // No descriptor, thread or memory is available.
      return false;
    }
  }
};

Listener::Listener(const ListenerSettings& settings) : state_(std::make_unique<State>()) {
  const auto& [ip, port] = settings.address;
  try {
    state_->acceptor = tcp::acceptor(state_->io, tcp::endpoint(asio::ip::make_address(ip), port));
    // Both keep accept() from blocking when a client disconnects first.
    state_->acceptor.non_blocking(true);
    state_->acceptor.set_option(tcp::acceptor::enable_connection_aborted(true));
  } catch (const boost::system::system_error& error) {
    fail("cannot listen on {}: {}", Url{.host = ip, .port = port}.authority(), error.code().message());
  }
  if (settings.tls) {
    // Asio's context takes ownership of one reference.
    SSL_CTX_up_ref(settings.tls.get());
    state_->tls.emplace(settings.tls.get());
  }
  state_->timeout = settings.timeout;
  state_->shared.free_body_bytes = settings.max_buffered_bytes;
}

Listener::~Listener() = default;

std::string Listener::url() const {
  const tcp::endpoint bound = state_->acceptor.local_endpoint();
  return Url{.scheme = state_->tls ? "https" : "http", .host = bound.address().to_string(), .port = bound.port()}
      .origin();
}

void Listener::run(Handler handler, const File& stop) {
  constexpr int cleanup_interval_ms = 200;
  State& state = *state_;
  state.shared.handler = std::move(handler);
  std::array<pollfd, 2> watched = {{{state.acceptor.native_handle(), POLLIN, 0}, {stop.descriptor(), POLLIN, 0}}};
  while (watched[1].revents == 0) {
    const int ready = poll(watched.data(), watched.size(), state.clients.empty() ? -1 : cleanup_interval_ms);
    state.remove_finished_clients();
    if (ready > 0 && watched[0].revents != 0 && !state.try_accept()) std::this_thread::sleep_for(retry_interval);
  }
  state.acceptor.close();
  state.shared.stopping = true;
  for (; !state.clients.empty(); state.remove_finished_clients()) {
    for (Client& client : state.clients) {
      if (client.idle) client.disconnect();
    }
    std::this_thread::sleep_for(retry_interval);
  }
}

}  // namespace inquest
