// _FORTIFY_SOURCE: a checking form of strcpy, sprintf, FD_SET and the like found that its buffer is too small.

#include "base/text.h"
#include "runtime/fatal/fatal_library.h"

namespace inquest {
namespace {

Death read(DyingThread& dying) {
  std::string message = dying.libc.abort_message();
  // The same path reports a longjmp into a frame that has returned.
  if (contains(message, "longjmp"))
    return {mechanisms::abort, std::move(message), "a longjmp led to a frame that had returned"};
  return {mechanisms::buffer_overflow, std::move(message), "a fortified function found its buffer too small"};
}

}  // namespace

const FatalLibrary fatal_libraries::fortify = {
    "the C library", {"__chk_fail", "__fdelt_chk", "__fdelt_warn", "*longjmp_chk"}, read};

}  // namespace inquest
