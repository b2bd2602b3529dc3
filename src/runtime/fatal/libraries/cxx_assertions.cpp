// The checks of libstdc++ (_GLIBCXX_ASSERTIONS) and of libc++ (its hardening modes). Both print to stderr, and take
// their text as constants.

#include "base/text.h"
#include "runtime/fatal/fatal_library.h"

namespace inquest {
namespace {

Death read(DyingThread& dying) {
  const std::vector<std::string> passed = dying.texts_passed().arguments;
  Death death{mechanisms::assertion};
  // libc++ is given "%s" and the whole text, and libstdc++ the file, the function and the condition.
  if (!passed.empty())
    death.message = dying.find("*verbose_abort") ? std::string(trim(passed.back()))
                                                 : fmt::format("Assertion '{}' failed.", passed.back());
  for (const std::string& printed : dying.libc.error_output(dying.search.stack_range())) {
    if (passed.empty() ? contains(printed, "ssertion") : contains(printed, trim(passed.back())))
      death.message = printed;
  }
  return death;
}

}  // namespace

const FatalLibrary fatal_libraries::cxx_assertions = {
    "the C++ library",
    {"std::__glibcxx_assert_fail", "std::__replacement_assert", "std::*__libcpp_verbose_abort",
     "__gnu_debug::_Error_formatter::_M_error"},
    read};

}  // namespace inquest
