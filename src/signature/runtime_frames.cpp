#include "signature/runtime_frames.h"

#include <algorithm>

#include "base/scanner.h"
#include "signature/function_name.h"

namespace inquest {
namespace embedded {
std::string_view runtime_frames();
}

namespace {

bool any_matches(const std::vector<std::string>& patterns, std::string_view text) {
  return !text.empty() && std::any_of(patterns.begin(), patterns.end(),
                                      [&](const std::string& pattern) { return matches_wildcards(pattern, text); });
}

}  // namespace

RuntimeFrames::RuntimeFrames() {
  add(embedded::runtime_frames());
}

void RuntimeFrames::add(std::string_view lines) {
  std::size_t number = 0;
  for (const std::string_view text : split(lines, '\n')) {
    ++number;
    Scanner line(trim(text));
    if (line.done() || line.peek() == '#') continue;
    const std::string_view kind = line.word();
    auto* patterns = kind == "module"     ? &modules_
                     : kind == "function" ? &functions_
                     : kind == "file"     ? &files_
                                          : nullptr;
    if (patterns == nullptr || line.done())
      fail("line {}: expected 'module', 'function' or 'file', then a pattern", number);
    patterns->emplace_back(patterns == &modules_ ? to_lower(trim(line.rest())) : trim(line.rest()));
  }
}

bool RuntimeFrames::matches(const Frame& frame) const {
  return any_matches(modules_, to_lower(frame.module)) || (frame.inlined && any_matches(files_, frame.file)) ||
         any_matches(functions_, bare_name(frame.function));
}

const Frame* RuntimeFrames::innermost_own(const std::vector<Frame>& frames) const {
  const Frame* fallback = nullptr;
  for (const Frame& frame : frames) {
    if (frame.module.empty() && frame.function.empty()) continue;
    if (!matches(frame) && frame.function != "_start") return &frame;
    if (fallback == nullptr) fallback = &frame;
  }
  return fallback;
}

}  // namespace inquest
