#include "collect/follow.h"

#include <algorithm>

#include "base/hash.h"
#include "base/scanner.h"
#include "collect/sandbox.h"

namespace inquest {
namespace {

/// The file has the number of lines that have been read, a space, and the source's position.
std::string state_name(const std::string& followed) {
  return "followed." + hash_in_hex(followed, 16);
}

}  // namespace

LogFollower::LogFollower(const Collector& collector, const CollectSettings& settings, bool is_daemon)
    : collector_(collector), settings_(settings), is_daemon_(is_daemon) {
  for (const std::string& name : settings.followed) logs_.push_back({name});
}

void LogFollower::open(Followed& log) const {
  constexpr std::size_t max_state_size = 4096;
  const std::optional<File> file = collector_.spool().subdirectory("state").open(state_name(log.name));
  Bytes state(max_state_size);
  Scanner text(as_text(ByteView(state).first(file ? file->read_at(0, state) : 0)));
  log = {.name = log.name, .lines_before = static_cast<std::uint64_t>(text.number().value_or(0))};
  log.source = open_log_source(log.name, std::string(trim(text.rest())), is_daemon_);
}

bool LogFollower::collect_from(Followed& log, Scanned& result, Warnings& warnings) const {
  constexpr int max_rounds_waited = 2;
  constexpr std::size_t backlog_size = 8 << 20;
  if (!log.source) open(log);
  const std::string fresh = log.source->read_new();
  log.pending += fresh;
  if (log.pending.empty()) return false;
  const bool has_backlog = fresh.size() >= backlog_size;
  const AnalysedLog analysed = analyse_log_in_sandbox({log.pending, log.source->name(), log.lines_before}, settings_);
  if (analysed.ends_within_report && (has_backlog || (is_daemon_ && !fresh.empty())) &&
      ++log.rounds_waited <= max_rounds_waited)
    return has_backlog;

  for (const SerializedCase& crash : analysed.crashes) result.crashes.push_back(collector_.spool_case(crash, warnings));
  for (const std::string& warning : analysed.warnings) warnings.push_back(log.name + ": " + warning);
  log.lines_before += static_cast<std::uint64_t>(std::ranges::count(log.pending, '\n'));
  log.pending.clear();
  log.rounds_waited = 0;
  collector_.spool().subdirectory("state").write_durably(
      state_name(log.name), fmt::format("{} {}", log.lines_before, log.source->position()));
  return has_backlog || !is_daemon_;
}

void LogFollower::collect_new(Scanned& result, Warnings& warnings) {
  if (logs_.empty()) return;
  const File lock = collector_.spool().subdirectory("state").lock("following");
  for (Followed& log : logs_) {
    try {
      // A log that grows without pause must not keep --flush from ending, or the daemon from sending.
      constexpr int max_chunks = 1000;
      for (int chunks = 0; chunks < max_chunks && collect_from(log, result, warnings);) ++chunks;
    } catch (const Error& error) {
      // The next round starts again from the recorded position, so nothing is lost.
      log.source.reset();
      result.failed.push_back({log.name, error.what()});
    }
  }
}

}  // namespace inquest
