#include "runtime/fatal/fatal_paths.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace inquest {
namespace {

struct FatalPath {
  FatalCause cause;
  std::string_view function;
  /// Null if the library keeps no message.
  bool (*matches_message)(std::string_view message) = nullptr;
};

constexpr auto fatal_paths = std::to_array<FatalPath>({
    // glibc: assert/assert.c, assert/assert-perr.c and debug/stack_chk_fail.c. musl uses the same function names.
    {FatalCause::assertion, "__assert_fail",
     [](std::string_view message) { return contains(message, ": Assertion `") && message.ends_with("' failed."); }},
    {FatalCause::assertion, "__assert_perror_fail"},
    {FatalCause::stack_protector, "__stack_chk_fail",
     [](std::string_view message) { return message.starts_with("*** stack smashing detected"); }},
    // libsupc++ and libc++abi.
    {FatalCause::pure_virtual_call, "__cxa_pure_virtual"},
    {FatalCause::terminate, "std::terminate"},
});

}  // namespace

bool is_fatal_function(FatalCause cause, std::string_view function) {
  return std::ranges::any_of(fatal_paths,
                             [&](const FatalPath& path) { return path.cause == cause && path.function == function; });
}

bool is_fatal_message(FatalCause cause, std::string_view message) {
  return std::ranges::any_of(fatal_paths, [&](const FatalPath& path) {
    return path.cause == cause && path.matches_message != nullptr && path.matches_message(message);
  });
}

}  // namespace inquest
