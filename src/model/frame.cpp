#include "model/frame.h"

#include <array>

#include "base/text.h"

namespace inquest {

std::string_view trust_name(Trust trust) {
  constexpr std::array<std::string_view, 5> names = {"context", "cfi", "frame-pointer", "scan", "interpreter"};
  return names.at(static_cast<std::size_t>(trust));
}

std::string_view trust_name(const Frame& frame) {
  return frame.is_from_log && !frame.is_interpreted() ? "log" : trust_name(frame.trust);
}

std::string_view language_name(Language language) {
  constexpr std::array<std::string_view, 5> names = {"native", "python", "go", "java", "javascript"};
  return names.at(static_cast<std::size_t>(language));
}

std::string frame_label(const Frame& frame) {
  if (!frame.function.empty()) return frame.function;
  if (!frame.module.empty() && frame.module_offset != 0) return frame.module + "+" + hex(frame.module_offset);
  return frame.address ? hex(*frame.address) : "??";
}

}  // namespace inquest
