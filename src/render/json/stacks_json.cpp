#include "render/json/stacks_json.h"
#include "base/text.h"
#include "render/json/frames_json.h"
#include "render/json/results_json.h"

namespace inquest {
namespace {

void write_ids(JsonWriter& json, const std::vector<ThreadId>& ids) {
  json.array(ids, [&](ThreadId id) { json.integer(id); });
}

void write_lock(JsonWriter& json, const Wait& wait) {
  constexpr std::array<std::string_view, 3> kinds = {"mutex", "rwlock", "join"};
  constexpr std::array<std::string_view, 5> holders = {"thread", "exited", "readers", "other-process", "unknown"};
  json.key("kind").string(kinds.at(static_cast<std::size_t>(wait.kind)));
  json.key("address").address(wait.address);
  json.key("name").text(wait.name);
  json.key("holder").string(holders.at(static_cast<std::size_t>(wait.holder)));
  json.key("owner").integer(wait.owner != 0 ? std::optional(wait.owner) : std::nullopt);
}

void write_group(JsonWriter& json, const FoldedStacks& stacks, const StackGroup& group) {
  json.key("count").integer(group.threads.size());
  if (stacks.is_comparison) {
    json.key("before").integer(group.before);
    json.key("after").integer(group.threads.size() - group.before);
  }
  json.key("activity").string(activity_name(group.activity));
  json.key("mpi_call").text(group.mpi_call);
  json.key("incomplete").text(group.incomplete);
  write_frames(json.key("frames"), group.frames, false);
  json.key("threads").objects(group.threads, [&](const ThreadReference& thread) {
    json.key("source").string(stacks.sources[thread.source].name);
    json.key("id").integer(thread.id);
    if (thread.name != 0) json.key("name").string(stacks.thread_names[thread.name]);
    if (thread.stuck) json.key("stuck").boolean(*thread.stuck);
  });
}

}  // namespace

void write_answers(JsonWriter& json, const FoldedStacks& stacks) {
  json.key("deadlocks").objects(stacks.deadlocks, [&](const Deadlock& deadlock) {
    json.key("source").string(stacks.sources[deadlock.source].name);
    json.key("threads").array(deadlock.cycle, [&](const Wait& wait) { json.integer(wait.thread); });
    json.key("waits").objects(deadlock.cycle, [&](const Wait& wait) {
      json.key("thread").integer(wait.thread);
      write_lock(json, wait);
      json.key("site").text(wait.site);
    });
    write_ids(json.key("queued"), deadlock.queued);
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
  });
  json.key("skipped").integer(stacks.skipped);
  write_failures(json, stacks.failed);
}

}  // namespace inquest
