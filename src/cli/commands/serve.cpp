#include "server/serve.h"

#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <mutex>

#include "base/unicode.h"
#include "cli/command.h"
#include "cli/study_flags.h"

namespace inquest {
namespace {

class Serve final : public Command {
 public:
  Serve() {
    name = "serve";
    summary = "Receive cases and dumps from a fleet, and show them in a browser and through an HTTP API";
    examples = {"inquest serve --db fleet.db",
                "inquest serve --db fleet.db --listen 0.0.0.0:8470 --upload-token-file upload.tokens \\\n"
                "    --read-token-file read.tokens --tls-cert cert.pem --tls-key key.pem"};
    options = {
        {"--listen", &settings_.listen, "HOST:PORT", "Where to listen (default: 127.0.0.1:8470; port 0 picks one)"},
        {"--upload-token-file", &settings_.access.upload_token_file, "FILE", "Tokens that may upload, one a line"},
        {"--read-token-file", &settings_.access.read_token_file, "FILE", "Tokens that may read and triage"},
        {"--tls-cert", &settings_.tls_certificate, "FILE", "Serve HTTPS, with this PEM certificate and its chain"},
        {"--tls-key", &settings_.tls_key, "FILE", "The certificate's PEM key"},
        {"--allow-host", &settings_.access.allowed_hosts, "NAME",
         "The server's public name behind a proxy (repeatable)"},
        {"--max-body", &settings_.max_body_mib, "MIB", "The largest upload, as sent and inflated (default: 32)"},
        {"--rate-limit", &settings_.requests_per_second, "N",
         "Requests a second from one address (default: 200; 0 for no limit)"},
        {"--timeout", &settings_.timeout_seconds, "SECONDS", "How long to wait for a silent client (default: 15)"},
        {"--fleet", &settings_.fleet_file, "FILE", "A CSV of the hosts that ran (default: the collectors' reports)"},
        machine_option(settings_.machine),
        {"--webhook", &settings_.webhook, "URL",
         "Where to post new clusters, clusters that are back, and suspect hosts (default: $INQUEST_WEBHOOK)"},
        {"--public-url", &settings_.public_url, "URL",
         "The page's address, for the webhook's links (default: where it listens)"},
        {"--webhook-ca", &settings_.webhook_ca_file, "FILE",
         "The certificates to trust for the webhook (default: the system's)"},
        {"--user", &settings_.dumps.user, "NAME",
         "The user that reads uploaded dumps when run as root (default: nobody)"},
    };
    add_search_options(settings_.dumps.analysis.paths);
    // An uploaded dump is read in a sandbox, which has no cache to download into.
    std::erase_if(options, [](const Option& option) { return option.name == "--debuginfod"; });
    if (const char* url = std::getenv("INQUEST_WEBHOOK")) settings_.webhook = url;
  }

  ExitStatus run(Console& console) override {
    settings_.store = console.store;
    settings_.jobs = console.jobs;
    const auto ready = [&](const std::string& url) {
      console.print([&]<typename Out>(Out& out) {
        if constexpr (std::is_same_v<Out, TerminalText>) {
          out.add("Listening on ").line(url, Style::name);
        } else {
          out.key("url").string(url);
        }
      });
    };
    serve(settings_, ready, [this](const std::string& message) { warn(message); });
    return exit_done;
  }

 private:
  /// A full disk fails every upload with the same message, so a repeated message is printed only once a minute.
  void warn(const std::string& message) {
    const std::scoped_lock lock(mutex_);
    const Time now = std::time(nullptr);
    if (message == last_warning_ && now < last_warned_ + 60) return;
    last_warning_ = message;
    last_warned_ = now;
    std::fputs(fmt::format("warning: {}\n", printable(message)).c_str(), stderr);
  }

  ServerSettings settings_;
  std::mutex mutex_;
  std::string last_warning_;
  Time last_warned_ = 0;
};

}  // namespace

std::unique_ptr<Command> serve_command() {
  return std::make_unique<Serve>();
}

}  // namespace inquest
