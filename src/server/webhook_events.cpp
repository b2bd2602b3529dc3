#include "server/webhook_events.h"

#include "base/short_name.h"
#include "base/unicode.h"
#include "model/triage.h"
#include "net/url.h"
#include "render/json/study_json.h"
#include "render/shared/study_sentences.h"
#include "signature/function_name.h"
#include "signature/runtime_frames.h"

namespace inquest {
namespace {

/// Chat services read <...> as a link or a broadcast, and @name as a mention. A zero-width space disables a mention.
std::string escape_chat_markup(std::string_view text) {
  std::string escaped;
  for (const char c : text)
    escaped += c == '<' ? "&lt;" : c == '>' ? "&gt;" : c == '&' ? "&amp;" : c == '@' ? "@\u200b" : std::string(1, c);
  return escaped;
}

/// One line, without a terminal's colour codes or any other control character.
std::string cleaned(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    if (text.starts_with("\x1b[")) {
      const auto* last = std::find_if(text.begin() + 2, text.end(), is_letter);
      text = {last == text.end() ? last : last + 1, text.end()};
      continue;
    }
    plain += static_cast<std::uint8_t>(text.front()) < ' ' || text.front() == '\x7f' ? ' ' : text.front();
    text.remove_prefix(1);
  }
  const std::vector<std::string_view> words = split_words(plain);
  return printable(join({words.begin(), words.end()}, " "));
}

/// From the innermost frame of the program's own code.
std::vector<std::string> top_frames(StorePool& pool, const Cluster& cluster) {
  constexpr std::size_t max_frames = 5;
  std::vector<std::string> labels;
  pool.read([&](Store& store) {
    // The study may be older than a `prune`.
    if (store.case_ids(cluster.example.id, 1) != std::vector{cluster.example.id}) return;
    const Case example = store.load(cluster.example.id);
    const std::vector<Frame>& frames = example.derived.crashing_frames();
    const Frame* own = RuntimeFrames(store.runtime_frames()).innermost_own(frames);
    for (const Frame& frame : std::span(frames).subspan(own != nullptr ? own - frames.data() : 0)) {
      if (labels.size() < max_frames) labels.push_back(cleaned(short_name(site_label(frame))));
    }
  });
  return labels;
}

struct Message {
  std::string_view kind;
  std::string subject;
  std::string sentence;
  std::string url;
  std::vector<std::string> frames;
};

std::string body_of(const Message& message, const std::function<void(JsonWriter&)>& write_details) {
  constexpr std::size_t max_sentence_size = 1000;
  const std::string stack = message.frames.empty() ? "" : " Top frames: " + join(message.frames, " \u2190 ") + ".";
  JsonWriter json;
  json.object([&] {
    json.key("event").string(message.kind);
    json.key("id").string(message.subject);
    json.key("text").string(escape_chat_markup(clipped(cleaned(message.sentence), max_sentence_size) + stack) + " " +
                            message.url);
    json.key("url").string(message.url);
    json.key("frames").strings(message.frames);
    write_details(json);
  });
  return json.output();
}

WebhookEvent cluster_event(Message message, const ClusterStudy& studied, StorePool& store) {
  return {message.subject, [message, &studied, &store]() mutable {
            message.frames = top_frames(store, studied.cluster);
            ClusterStudy entry = studied;
            entry.timeline.reset();
            return body_of(message, [&](JsonWriter& json) {
              json.key("cluster").object([&] { write_cluster_study(json, entry, false); });
            });
          }};
}

WebhookEvent host_event(const std::string& subject, const SuspectHost& suspect, const std::string& page_url) {
  const Message message{
      "suspect-host", subject,
      fmt::format("New suspect host {} ({}). {}", suspect.host, verdict_name(suspect.verdict), suspect.reason),
      page_url + "#/hosts/" + percent_encoded(suspect.host)};
  return {subject, [message, &suspect] {
            return body_of(message,
                           [&](JsonWriter& json) { json.key("host").object([&] { write_suspect(json, suspect); }); });
          }};
}

}  // namespace

std::vector<WebhookEvent> unannounced_events(const AnnotatedStudy& annotated, const std::set<std::string>& announced,
                                             StorePool& store, const std::string& page_url) {
  std::vector<WebhookEvent> events;
  for (const SuspectHost& suspect : annotated.study->suspect_hosts) {
    if (const std::string subject = "host:" + suspect.host; !announced.contains(subject))
      events.push_back(host_event(subject, suspect, page_url));
  }
  // A cluster that took over another's cases is no new bug.
  std::set<std::string> successors;
  store.read([&](Store& cases) {
    for (const ClusterMove& move : cases.moves()) {
      if (announced.contains("cluster:" + move.from) || successors.contains(move.from)) successors.insert(move.to);
    }
  });
  for (const ClusterStudy& studied : annotated.study->clusters) {
    const Cluster& cluster = studied.cluster;
    const auto add = [&](std::string_view kind, const std::string& subject, std::string_view lead,
                         const std::string& rest) {
      const std::string sentence = fmt::format("{} {}: {}{}", lead, cluster.id, cluster_title(cluster), rest);
      events.push_back(cluster_event({kind, subject, sentence, page_url + "#/clusters/" + percent_encoded(cluster.id)},
                                     studied, store));
    };
    if (!studied.parent.empty()) continue;
    if (const std::string subject = "cluster:" + cluster.id;
        !announced.contains(subject) && !successors.contains(cluster.id))
      add("new-cluster", subject, "New cluster", fmt::format(", with {} so far.", counted(cluster.count, "case")));
    if (!studied.fix || !is_back_again(studied, annotated.histories)) continue;
    // Each fix that fails is an event of its own.
    const auto is_fix = [](const ClusterNote& note) { return note.status == ClusterStatus::fixed; };
    const std::string subject = fmt::format(
        "back:{}:{}", cluster.id, std::ranges::count_if(history_of(studied, annotated.histories)->notes, is_fix));
    if (!announced.contains(subject))
      add("back-again", subject, "Back again, cluster", ". " + fix_sentence(*studied.fix));
  }
  return events;
}

}  // namespace inquest
