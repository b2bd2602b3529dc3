#include "server/serve.h"

#include <sys/signalfd.h>
#include <unistd.h>

#include <climits>
#include <csignal>
#include <cstdlib>

#include "app/study/fleet_file.h"
#include "collect/privileges.h"
#include "net/proxy.h"
#include "net/url.h"
#include "server/api.h"
#include "server/http/listener.h"
#include "server/uploads.h"
#include "server/webhook.h"

namespace inquest {
namespace {

constexpr int max_buffered_bodies = 8;
constexpr int max_dump_readers = 8;

void check(const ServerSettings& settings) {
  if (settings.tls_certificate.empty() != settings.tls_key.empty()) fail("give both --tls-cert and --tls-key");
  if (!settings.public_url.empty()) {
    const Url url = with_context("--public-url", [&] { return parse_url(settings.public_url); });
    if ((url.scheme != "http" && url.scheme != "https") || !url.password.empty() || !url.query.empty())
      fail("--public-url must be like https://crashes.example.org/inquest/, with no password and no query");
  }
  if (settings.max_body_mib < 1 || settings.max_body_mib > 1024) fail("--max-body must be from 1 to 1024");
  if (settings.requests_per_second < 0) fail("--rate-limit must be 0 or more");
  if (settings.timeout_seconds < 1 || settings.timeout_seconds > 3600) fail("--timeout must be from 1 to 3600");
  check_search_paths(settings.dumps.analysis.paths);
  find_account(settings.dumps.user);
}

/// Returns a file that becomes readable on SIGINT or SIGTERM. Call it before starting any thread, so that every thread
/// inherits the signal mask.
File stop_signals() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  File stop(signalfd(-1, &signals, SFD_CLOEXEC));
  if (stop.descriptor() < 0) fail("cannot watch for signals: {}", system_error_text());
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return stop;
}

std::optional<HttpClient> webhook_client(const ServerSettings& settings) {
  if (settings.webhook.empty()) return std::nullopt;
  return with_context("--webhook", [&] {
    const Url url = parse_url(settings.webhook);
    return HttpClient(
        url, {.ca_file = settings.webhook_ca_file, .deadline = std::chrono::seconds(10), .proxy = proxy_for(url)});
  });
}

/// It ends in a slash.
std::string page_url(const ServerSettings& settings, const std::string& listening) {
  std::string url = settings.public_url;
  if (url.empty()) {
    Url own = parse_url(listening);
    std::array<char, HOST_NAME_MAX + 1> name{};
    if ((own.host == "0.0.0.0" || own.host == "::") && gethostname(name.data(), HOST_NAME_MAX) == 0)
      own.host = name.data();
    url = own.origin();
  }
  return url.ends_with('/') ? url : url + "/";
}

std::vector<Route> upload_routes(Uploads& uploads, DumpReaders& readers) {
  using enum Uploads::Takes;
  return {
      {"POST", "/api/v1/cases", Role::uploader,
       [&](auto& request, auto&) { return uploads.receive(request, cases_and_host_reports); }},
      {"POST", "/api/v1/hosts", Role::uploader,
       [&](auto& request, auto&) { return uploads.receive(request, host_reports); }},
      {"POST", "/api/v1/dumps", Role::crash_reporter,
       [&](auto& request, auto&) { return uploads.receive_dump(request, readers); }},
  };
}

}  // namespace

void serve(const ServerSettings& settings, const std::function<void(const std::string&)>& ready, const Log& log) {
  check(settings);
  DumpReaders readers(settings.dumps, std::min(settings.jobs, max_dump_readers));
  const ListenAddress address = resolve_listen_address(settings.listen);
  const bool on_loopback = is_loopback(address.ip);
  const Access access(settings.access, on_loopback);
  const TlsContext tls = settings.tls_key.empty() ? nullptr : load_tls(settings.tls_certificate, settings.tls_key);
  if (!on_loopback && !tls) log("without --tls-cert, tokens and stack memory cross the network unencrypted");
  Warnings warnings;
  std::optional<Fleet> fleet =
      settings.fleet_file.empty() ? std::nullopt : std::optional(read_fleet(settings.fleet_file, warnings));
  for (const std::string& warning : warnings) log(warning);
  std::optional<HttpClient> webhook_target = webhook_client(settings);
  const std::int64_t max_body_size = std::int64_t{settings.max_body_mib} << 20;
  Listener listener(
      {address, tls, std::chrono::seconds(settings.timeout_seconds), max_buffered_bodies * max_body_size});

  StorePool store(settings.store);
  const File stop = stop_signals();
  Metrics metrics;
  Uploads uploads(store, metrics, max_body_size, settings.jobs);
  StudyCache studies(store, {.fleet = std::move(fleet), .machine = settings.machine}, metrics, stop);
  std::vector<Route> routes;
  for (const auto& group :
       {service_routes(store, studies, metrics, log), page_routes(store, access), upload_routes(uploads, readers),
        triage_routes(store, studies), cluster_routes(store, studies), release_routes(store, studies),
        case_routes(store, studies), host_routes(store, studies)}) {
    routes.insert(routes.end(), group.begin(), group.end());
  }
  Router router(std::move(routes), access, settings.requests_per_second, metrics, log);
  try {
    std::optional<Webhook> webhook;
    if (webhook_target)
      webhook.emplace(std::move(*webhook_target), page_url(settings, listener.url()), store, studies, metrics, log);
    ready(listener.url());
    listener.run([&](const Request& request) { return router.answer(request); }, stop);
  } catch (const Stopping&) {
    log("stopped before the first study had ended");
  }
  // A study only reads, and every write is on disk, so nothing is lost if the process ends under one.
  if (!studies.tasks().finish_by(std::chrono::steady_clock::now() + std::chrono::seconds(1)))
    std::quick_exit(EXIT_SUCCESS);
}

}  // namespace inquest
