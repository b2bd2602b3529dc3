#include <syslog.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "app/cases/case_choice.h"
#include "app/cases/environment.h"
#include "base/text.h"
#include "base/unicode.h"
#include "cli/collect_outcome.h"
#include "cli/config_file.h"
#include "collect/daemon.h"
#include "collect/follow.h"
#include "collect/kernel_handler.h"
#include "collect/watch.h"
#include "net/proxy.h"
#include "net/url.h"

namespace inquest {
namespace {

/// Values of --dump-mode. The kernel calls the second SUID_DUMP_USER.
constexpr int dump_mode_not_given = -1, ordinary_dump_mode = 1;
constexpr unsigned seconds_to_wait_and_spool = 180;

class Collect final : public Command {
 public:
  Collect() {
    name = "collect";
    summary = "Diagnose each crash on the host where it happens, and send its case to a server";
    examples = {"inquest collect --spool /var/spool/inquest --server https://crashes.example.org:8470 < core",
                "inquest collect --config /etc/inquest/collect.conf --print-core-pattern",
                "inquest collect --config /etc/inquest/collect.conf --daemon --watch /var/lib/systemd/coredump",
                "inquest collect --config /etc/inquest/collect.conf --daemon --follow journal",
                "inquest collect --config /etc/inquest/collect.conf --flush"};
    CollectSettings& s = settings_;
    options = {
        {"--spool", &s.spool, "DIR", "Where cases wait to be sent, and cores are kept"},
        {"--server", &s.server, "URL", "Where `inquest serve` listens"},
        {"--token-file", &s.token_file, "FILE", "The upload token"},
        {"--ca-file", &s.ca_file, "FILE", "The certificates to trust (default: the system's)"},
        {"--proxy", &s.proxy, "URL", "An HTTP proxy for the server (default: $http_proxy or $https_proxy)"},
        {"--label", &s.labels, "KEY=VALUE", "A label for every case and host report (repeatable)"},
        {"--watch", &s.watched, "DIR", "systemd-coredump's or apport's folder, for --daemon and --flush (repeatable)"},
        {"--follow", &s.followed, "LOG", "journal, kernel, or a log file, for --daemon and --flush (repeatable)"},
        {"--user", &s.user, "NAME", "The user that reads dumps when run as root (default: nobody)"},
        {"--no-memory", &no_memory_, "", "Keep none of the process's memory, and no core"},
        {"--spool-quota", &s.spool_quota_mib, "MIB",
         "Space for cases; beyond it, crashes are only counted (default: 256)"},
        {"--core-quota", &s.core_quota_mib, "MIB", "Space for kept cores (default: 4096)"},
        {"--cache-quota", &s.cache_quota_mib, "MIB", "Space for inflated debug information (default: 2048)"},
        {"--keep-cores", &s.cores_per_cluster, "N", "Cores to keep for each cluster (default: 3)"},
        {"--analysers", &s.analysers, "N", "How many dumps are analysed at once (default: 2)"},
        {"--cpu-share", &s.cpu_percent, "PERCENT", "Share of one CPU for each program's crashes (default: 10)"},
        {"--timeout", &s.timeout_seconds, "SECONDS", "Time limit for reading one dump (default: 300)"},
        {"--retry-for", &s.retry_seconds, "SECONDS", "How long --flush keeps trying (default: 10)"},
        {"--report-every", &s.report_seconds, "SECONDS", "How often --daemon reports the host (default: 3600)"}};
    add_environment_option(s.analysis);
    add_analysis_options(s.analysis);
    // The sandboxed child has no cache to download into, and a dying process should not wait for a download.
    std::erase_if(options, [](const Option& option) { return option.name == "--debuginfod"; });
    config_.govern(options);
    options.insert(
        options.end(),
        {{"--config", &config_path_, "FILE", "Any of the above, as lines of NAME = VALUE"},
         {"--pid", &pid_, "N", "The dying process (%P)"},
         {"--time", &time_, "TIME", "When it crashed (%t)"},
         {"--dump-mode", &dump_mode_, "N", "2 if the process was privileged, so its memory must not be kept (%d)"},
         {"--flush", &flush_, "", "Read no core; send what is in the spool"},
         {"--report-host", &report_host_, "", "Read no core; report this host and its labels to the server"},
         {"--daemon", &daemon_, "", "Read no core; watch, report and send until stopped"},
         {"--print-core-pattern", &print_pattern_, "", "Print the line for kernel.core_pattern, and change nothing"}});
  }

  ExitStatus run(Console& console) override {
    const bool silent = discard_unwritable_output();
    const auto log = [&](const std::string& text) {
      if (silent) syslog(LOG_DAEMON | LOG_WARNING, "%s", printable(text).c_str());
    };
    try {
      apply_settings(console.warnings);
      return print_pattern_ ? print_core_pattern(console) : work(console, log);
    } catch (const std::exception& error) {
      log(error.what());
      throw;
    }
  }

