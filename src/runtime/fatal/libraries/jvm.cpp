// HotSpot's handler of fatal errors, which keeps its message in a static buffer (VMError::_detail_msg, in
// src/hotspot/share/utilities/vmError.cpp). A signal that it reports is found as the original fault instead.

#include "base/text.h"
#include "runtime/fatal/fatal_library.h"

namespace inquest {
namespace {

Death read(DyingThread& dying) {
  const auto whole_line = [](std::string_view /*before*/, std::string_view from) {
    return std::string(contains(first_line(from), "%") ? "" : first_line(from));
  };
  std::string message = dying.search.find("OutOfMemory encountered: ", whole_line);
  // The thread that asks last for memory is seldom the one that took it.
  if (!message.empty() || dying.find("report_java_out_of_memory") || dying.find("report_vm_out_of_memory"))
    return {mechanisms::out_of_memory, std::move(message), "the virtual machine ran out of memory", false};
  std::vector<std::string> passed = dying.texts_passed().arguments;
  std::erase_if(passed, is_source_path);
  return {mechanisms::assertion, join(passed, ": ")};
}

}  // namespace

const FatalLibrary fatal_libraries::jvm = {
    "the JVM",
    {"VMError::report_and_die", "report_fatal", "report_vm_*", "report_java_out_of_memory", "report_should_not_*"},
    read};

}  // namespace inquest
