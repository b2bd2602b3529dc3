// folly has XCHECK and XLOG(FATAL), which go through its logger, and FOLLY_SAFE_CHECK, which prints its parts one by
// one.

#include "base/text.h"
#include "runtime/fatal/fatal_library.h"
#include "unwind/symbolize.h"

namespace inquest {
namespace {

/// safe_assert_terminate takes a constant struct safe_assert_arg (folly/lang/SafeAssert.h), which starts with the
/// expression and the file. Its other arguments are the message.
std::string failed_safe_check(DyingThread& dying) {
  const std::uint64_t word = dying.image.architecture().pointer_size;
  const CallTexts passed = dying.texts_passed();
  const Address arguments = passed.first_argument.value_or(0);
  const std::string expression = dying.image.text(dying.image.word(arguments).value_or(0), 1024).value_or("");
  const std::string file = dying.image.text(dying.image.word(arguments + word).value_or(0), 1024).value_or("");
  std::vector<std::string> parts = passed.arguments;
  if (is_source_path(file) && !expression.empty()) parts.insert(parts.begin(), "Assertion failure: " + expression);
  return join(parts, ": ");
}

/// The LogMessage, which has the text in a std::string, is in the frame of admitMessage's caller.
std::string logged_text(DyingThread& dying) {
  const std::size_t admitting = machine_frame_index(dying.frames, dying.find("*::admitMessage").value_or(0));
  std::string longest;
  for (std::string& text : dying.search.counted_texts(admitting + 1, admitting + 1)) {
    if (!is_source_path(text) && contains(text, " ") && text.size() > longest.size()) longest = std::move(text);
  }
  return std::string(trim(longest));
}

Death read(DyingThread& dying) {
  return {mechanisms::assertion,
          dying.find("folly::detail::safe_assert_*") ? failed_safe_check(dying) : logged_text(dying)};
}

}  // namespace

const FatalLibrary fatal_libraries::folly = {
    "folly",
    {"folly::detail::safe_assert_terminate*", "folly::LogCategory::admitMessage", "folly::LogStreamVoidify<*",
     "folly::LogStreamProcessor::*"},
    read};

}  // namespace inquest
