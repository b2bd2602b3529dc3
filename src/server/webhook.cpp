#include "server/webhook.h"

#include <algorithm>
#include <condition_variable>

#include "base/text.h"
#include "render/json/annotated_study_json.h"
#include "render/json/study_json.h"
#include "render/shared/study_words.h"

namespace inquest {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view baseline_subject = "baseline";

/// Truncates between UTF-8 characters, and marks the truncation with "...".
std::string truncate_sentence(const std::string& text) {
  constexpr std::size_t max_size = 1000;
  if (text.size() <= max_size) return text;
  const auto is_continuation = [](char c) { return (c & 0xc0) == 0x80; };
  std::size_t end = max_size;
  while (end > 0 && is_continuation(text[end])) --end;
  return text.substr(0, end) + "...";
}

/// Chat services read <...> as a link or a broadcast, and @name as a mention. A zero-width space disables a mention.
std::string escape_chat_markup(std::string_view text) {
  std::string escaped;
  for (const char c : text)
    escaped += c == '<' ? "&lt;" : c == '>' ? "&gt;" : c == '&' ? "&amp;" : c == '@' ? "@\u200b" : std::string(1, c);
  return escaped;
}

std::string event_body(std::string_view kind, const std::string& subject, const std::string& sentence,
                       const std::function<void(JsonWriter&)>& write_details) {
  JsonWriter json;
  json.object([&] {
    json.key("event").string(kind);
    json.key("id").string(subject);
    json.key("text").string(escape_chat_markup(truncate_sentence(sentence)));
    write_details(json);
  });
  return json.output();
}

}  // namespace

Webhook::Webhook(HttpClient client, StorePool& store, StudyCache& studies, Metrics& metrics, Log log)
    : client_(std::move(client)), store_(store), studies_(studies), metrics_(metrics), log_(std::move(log)) {
  store_.read([&](Store& cases) { std::ranges::move(cases.announced(), std::inserter(announced_, announced_.end())); });
  if (!announced_.contains(std::string(baseline_subject))) {
    std::vector<Event> existing = pending_events();
    existing.push_back({.subject = std::string(baseline_subject)});
    mark_announced(existing);
  }
  thread_ = std::jthread([this](const std::stop_token& stop) { watch(stop); });
}

std::vector<Webhook::Event> Webhook::pending_events() {
  const auto annotated = studies_.get({}, true);
  std::vector<Event> events;
  for (const SuspectHost& suspect : annotated->study.suspect_hosts) {
    const std::string subject = "host:" + suspect.host;
    if (announced_.contains(subject)) continue;
    const std::string sentence =
        fmt::format("New suspect host {} ({}). {}", suspect.host, verdict_name(suspect.verdict), suspect.reason);
    events.push_back({subject, event_body("suspect-host", subject, sentence, [&](JsonWriter& json) {
                        json.key("host").object([&] { write_suspect(json, suspect); });
                      })});
  }
  // A cluster that took over another's cases is no new bug.
  std::set<std::string> successors;
  store_.read([&](Store& cases) {
    for (const ClusterMove& move : cases.moves()) {
      if (announced_.contains("cluster:" + move.from) || successors.contains(move.from)) successors.insert(move.to);
    }
  });
  for (const ClusterStudy& studied : annotated->study.clusters) {
    const std::string subject = "cluster:" + studied.cluster.id;
    if (!studied.parent.empty() || announced_.contains(subject) || successors.contains(studied.cluster.id)) continue;
    const std::string sentence = fmt::format("New cluster {}: {}, with {} so far.", studied.cluster.id,
                                             cluster_title(studied.cluster), counted(studied.cluster.count, "case"));
    ClusterStudy entry = studied;
    entry.timeline.reset();
    events.push_back({subject, event_body("new-cluster", subject, sentence, [&](JsonWriter& json) {
                        json.key("cluster").object([&] { write_cluster_study(json, entry, false); });
                      })});
  }
  return events;
}

void Webhook::mark_announced(const std::vector<Event>& events) {
  std::vector<SideRecord> records;
  records.reserve(events.size());
  for (const Event& event : events) {
    announced_.insert(event.subject);
    records.emplace_back(Announcement{event.subject});
  }
  store_.write([&](Store& store) { store.add_records(records); });
}

void Webhook::deliver(const Event& event) {
  const auto count = [&](std::string_view outcome) {
    metrics_.add(Metric::webhook_events, 1, fmt::format("outcome=\"{}\"", outcome));
  };
  try {
    const HttpResponse response = client_.send({.content_type = "application/json", .body = event.body});
    // An event whose content the receiver rejects must not block later events.
    const bool rejected = response.status == 400 || response.status == 413 || response.status == 422;
    if (!response.ok() && !rejected) fail("{} answered with status {}", client_.url().origin(), response.status);
    if (rejected)
      log_(fmt::format("webhook: {} was rejected with status {}, and is dropped", event.subject, response.status));
    count(rejected ? "rejected" : "delivered");
  } catch (const Error&) {
    count("failed");
    throw;
  }
  mark_announced({event});
}

void Webhook::watch(const std::stop_token& stop) {
  constexpr std::chrono::seconds poll_interval = 1s;
  constexpr std::chrono::seconds max_backoff = 5min;
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any sleep;
  for (auto pause = poll_interval; !sleep.wait_for(lock, stop, pause, [&] { return stop.stop_requested(); });) {
    try {
      for (const Event& event : pending_events()) {
        if (!stop.stop_requested()) deliver(event);
      }
      pause = poll_interval;
    } catch (const std::exception& error) {
      log_(fmt::format("webhook: {}; the delivery will be retried", error.what()));
      pause = std::min(2 * pause, max_backoff);
    }
  }
}

}  // namespace inquest
