#include "render/json/stacks_json.h"

#include <array>
#include <set>
#include "base/text.h"
#include "render/json/frames_json.h"
#include "render/json/results_json.h"

namespace inquest {
namespace {

void write_ids(JsonWriter& json, const std::vector<ThreadId>& ids) {
  json.array(ids, [&](ThreadId id) { json.integer(id); });
}

void write_lock(JsonWriter& json, const Wait& wait) {
  constexpr auto holders = std::to_array<std::string_view>(
      {"thread", "exited", "readers", "other-process", "unknown", "parent-at-fork", "processes", "unknown"});
  json.key("kind").string(wait_kind_name(wait.kind));
  json.key("address").address(wait.address);
  json.key("name").text(wait.name);
  json.key("holder").string(holders.at(static_cast<std::size_t>(wait.holder)));
  json.key("owner").integer(wait.owner != 0 ? std::optional(wait.owner) : std::nullopt);
  json.key("target").string(wait_target(wait));
  if (!wait.processes.empty()) write_ids(json.key("processes"), wait.processes);
  if (!wait.is_between_ranks()) return;
  json.key("call").string(wait.label);
  json.key("communicator").text(wait.name);
  json.key("peer").integer(wait.peer);
  json.key("tag").integer(wait.tag);
}

void write_wait(JsonWriter& json, const FoldedStacks& stacks, const Wait& wait) {
  json.key("source").string(stacks.sources[wait.source].name);
  json.key("rank").integer(stacks.sources[wait.source].rank);
  json.key("thread").integer(wait.thread);
  write_lock(json, wait);
  json.key("site").text(wait.site);
}

void write_waiters(JsonWriter& json, const FoldedStacks& stacks, std::size_t source, const std::vector<Wait>& waits) {
  std::set<std::int64_t> ranks;
  for (const Wait& wait : waits) {
    if (const auto rank = stacks.sources[wait.source].rank) ranks.insert(*rank);
  }
  json.key("source").string(stacks.sources[source].name);
  json.key("threads").array(waits, [&](const Wait& wait) { json.integer(wait.thread); });
  write_ids(json.key("ranks"), {ranks.begin(), ranks.end()});
  json.key("waits").objects(waits, [&](const Wait& wait) { write_wait(json, stacks, wait); });
}

void write_group(JsonWriter& json, const FoldedStacks& stacks, const StackGroup& group) {
  json.key("count").integer(group.threads.size());
  if (stacks.is_comparison) {
    json.key("before").integer(group.before);
    json.key("after").integer(group.threads.size() - group.before);
  }
  json.key("activity").string(activity_name(group.activity));
  json.key("mpi_call").text(group.mpi_call);
  if (group.state != 0) json.key("state").string({&group.state, 1});
  json.key("incomplete").text(group.incomplete);
  write_frames(json.key("frames"), group.frames, false);
  json.key("threads").objects(group.threads, [&](const ThreadReference& thread) {
    json.key("source").string(stacks.sources[thread.source].name);
    json.key("id").integer(thread.id);
    if (thread.name != 0) json.key("name").string(stacks.thread_names[thread.name]);
    if (thread.stuck) json.key("stuck").boolean(*thread.stuck);
    if (thread.no_progress) json.key("no_progress").boolean(*thread.no_progress);
    if (thread.holds_gil) json.key("holds_gil").boolean(true);
    if (thread.wait != 0) json.key("waits_for").object([&] { write_lock(json, stacks.waits[thread.wait - 1]); });
  });
}

}  // namespace

void write_answers(JsonWriter& json, const FoldedStacks& stacks) {
  json.key("summary").string(stacks.summary);
  json.key("deadlocks").objects(stacks.deadlocks, [&](const Deadlock& deadlock) {
    write_waiters(json, stacks, deadlock.source, deadlock.cycle);
    write_ids(json.key("queued"), deadlock.queued);
  });
  json.key("stalls").objects(stacks.stalls, [&](const Stall& stall) {
    write_waiters(json, stacks, stall.source, stall.waits);
    json.key("reason").string(stall.reason);
    json.key("may_end").boolean(stall.may_end);
  });
  json.key("culprits").objects(stacks.culprits, [&](const Culprit& culprit) {
    json.key("source").text(culprit.source ? stacks.sources[*culprit.source].name : "");
    json.key("rank").integer(culprit.rank);
    json.key("thread").integer(culprit.thread);
    json.key("site").text(culprit.site);
    json.key("reason").string(culprit.reason);
  });
  json.key("victims").objects(stacks.victims, [&](const Victim& victim) { write_wait(json, stacks, victim.wait); });
  json.key("ranks").object([&] {
    json.key("expected").integer(stacks.ranks.expected);
    write_ids(json.key("missing"), stacks.ranks.missing);
    write_ids(json.key("stopped"), stacks.ranks.stopped);
    write_ids(json.key("uninterruptible"), stacks.ranks.uninterruptible);
  });
  json.key("locks").objects(stacks.locks, [&](const ContendedLock& lock) {
    json.key("source").string(stacks.sources[lock.source].name);
    write_lock(json, lock.first);
    write_ids(json.key("waiters"), lock.waiters);
  });
  json.key("outliers").objects(stacks.outliers, [&](const Outlier& outlier) {
    json.key("source").string(stacks.sources[outlier.source].name);
    json.key("reason").string(outlier.reason);
  });
}

void write_stacks(JsonWriter& json, const FoldedStacks& stacks) {
  json.key("threads").integer(stacks.threads);
  json.key("unique").integer(stacks.groups.size());
  json.key("filtered_out").integer(stacks.filtered_out);
  write_answers(json, stacks);
  json.key("stacks").objects(stacks.groups, [&](const StackGroup& group) { write_group(json, stacks, group); });
  json.key("sources").objects(stacks.sources, [&](const Source& source) {
    json.key("source").string(source.name);
    json.key("host").text(source.host);
    json.key("rank").integer(source.rank);
    if (source.no_progress) json.key("no_progress").boolean(*source.no_progress);
  });
  json.key("skipped").integer(stacks.skipped);
  write_failures(json, stacks.failed);
}

}  // namespace inquest
