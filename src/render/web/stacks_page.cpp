#include "render/web/stacks_page.h"

#include <map>

#include "base/text.h"
#include "render/json/results_json.h"
#include "render/shared/hang_sentences.h"
#include "render/shared/stack_summaries.h"

namespace inquest {
namespace embedded {
std::string_view stacks_html();
std::string_view stacks_js();
}  // namespace embedded
namespace {

/// From some waiters to what holds them up.
struct Arrow {
  std::string from;
  std::string site;
  std::string label;
  std::string to;
  std::string note;
  bool is_cause = false;
};

void write_arrow(JsonWriter& json, const Arrow& arrow) {
  json.key("from").string(arrow.from);
  json.key("site").string(arrow.site);
  json.key("label").string(arrow.label);
  json.key("to").string(arrow.to);
  json.key("note").string(arrow.note);
  json.key("is_cause").boolean(arrow.is_cause);
}

/// The whole target is too long for an arrow.
std::string short_target(const Wait& wait) {
  return wait.is_between_ranks() ? call_in_words(wait) : wait.kind == Wait::Kind::join ? "join" : wait_target(wait);
}

void write_cycle(JsonWriter& json, const FoldedStacks& stacks, const Deadlock& deadlock) {
  json.key("heading").string(deadlock_heading(stacks, deadlock));
  json.key("queued").integer(deadlock.queued.size());
  json.key("waits").objects(deadlock.cycle, [&](const Wait& wait) {
    write_arrow(json, {waiter_in_words(stacks, wait), wait.site, short_target(wait)});
  });
}

std::vector<std::string> alarms(const FoldedStacks& stacks) {
  std::vector<std::string> sentences = roll_call_sentences(stacks.ranks);
  for (const Culprit& culprit : stacks.culprits) sentences.push_back("Culprit: " + culprit.reason);
  for (const Stall& stall : stacks.stalls) sentences.push_back(stacks.sources[stall.source].name + ": " + stall.reason);
  for (const Outlier* outlier : unexplained_outliers(stacks)) sentences.push_back(outlier->reason);
  return sentences;
}

std::vector<Arrow> arrows(const FoldedStacks& stacks) {
  std::vector<Arrow> all;
  const auto add = [&](const std::vector<const Wait*>& waits, const std::string& to, const std::string& note) {
    for (const WaitingGroup& group : group_waits(stacks, waits))
      all.push_back({group.who, group.wait->site, short_target(*group.wait), to, note, true});
  };
  std::map<std::pair<bool, std::size_t>, std::vector<const Wait*>> victims;
  for (const Victim& victim : stacks.victims) victims[{victim.is_of_deadlock, victim.cause}].push_back(&victim.wait);
  for (const auto& [cause, waits] : victims) {
    const Culprit* culprit = cause.first ? nullptr : &stacks.culprits[cause.second];
    if (culprit == nullptr)
      add(waits, "the deadlock of", waiter_in_words(stacks, stacks.deadlocks[cause.second].cycle.front()));
    if (culprit != nullptr)
      add(waits,
          culprit->rank ? fmt::format("rank {}", *culprit->rank)
                        : fmt::format("thread {}", culprit->thread.value_or(0)),
          culprit->source ? culprit->site : "missing");
  }
  for (const Stall& stall : stacks.stalls)
    add(addresses_of(stall.waits), stall.may_end ? "a timed cycle" : "no thread is left", "");
  for (const ContendedLock& lock : stacks.locks) {
    const Wait& wait = lock.first;
    all.push_back({counted(lock.waiters.size(), "thread"), stacks.sources[lock.source].name, wait_target(wait),
                   wait.owner != 0          ? fmt::format("thread {}", wait.owner)
                   : wait.processes.empty() ? "owner unknown"
                                            : "process " + id_ranges(wait.processes),
                   wait.holder == Wait::Holder::thread || !wait.processes.empty() ? "" : holder_in_words(wait),
                   wait.holder == Wait::Holder::exited});
  }
  return all;
}

}  // namespace

std::string stacks_page(const FoldedStacks& stacks, const Warnings& warnings) {
  JsonWriter json;
  json.object([&] {
    json.key("headline").string(headline(stacks));
    json.key("warnings").strings(warnings);
    write_failures(json, stacks.failed);
    json.key("job").string(stacks.is_comparison ? "" : job_sentence(stacks));
    json.key("alarms").strings(alarms(stacks));
    json.key("cycles").objects(stacks.deadlocks,
                               [&](const Deadlock& deadlock) { write_cycle(json, stacks, deadlock); });
    json.key("arrows").objects(arrows(stacks), [&](const Arrow& arrow) { write_arrow(json, arrow); });
    json.key("stacks").objects(stacks.groups, [&](const StackGroup& group) {
      json.key("count").integer(group.threads.size());
      json.key("activity").string(activity_name(group.activity));
      json.key("where").string(group_location(stacks, group));
      json.key("path").strings(call_path(group));
    });
  });
  return fmt::format("{}<script type=\"application/json\" id=\"data\">{}</script>\n<script>\n{}</script>\n",
                     embedded::stacks_html(), json.output(), embedded::stacks_js());
}

}  // namespace inquest
