#include "diagnose/site/bug_identity.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "code/code_hash.h"
#include "signature/function_name.h"

namespace inquest {
namespace {

/// Empty for a frame that has a name, or no code.
std::string hash_of_frame(ProcessImage& image, const RawStack& stack, const Frame& frame) {
  if (!frame.function.empty() || !frame.address) return {};
  const Unwinder unwinder(image);
  const auto own =
      std::ranges::find(stack.frames, *frame.address, [&](const RawFrame& raw) { return unwinder.pc(raw); });
  if (own == stack.frames.end()) return hash_of_function(image, {}, *frame.address - 1);
  return hash_of_function(image, code_of_frame(image, stack, own - stack.frames.begin()), unwinder.place(*own));
}

}  // namespace

std::string without_version(std::string_view name) {
  const std::size_t digits = name.find_last_not_of("0123456789.") + 1;
  if (digits == 0 || !contains(name.substr(digits), ".") || !is_digit(name[digits])) return std::string(name);
  name = name.substr(0, digits);
  if (name.ends_with("-v") || name.ends_with("_v")) name.remove_suffix(1);
  if (name.ends_with('-') || name.ends_with('_')) name.remove_suffix(1);
  return std::string(name);
}

std::string program_identity(const ProcessImage& image) {
  const auto program = std::ranges::find_if(image.process().modules, &Module::is_program);
  return without_version(program != image.process().modules.end() ? base_name(program->path) : image.process().command);
}

BugIdentity identify_bug(ProcessImage& image, const RawStack& stack, const std::vector<Frame>& site,
                         std::string check) {
  constexpr std::size_t max_check_length = 200;
  check.resize(std::min(check.size(), max_check_length));
  BugIdentity bug{.check = std::move(check)};
  std::set<std::string> parts;
  bool has_hash = false;
  for (const Frame& frame : site) {
    const Module* module = image.module_at(frame.address.value_or(0));
    if (module != nullptr && module->is_program) bug.program = program_identity(image);
    if (frame.is_interpreted()) bug.program = base_name(frame.file);
    const std::string hash = hash_of_frame(image, stack, frame);
    has_hash = has_hash || !hash.empty();
    // Two libraries can have identical small functions.
    parts.insert(
        hash.empty()
            ? bare_label(frame)
            : fmt::format("{}:{}", module->is_program ? "" : frame.module.substr(0, frame.module.find(".so")), hash));
  }
  if (has_hash) bug.code = join({parts.begin(), parts.end()}, ", ");
  return bug;
}

}  // namespace inquest
