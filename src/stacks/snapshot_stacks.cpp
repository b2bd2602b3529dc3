#include "stacks/snapshot_stacks.h"

#include <deque>
#include <unordered_map>

#include "runtime/language/thread_frames.h"
#include "runtime/thread_waits.h"
#include "runtime/waiting/mpi_arguments.h"
#include "runtime/waiting/process_waits.h"
#include "stacks/activity.h"
#include "unwind/module_identity.h"
#include "unwind/symbolize.h"

namespace inquest {
namespace {

class SnapshotReader {
 public:
  SnapshotReader(ProcessImage& image, const RuntimeFrames& runtime, KernelWaits* kernel, ThreadTable& table)
      : image_(image), runtime_(runtime), kernel_(kernel), table_(table), unwinder_(image), languages_(image) {}

  ProcessRow read(Warnings& warnings) {
    ProcessRow process{.has_every_thread = true, .gil_holder = languages_.gil_holder()};
    for (const Thread& thread : image_.process().threads) process.threads.push_back(unwind(thread));
    std::vector<std::optional<Wait>> waits = waits_in_process(image_, languages_, parked_);
    for (std::size_t i = 0; i < waits.size(); ++i) {
      ThreadRow& row = process.threads[i];
      std::optional<Wait>& wait = waits[i];
      if (kernel_ != nullptr) ask_kernel(parked_[i], row, wait);
      const auto [known, is_new] = descriptions_.try_emplace(row.stack);
      if (is_new) known->second = {what_is_it_doing(table_, row.stack), own_site(table_, row.stack, runtime_)};
      const auto& [doing, site] = known->second;
      if (doing.call && doing.call->kind && (!wait || wait->holder != Wait::Holder::thread))
        wait = wait_between_ranks(parked_[i], doing);
      if (!wait) continue;
      wait->site = site;
      state_activity(*wait, row);
      process.waits.push_back(std::move(*wait));
    }
    warnings.insert(warnings.end(), image_.process().warnings.begin(), image_.process().warnings.end());
    identify_modules(image_, machine_stacks_, warnings);
    return process;
  }

 private:
  /// Thousands of threads share a few stacks, and each of those is named once.
  ThreadRow unwind(const Thread& thread) {
    RawStack stack = thread.registers.has(image_.architecture().pc) ? languages_.walk(thread)
                                                                    : RawStack{{}, "its registers could not be read"};
    std::string key;
    for (const RawFrame& frame : stack.frames) {
      Address pc = unwinder_.pc(frame);
      key += as_text(writable_bytes(pc));
    }
    const auto [entry, is_new] = by_addresses_.try_emplace(std::move(key), machine_stacks_.size(), 0);
    auto& [index, id] = entry->second;
    if (is_new) machine_stacks_.push_back({.frames = symbolize(image_, stack.frames)});
    if (is_new || languages_.has_languages()) {
      std::vector<Frame> frames = machine_stacks_[index].frames;
      languages_.add_language_frames(thread, stack, frames);
      std::string mixed_key = std::to_string(index);
      for (const Frame& frame : frames)
        mixed_key +=
            frame.is_interpreted() ? fmt::format("\n{}\n{}\n{}\n", frame.function, frame.file, frame.line) : ".";
      const auto [mixed, is_new_mix] = by_language_frames_.try_emplace(std::move(mixed_key));
      if (is_new_mix) mixed->second = table_.add_stack(frames);
      id = mixed->second;
      frames_.try_emplace(id, std::move(frames));
    }
    const ThreadRow row{.id = thread.id,
                        .stack = id,
                        .name = table_.add_text(languages_.thread_name(thread)),
                        .incomplete = table_.add_text(stack.incomplete),
                        .state = thread.state};
    const auto futex = futex_call_in(image_, stack);
    if (is_new) raw_stacks_.push_back(std::move(stack));
    parked_.push_back({&thread, raw_stacks_[index], &frames_.at(id), futex});
    return row;
  }

  void ask_kernel(const ParkedThread& parked, ThreadRow& row, std::optional<Wait>& wait) {
    const Thread& thread = *parked.thread;
    const bool is_asleep = was_interrupted_in_system_call(image_, thread.registers) ||
                           was_cut_short(image_.architecture(), thread.registers);
    if (is_asleep && row.state == 'R') row.state = 'S';
    row.stated_activity = row.state == 'D' ? Activity::io
                          : is_asleep      ? activity_of_system_call(image_.architecture(), thread.registers)
                                           : Activity::running;
    // A timed futex call that has been restarted looks like a sleep.
    row.is_activity_certain = !is_asleep || (!parked.futex && row.stated_activity != Activity::condition);
    if (!wait && is_asleep) wait = kernel_->wait_of(image_, thread);
  }

  Wait wait_between_ranks(const ParkedThread& thread, const ThreadActivity& doing) {
    const ParallelCall call = doing.call.value_or(ParallelCall());
    Wait wait{.thread = thread.thread->id,
              .kind = call.kind.value_or(Wait::Kind::requests),
              .holder = Wait::Holder::anyone,
              .label = call.name};
    read_mpi_arguments(image_, thread, call, wait);
    const std::size_t caller = machine_frame_index(*thread.frames, doing.own_start);
    if (!(*thread.frames)[doing.own_start - 1].is_interpreted() && caller < thread.stack.frames.size())
      wait.return_address = unwinder_.pc(thread.stack.frames[caller]);
    return wait;
  }

  static void state_activity(const Wait& wait, ThreadRow& row) {
    const bool is_running = row.state == 'R' && wait.kind != Wait::Kind::spin_lock && wait.kind != Wait::Kind::gil;
    const bool is_condition =
        wait.kind == Wait::Kind::barrier || wait.kind == Wait::Kind::future || wait.kind == Wait::Kind::condition;
    // Thread pools sleep on semaphores.
    if (is_running || wait.label == "semaphore") return;
    if (!wait.is_for_lock() && wait.kind != Wait::Kind::join && !is_condition) return;
    row.stated_activity = wait.is_for_lock() ? Activity::lock : is_condition ? Activity::condition : Activity::join;
    row.is_activity_certain = !is_condition;
  }

  ProcessImage& image_;
  const RuntimeFrames& runtime_;
  KernelWaits* kernel_;
  ThreadTable& table_;
  Unwinder unwinder_;
  ThreadFrames languages_;
  std::unordered_map<std::string, std::pair<std::size_t, StackId>> by_addresses_;
  std::unordered_map<std::string, StackId> by_language_frames_;
  std::deque<RawStack> raw_stacks_;
  std::vector<ThreadStack> machine_stacks_;
  std::unordered_map<StackId, std::vector<Frame>> frames_;
  std::unordered_map<StackId, std::pair<ThreadActivity, std::string>> descriptions_;
  std::vector<ParkedThread> parked_;
};

}  // namespace

ProcessRow read_snapshot(ProcessImage& image, const RuntimeFrames& runtime, KernelWaits* kernel, ThreadTable& table,
                         Warnings& warnings) {
  return SnapshotReader(image, runtime, kernel, table).read(warnings);
}

}  // namespace inquest
