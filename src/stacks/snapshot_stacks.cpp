#include "stacks/snapshot_stacks.h"

#include <algorithm>

#include "base/text.h"
#include "runtime/language/thread_frames.h"
#include "runtime/runtimes.h"
#include "runtime/thread_waits.h"
#include "signature/function_name.h"
#include "unwind/module_identity.h"
#include "unwind/symbolize.h"

namespace inquest {

ProcessRow read_snapshot(ProcessImage& image, const RuntimeFrames& runtime, ThreadTable& table, Warnings& warnings) {
  ProcessRow process;
  const Unwinder unwinder(image);
  ThreadFrames thread_frames(image);
  std::vector<std::optional<FutexCall>> calls;
  // Thousands of threads share a few stacks, and each of those is named once.
  std::unordered_map<std::string, std::size_t> by_addresses;
  std::vector<ThreadStack> distinct;
  std::vector<StackId> stack_ids;
  std::string key;
  std::unordered_map<ThreadId, std::size_t> stack_of;
  for (const Thread& thread : image.process().threads) {
    RawStack stack = thread.registers.has(image.architecture().pc) ? thread_frames.walk(thread)
                                                                   : RawStack{{}, "its registers could not be read"};
    key.clear();
    for (const RawFrame& frame : stack.frames) {
      Address pc = unwinder.pc(frame);
      key += as_text(writable_bytes(pc));
    }
    const auto [entry, is_new] = by_addresses.try_emplace(key, distinct.size());
    if (is_new)
      stack_ids.push_back(
          table.add_stack(distinct.emplace_back(ThreadStack{.frames = symbolize(image, stack.frames)}).frames));
    StackId id = stack_ids[entry->second];
    if (thread_frames.has_languages()) {
      std::vector<Frame> frames = distinct[entry->second].frames;
      thread_frames.add_language_frames(thread, stack, frames);
      id = table.add_stack(frames);
    }
    process.threads.push_back({thread.id, id, table.add_text(thread.name), table.add_text(stack.incomplete)});

    if (calls.emplace_back(futex_call_in(image, stack))) stack_of[thread.id] = entry->second;
  }
  process.waits = find_waits(image, *identify_runtimes(image).libc, calls);
  std::unordered_map<std::size_t, std::string> sites;
  for (Wait& wait : process.waits) {
    const auto [site, is_new] = sites.try_emplace(stack_of[wait.thread]);
    const Frame* own = is_new ? runtime.innermost_own(distinct[site->first].frames) : nullptr;
    if (own != nullptr) site->second = site_label(*own);
    wait.site = site->second;
  }
  warnings.insert(warnings.end(), image.process().warnings.begin(), image.process().warnings.end());
  identify_modules(image, distinct, warnings);
  return process;
}

}  // namespace inquest