 private:
  void apply_settings(Warnings& warnings) {
    // --watch and --follow imply --daemon. In the config file they do not, because the kernel's handler reads the same
    // file.
    daemon_ = daemon_ || ((!settings_.watched.empty() || !settings_.followed.empty()) && !flush_);
    config_.apply(config_path_);
    settings_.analysis.keep_memory = !no_memory_;
    if (settings_.spool.empty()) fail("--spool is needed, as a flag or in the --config file");
    if (settings_.analysers == 0 || settings_.timeout_seconds == 0) fail("--analysers and --timeout must be 1 or more");
    if (pid_ < 0) fail("--pid must be a process's id");
    if (flush_ && settings_.server.empty()) fail("--flush needs --server");
    labels_from_flags(settings_.labels, "--label");
    check_environment_requests(settings_.analysis.environment_labels);
    // The kernel offers a core only once, so a missing symbols folder must not stop its handler.
    if (pid_ == 0) check_search_paths(settings_.analysis.paths);
    find_account(settings_.user);
    if (settings_.server.empty()) return;
    const Url url = with_context("--server", [&] { return parse_url(settings_.server); });
    if (url.scheme != "http" && url.scheme != "https") fail("--server: it must start with http:// or https://");
    if (!settings_.proxy.empty()) proxy_for(url, settings_.proxy);
    if (url.scheme == "http" && !is_loopback(url.host))
      warnings.push_back(fmt::format("{} is not encrypted, so cases and the token can be intercepted", url.origin()));
  }

  ExitStatus print_core_pattern(Console& console) const {
    for (const std::string& flag : config_.flags_given()) {
      if (flag != "--spool" || !config_path_.empty())
        fail("the kernel's line has no room for {}; put it in a --config file", flag);
    }
    const std::string pattern =
        config_path_.empty() ? core_pattern("--spool", settings_.spool) : core_pattern("--config", config_path_);
    console.print([&]<typename Out>(Out& out) {
      if constexpr (std::is_same_v<Out, TerminalText>) {
        out.line("kernel.core_pattern=" + pattern);
      } else {
        out.key("core_pattern").string(pattern);
      }
    });
    return exit_done;
  }

  Collected collect_piped(const Collector& collector, Warnings& warnings) const {
    Arrival arrival{.dump = take_standard_input(), .pid = pid_};
    if (dump_mode_ != dump_mode_not_given)
      arrival.dump_mode = dump_mode_ == ordinary_dump_mode ? DumpMode::ordinary : DumpMode::privileged;
    // The kernel's %t is Unix time, even where its ten digits could also be read as a date and an hour.
    const std::string time = parse_integer(time_) ? "@" + time_ : time_;
    if (!time.empty()) arrival.time = with_context("--time", [&] { return parse_time(time); });
    // The child has its own timeout. This one frees the analyser's slot if a file system hangs.
    alarm(static_cast<unsigned>(settings_.timeout_seconds) + seconds_to_wait_and_spool);
    Collected crash = with_context("the dump on standard input was not spooled",
                                   [&] { return collector.collect(std::move(arrival), warnings); });
    alarm(0);
    return crash;
  }

  ExitStatus work(Console& console, const std::function<void(const std::string&)>& log) const {
    const Collector collector(settings_);
    if (daemon_) {
      console.print_text({});  // Prints the warnings so far.
      run_daemon(collector, settings_,
                 [](const std::string& text) { std::fputs((printable(text) + "\n").c_str(), stderr); });
    }
    Scanned scanned = flush_ ? scan_with_one_wait(collector, settings_, console.warnings) : Scanned();
    if (flush_) LogFollower(collector, settings_, false).collect_new(scanned, console.warnings);
    if (!scanned.waiting.empty()) console.warnings.push_back(describe_waiting(scanned.waiting));
    CollectOutcome outcome{scanned.crashes, scanned.failed};
    if (report_host_) collector.report_host();
    if (!flush_ && !report_host_) outcome.crashes = {collect_piped(collector, console.warnings)};
    const Forwarded forwarded = collector.send(flush_ ? Effort::persistent : Effort::if_due);
    outcome.sent = forwarded.sent;
    outcome.failed.insert(outcome.failed.end(), forwarded.failed.begin(), forwarded.failed.end());
    outcome.waiting = collector.files_waiting();

    const std::size_t failures = outcome.failed.size() + (forwarded.problem.empty() ? 0 : 1);
    const ExitStatus status = flush_ ? exit_status(outcome.sent + outcome.crashes.size(), failures) : exit_done;
    std::string error;
    if (status == exit_failed) {
      error = forwarded.problem.empty() ? nothing_done(outcome.failed) : forwarded.problem;
    } else if (!forwarded.problem.empty()) {
      console.warnings.push_back("the spool will be sent later: " + forwarded.problem);
    }
    std::ranges::for_each(console.warnings, log);
    console.print([&](auto& out) { write_outcome(out, outcome); }, error);
    return status;
  }

  CollectSettings settings_;
  ConfigFile config_;
  std::string config_path_;
  std::string time_;
  int pid_ = 0;
  int dump_mode_ = dump_mode_not_given;
  bool no_memory_ = false;
  bool flush_ = false;
  bool report_host_ = false;
  bool daemon_ = false;
  bool print_pattern_ = false;
};

}  // namespace

std::unique_ptr<Command> collect_command() {
  return std::make_unique<Collect>();
}

}  // namespace inquest
