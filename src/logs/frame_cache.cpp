#include "logs/frame_cache.h"

#include <utility>

#include "base/hash.h"

namespace inquest {
namespace {

constexpr std::size_t max_entries = 1 << 20;
/// A key may omit the frame's position, so without this limit many short lines could each stand for a huge position.
constexpr std::size_t max_cached_position_size = 1024;

std::uint64_t key_of(const Dialect& dialect, std::string_view text) {
  return (dialect.frame_key != nullptr ? dialect.frame_key(text) : hash64(text)) ^
         reinterpret_cast<std::uintptr_t>(&dialect);
}

}  // namespace

std::optional<FrameCache::Entry> FrameCache::find(const Dialect& dialect, std::string_view text) const {
  const auto known = by_key_.find(key_of(dialect, text));
  return known != by_key_.end() ? std::optional(known->second) : std::nullopt;
}

std::optional<FrameCache::Entry> FrameCache::read(const Dialect& dialect, std::string_view text, bool is_joined) {
  const std::uint64_t key = key_of(dialect, text);
  if (const auto known = by_key_.find(key); known != by_key_.end()) return known->second;

  auto parsed = dialect.parse_frame(text);
  if (!parsed || (is_joined && parsed->is_truncated)) return std::nullopt;
  const bool is_small = parsed->frame.file.size() + parsed->frame.module.size() <= max_cached_position_size;
  const bool may_continue = parsed->may_continue;
  const FrameHandle frame = sink_.add_frame(std::move(*parsed));
  const Entry entry{frame, dialect.parse_lock != nullptr && sink_.takes_lock(frame), may_continue};
  if (by_key_.size() > max_entries) by_key_.clear();
  if (is_small) by_key_[key] = entry;
  return entry;
}

}  // namespace inquest
