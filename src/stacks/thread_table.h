#pragma once

#include <deque>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/folded.h"

namespace inquest {

using FrameId = std::uint32_t;
using StackId = std::uint32_t;

struct FrameRow {
  Frame frame;
  /// The offset within the function, in hex, for dialects that print no address.
  std::string offset;
  /// The normalised function name, which is compared between processes and tools.
  std::string plain_name;
};

struct ThreadRow {
  std::optional<ThreadId> id;
  StackId stack = 0;
  /// Both are indexes for `ThreadTable::text`.
  std::uint32_t name = 0;
  std::uint32_t incomplete = 0;
  std::optional<bool> stuck;
  /// What a log, a lock or the kernel says that the thread is doing. Unless it is certain, well-known names overrule
  /// it.
  std::optional<Activity> stated_activity;
  bool is_activity_certain = false;
  /// As in Thread.
  char state = 0;
  std::optional<bool> no_progress;
};

struct ProcessRow {
  Source source;
  std::vector<ThreadRow> threads;
  std::vector<Wait> waits;
  /// Of a live process.
  ThreadId pid = 0;
  /// It was read from the process or its core, whereas a log may leave threads out.
  bool has_every_thread = false;
  bool is_forked = false;
  std::optional<ThreadId> gil_holder;
  /// As in JobMember.
  std::optional<std::int64_t> job_size;
  std::vector<std::int64_t> unread_ranks;
};

/// Every thread of every input. Frames, stacks and names are interned, so a log's text is not kept in memory.
class ThreadTable {
 public:
  FrameId add_frame(Frame frame, std::string offset = {});
  StackId add_stack(const std::vector<FrameId>& frames);
  StackId add_stack(const std::vector<Frame>& frames);
  std::uint32_t add_text(std::string_view text);

  const FrameRow& frame(FrameId id) const { return frames_[id]; }
  /// Innermost first.
  const std::vector<FrameId>& stack(StackId id) const { return stacks_[id]; }
  bool has_stack(const std::vector<FrameId>& frames) const;
  std::size_t stack_count() const { return stacks_.size(); }
  const std::string& text(std::uint32_t id) const { return texts_[id]; }
  const std::deque<std::string>& texts() const { return texts_; }

  std::vector<ProcessRow> processes;

 private:
  std::deque<FrameRow> frames_;
  std::deque<std::vector<FrameId>> stacks_;
  std::deque<std::string> texts_ = {""};
  std::unordered_map<std::string, FrameId> frame_ids_;
  /// The keys point into the deques above.
  std::unordered_map<std::string_view, StackId> stack_ids_;
  std::unordered_map<std::string_view, std::uint32_t> text_ids_;
};

}  // namespace inquest
