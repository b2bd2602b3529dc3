#include "runtime/fatal/fatal_library.h"

#include <algorithm>

#include "base/text.h"
#include "signature/function_name.h"
#include "signature/runtime_frames.h"
#include "unwind/symbolize.h"

namespace inquest {
namespace {

std::string name_of(const Frame& frame) {
  return frame.is_interpreted() ? "" : std::string(public_name(bare_name(frame.function)));
}

}  // namespace

std::optional<std::size_t> DyingThread::find(std::string_view pattern) const {
  for (std::size_t i = outermost + 1; i-- > 0;) {
    if (matches_wildcards(pattern, name_of(frames[i]))) return i;
  }
  return std::nullopt;
}

CallTexts DyingThread::texts_passed() const {
  const std::size_t caller = machine_frame_index(frames, outermost + 1);
  const auto call = caller < stack.frames.size() ? call_in(image, stack.frames[caller]) : std::nullopt;
  return call ? texts_of_call(image, *call) : CallTexts();
}

std::optional<FatalFrame> find_fatal_library(const std::vector<Frame>& frames, const RuntimeFrames& runtime) {
  using namespace fatal_libraries;
  // A few of the program's own frames may lie between, as a failure handler's do.
  constexpr std::size_t max_frames = 48, max_own_frames = 3;
  const FatalLibrary* found = nullptr;
  std::size_t outermost = 0;
  std::size_t own_frames = 0;
  for (std::size_t i = 0; i < std::min(frames.size(), max_frames) && own_frames <= max_own_frames; ++i) {
    const std::string name = name_of(frames[i]);
    if (name.empty()) continue;
    for (const FatalLibrary* library : {&abseil, &cpython, &cxx_assertions, &folly, &fortify, &glib, &glib_log, &glog,
                                        &go, &jvm, &node, &rust, &sanitizers}) {
      if ((library->may_return && own_frames > 0) ||
          std::ranges::none_of(library->functions,
                               [&](std::string_view pattern) { return matches_wildcards(pattern, name); }))
        continue;
      found = library;
      outermost = i;
      own_frames = 0;
    }
    if ((found == nullptr || outermost != i) && !frames[i].inlined && !runtime.matches(frames[i])) ++own_frames;
  }
  return found != nullptr ? std::optional(FatalFrame{found, outermost}) : std::nullopt;
}

std::optional<LibraryDeath> find_library_death(ProcessImage& image, Libc& libc, const Thread& thread,
                                               const RawStack& stack, const std::vector<Frame>& frames,
                                               const RuntimeFrames& runtime) {
  const auto fatal = find_fatal_library(frames, runtime);
  if (!fatal) return std::nullopt;
  const auto [found, outermost] = *fatal;
  DyingThread dying{image,
                    libc,
                    thread,
                    stack,
                    frames,
                    outermost,
                    TextSearch(image, stack, machine_frame_index(frames, outermost + 1))};
  return LibraryDeath{found->read(dying), found->name, outermost};
}

std::string find_fatal_log_line(TextSearch& search) {
  std::string text = search.find("] ", [](std::string_view before, std::string_view from) {
    const std::vector<std::string_view> words = split_words(last_line(before));
    const auto is_fatal = [](std::string_view date) {
      const std::size_t mark = date.rfind('F');
      const std::size_t digits = mark == std::string_view::npos ? 0 : date.size() - mark - 1;
      return (digits == 4 || digits == 8) && std::ranges::all_of(date.substr(mark + 1), is_digit);
    };
    const bool has_prefix =
        words.size() >= 4 && is_fatal(words[words.size() - 4]) && matches_wildcards("*:*:*.*", words[words.size() - 3]);
    return has_prefix ? std::string(first_line(from.substr(2))) : "";
  });
  // The prefix can be switched off.
  const auto whole_line = [](std::string_view /*before*/, std::string_view from) {
    return std::string(first_line(from));
  };
  return text.empty() ? search.find("Check failed: ", whole_line) : text;
}

}  // namespace inquest
