#include "stacks/hang/wait_graph.h"

#include <algorithm>

#include "stacks/activity.h"

namespace inquest {

WaitGraph::WaitGraph(const ThreadTable& threads) : table(threads) {
  std::size_t with_rank = 0;
  for (std::size_t source = 0; source < table.processes.size(); ++source) {
    const auto rank = table.processes[source].source.rank;
    if (rank) ranks_[*rank] = source;
    with_rank += rank ? 1 : 0;
  }
  if (with_rank != ranks_.size()) ranks_.clear();
  gather_waits();
  find_inert_processes();
  targets.reserve(waits.size());
  for (Wait& wait : waits) {
    const auto& target = targets.emplace_back(target_of(wait));
    if (target && wait.holder == Wait::Holder::other_process) wait.processes = {table.processes[target->source].pid};
  }
}

/// A log, and stacks that an earlier version saved, show a call between ranks only by its frames.
void WaitGraph::gather_waits() {
  std::vector<std::optional<Wait>> by_frames(table.stack_count());
  for (StackId stack = 0; stack < by_frames.size(); ++stack) {
    const auto call = what_is_it_doing(table, stack).call;
    if (call && call->kind)
      by_frames[stack] = {
          .kind = *call->kind, .holder = Wait::Holder::anyone, .site = own_site(table, stack), .label = call->name};
  }
  const bool has_calls = std::ranges::any_of(by_frames, &std::optional<Wait>::has_value);
  for (std::size_t source = 0; source < table.processes.size(); ++source) {
    const ProcessRow& process = table.processes[source];
    const std::size_t first = waits.size();
    for (const Wait& wait : process.waits) {
      if (process.has_every_thread || wait.holder != Wait::Holder::not_shown) waits.push_back(wait);
    }
    for (const ThreadRow& thread :
         has_calls && !process.has_every_thread ? std::span(process.threads) : std::span<const ThreadRow>()) {
      if (const std::optional<Wait>& call = by_frames[thread.stack])
        waits.emplace_back(*call).thread = thread.id.value_or(0);
    }
    const std::span own = std::span(waits).subspan(first);
    std::ranges::stable_sort(own, {}, &Wait::thread);
    for (Wait& wait : own) wait.source = source;
  }
}

std::optional<std::size_t> WaitGraph::wait_of(ThreadAt thread) const {
  const auto found =
      std::ranges::lower_bound(waits, thread, {}, [](const Wait& wait) { return ThreadAt{wait.source, wait.thread}; });
  const auto node = static_cast<std::size_t>(found - waits.begin());
  return node < waits.size() && waiter(node) == thread ? std::optional(node) : std::nullopt;
}

std::pair<std::size_t, std::size_t> WaitGraph::nodes_of(std::size_t source) const {
  const auto own = std::ranges::equal_range(waits, source, {}, &Wait::source);
  return {own.begin() - waits.begin(), own.end() - waits.begin()};
}

const ThreadRow* WaitGraph::row_of(ThreadAt thread) const {
  const auto [rows, is_new] = rows_.try_emplace(thread.source);
  if (is_new) {
    for (const ThreadRow& row : table.processes[thread.source].threads)
      rows->second.try_emplace(row.id.value_or(0), &row);
  }
  const auto found = rows->second.find(thread.id);
  return found != rows->second.end() ? found->second : nullptr;
}

bool WaitGraph::lasts(std::size_t node) const {
  const Wait& wait = waits[node];
  if (wait.timed || wait.course == Wait::Course::passing) return false;
  // A thread that takes a free spin lock again and again is nearly always inside the function that takes it.
  return wait.kind != Wait::Kind::spin_lock || wait.course == Wait::Course::never_returned ||
         (wait.course == Wait::Course::same_call && !wait.label.empty());
}

Paths WaitGraph::paths(bool with_timed_waits) const {
  std::vector<std::optional<std::size_t>> next(waits.size());
  for (std::size_t node = 0; node < waits.size(); ++node) {
    const bool is_edge = lasts(node) || (with_timed_waits && waits[node].timed && waits[node].is_for_lock());
    if (const auto target = targets[node]; target && is_edge) next[node] = wait_of(*target);
  }
  return follow_paths(next);
}

ThreadAt WaitGraph::leading_thread(std::size_t source) const {
  const auto [first, last] = nodes_of(source);
  for (std::size_t node = first; node < last; ++node) {
    if (waits[node].is_between_ranks()) return waiter(node);
  }
  const ProcessRow& process = table.processes[source];
  if (process.pid != 0 || process.threads.empty()) return {source, process.pid};
  const auto main = std::ranges::find_if(process.threads, [&](const ThreadRow& thread) {
    return std::ranges::any_of(table.stack(thread.stack), [&](FrameId id) {
      return table.frame(id).plain_name == "main" || table.frame(id).plain_name == "<module>" ||
             table.frame(id).plain_name == "_start";
    });
  });
  return {source, (main != process.threads.end() ? *main : process.threads.front()).id.value_or(0)};
}

std::optional<std::size_t> WaitGraph::process_beside(std::size_t source, ThreadId id) const {
  if (!live_threads_) {
    live_threads_.emplace();
    for (std::size_t other = 0; other < table.processes.size(); ++other) {
      const ProcessRow& process = table.processes[other];
      for (const ThreadRow& thread : process.pid != 0 ? std::span(process.threads) : std::span<const ThreadRow>()) {
        // The same id twice is a thread at two moments.
        const auto [entry, is_new] = live_threads_->try_emplace({process.source.host, thread.id.value_or(0)}, other);
        if (!is_new) entry->second = SIZE_MAX;
      }
    }
  }
  const auto found = live_threads_->find({table.processes[source].source.host, id});
  return found != live_threads_->end() && found->second != SIZE_MAX ? std::optional(found->second) : std::nullopt;
}

void WaitGraph::find_inert_processes() {
  const std::size_t count = table.processes.size();
  is_inert_.resize(count);
  std::vector<std::vector<std::size_t>> waiters(count);
  std::vector<std::size_t> active;
  for (std::size_t source = 0; source < count; ++source) {
    const auto [first, last] = nodes_of(source);
    bool is_inert = table.processes[source].has_every_thread && last - first == table.processes[source].threads.size();
    for (std::size_t node = first; is_inert && node < last; ++node) {
      const Wait& wait = waits[node];
      is_inert = lasts(node) && wait.holder != Wait::Holder::anyone;
      for (const ThreadId id : wait.holder == Wait::Holder::other_process ? std::vector{wait.owner} : wait.processes) {
        const auto other = process_beside(source, id);
        if (other) waiters[*other].push_back(source);
        is_inert = is_inert && other;
      }
    }
    is_inert_[source] = is_inert;
    if (!is_inert) active.push_back(source);
  }
  while (!active.empty()) {
    const std::size_t source = active.back();
    active.pop_back();
    for (const std::size_t waiter : waiters[source]) {
      if (is_inert_[waiter]) active.push_back(waiter);
      is_inert_[waiter] = false;
    }
  }
}

/// Only in the world is a peer's number that of its process.
std::optional<ThreadAt> WaitGraph::peer_of(const Wait& wait) const {
  const auto peer = wait.peer && wait.name == world_communicator ? ranks_.find(*wait.peer) : ranks_.end();
  if (peer == ranks_.end()) return std::nullopt;
  const auto [first, last] = nodes_of(peer->second);
  const std::span theirs = std::span(waits).subspan(first, last - first);
  if (std::ranges::count_if(theirs, &Wait::is_between_ranks) > 1) return std::nullopt;
  // A send and the receive that matches it are a message on its way.
  const auto matches = [&](const Wait& other) {
    return other.kind == (wait.kind == Wait::Kind::send ? Wait::Kind::receive : Wait::Kind::send) &&
           (!other.peer || other.peer == table.processes[wait.source].source.rank) &&
           (!other.tag || !wait.tag || other.tag == wait.tag) && (other.name.empty() || other.name == wait.name);
  };
  return std::ranges::any_of(theirs, matches) ? std::nullopt : std::optional(leading_thread(peer->second));
}

std::optional<ThreadAt> WaitGraph::target_of(const Wait& wait) const {
  if (wait.holder == Wait::Holder::thread) return ThreadAt{wait.source, wait.owner};
  if (wait.is_between_ranks()) return peer_of(wait);
  if (wait.holder == Wait::Holder::other_process) {
    const auto other = process_beside(wait.source, wait.owner);
    return other ? std::optional(ThreadAt{*other, wait.owner}) : std::nullopt;
  }
  const auto other = wait.processes.size() == 1 ? process_beside(wait.source, wait.processes[0]) : std::nullopt;
  if (!other || other == wait.source) return std::nullopt;
  // Any thread of a process could release its lock or read its pipe, but a rank's others only serve its library.
  const ProcessRow& process = table.processes[*other];
  const bool acts_as_one =
      process.threads.size() == 1 || is_inert_[*other] || (process.source.rank && wait.kind == Wait::Kind::file_lock);
  return acts_as_one ? std::optional(leading_thread(*other)) : std::nullopt;
}

}  // namespace inquest
