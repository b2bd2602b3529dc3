// Node and V8: src/node_errors.cc, and V8's src/api/api.cc and src/base/logging.cc.

#include "base/text.h"
#include "runtime/fatal/fatal_library.h"

namespace inquest {
namespace {

Death read(DyingThread& dying) {
  const auto printed = [&](std::string_view start) {
    return dying.search.find(start, [](std::string_view /*before*/, std::string_view from) {
      return std::string(contains(first_line(from), "%") ? "" : first_line(from));
    });
  };
  std::vector<std::string> passed = dying.texts_passed().arguments;
  std::erase_if(passed, is_source_path);
  // The allocation that fails last says nothing of what filled the heap.
  if (dying.find("*OOM*") || dying.find("*OutOfMemory*")) {
    const std::string message = printed("FATAL ERROR: ");
    return {mechanisms::out_of_memory, message.empty() ? join(passed, ": ") : message, "the JavaScript heap was full",
            false};
  }
  if (dying.find("node::Assert")) return {mechanisms::assertion, printed("Assertion failed: ")};
  if (dying.find("V8_Fatal") || dying.find("*FatalError") || dying.find("*ApiFailure"))
    return {mechanisms::assertion, join(passed, ": ")};
  return {mechanisms::abort, "", "the script called process.abort(), or threw under --abort-on-uncaught-exception",
          false};
}

}  // namespace

const FatalLibrary fatal_libraries::node = {
    "Node",
    {"node::Abort", "node::Assert", "node::OOMErrorHandler", "node::OnFatalError", "v8::Utils::Report*Failure",
     "v8::internal::*::FatalProcessOutOfMemory", "V8_Fatal", "v8::base::OS::Abort"},
    read};

}  // namespace inquest
