#include "stacks/thread_table.h"

#include "signature/function_name.h"

namespace inquest {
namespace {

std::string_view bytes_of(const std::vector<FrameId>& frames) {
  return {reinterpret_cast<const char*>(frames.data()), frames.size() * sizeof(FrameId)};
}

}  // namespace

FrameId ThreadTable::add_frame(Frame frame, std::string offset) {
  const auto [entry, is_new] = frame_ids_.try_emplace(
      fmt::format("{:x}\n{}\n{}\n{}\n{}\n{}\n{}\n{}", frame.address.value_or(1), frame.function, frame.module,
                  frame.file, frame.line, frame.inlined, offset, frame.module_offset),
      static_cast<FrameId>(frames_.size()));
  if (is_new) {
    std::string plain_name(public_name(bare_name(frame.function)));
    frames_.push_back({std::move(frame), std::move(offset), std::move(plain_name)});
  }
  return entry->second;
}

bool ThreadTable::has_stack(const std::vector<FrameId>& frames) const {
  return stack_ids_.contains(bytes_of(frames));
}

StackId ThreadTable::add_stack(const std::vector<FrameId>& frames) {
  if (const auto known = stack_ids_.find(bytes_of(frames)); known != stack_ids_.end()) return known->second;
  const auto id = static_cast<StackId>(stacks_.size());
  return stack_ids_[bytes_of(stacks_.emplace_back(frames))] = id;
}

StackId ThreadTable::add_stack(const std::vector<Frame>& frames) {
  std::vector<FrameId> ids;
  ids.reserve(frames.size());
  for (const Frame& frame : frames) ids.push_back(add_frame(frame));
  return add_stack(ids);
}

std::uint32_t ThreadTable::add_text(std::string_view text) {
  if (text.empty()) return 0;
  if (const auto known = text_ids_.find(text); known != text_ids_.end()) return known->second;
  const auto id = static_cast<std::uint32_t>(texts_.size());
  return text_ids_[texts_.emplace_back(text)] = id;
}

}  // namespace inquest
