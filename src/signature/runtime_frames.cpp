#include "signature/runtime_frames.h"

#include <algorithm>

#include "base/scanner.h"
#include "base/text.h"
#include "signature/function_name.h"

namespace inquest {
namespace embedded {
std::string_view runtime_frames();
}

namespace {

bool any_matches(std::span<const std::string> patterns, std::string_view text) {
  return !text.empty() && std::any_of(patterns.begin(), patterns.end(),
                                      [&](const std::string& pattern) { return matches_wildcards(pattern, text); });
}

template <typename Visit>
void visit_patterns(std::string_view text, const Visit& visit) {
  std::size_t number = 0;
  for (const std::string_view whole_line : split(text, '\n')) {
    ++number;
    Scanner line(trim(whole_line));
    if (line.done() || line.peek() == '#') continue;
    const std::string_view kind = line.word();
    if ((kind != "module" && kind != "function" && kind != "file") || line.done())
      fail("line {}: expected 'module', 'function' or 'file', then a pattern", number);
    visit(kind, kind == "module" ? to_lower(trim(line.rest())) : std::string(trim(line.rest())));
  }
}

}  // namespace

std::vector<std::string> parse_runtime_frame_lines(std::string_view text) {
  std::vector<std::string> lines;
  visit_patterns(text, [&](std::string_view kind, const std::string& pattern) {
    lines.push_back(fmt::format("{} {}", kind, pattern));
  });
  return lines;
}

RuntimeFrames::RuntimeFrames() {
  add(embedded::runtime_frames());
  built_in_functions_ = functions_.size();
}

RuntimeFrames::RuntimeFrames(const std::vector<std::string>& extra_lines) : RuntimeFrames(built_in()) {
  for (const std::string& line : extra_lines) add(line);
}

const RuntimeFrames& RuntimeFrames::built_in() {
  static const RuntimeFrames frames;
  return frames;
}

void RuntimeFrames::add(std::string_view text) {
  visit_patterns(text, [&](std::string_view kind, std::string pattern) {
    (kind == "module" ? modules_ : kind == "function" ? functions_ : files_).push_back(std::move(pattern));
  });
}

bool RuntimeFrames::matches(const Frame& frame) const {
  if (frame.is_interpreted())
    return any_matches(files_, frame.file) ||
           any_matches(std::span(functions_).subspan(built_in_functions_), frame.function);
  return frame.in_static_libc || any_matches(modules_, to_lower(frame.module)) ||
         (frame.inlined && any_matches(files_, frame.file)) || any_matches(functions_, bare_name(frame.function));
}

const Frame* RuntimeFrames::innermost_own(std::span<const Frame> frames) const {
  const Frame* fallback = nullptr;
  for (const Frame& frame : frames) {
    if (frame.module.empty() && frame.function.empty()) continue;
    if (!matches(frame) && frame.function != "_start") return &frame;
    if (fallback == nullptr) fallback = &frame;
  }
  return fallback;
}

}  // namespace inquest
