// GLib aborts for a failed g_assert, and traps for g_error and for a warning that G_DEBUG has made fatal.

#include "base/text.h"
#include "runtime/fatal/fatal_library.h"

namespace inquest {
namespace {

/// g_assertion_message (gtestutils.c) leaves its text in an exported variable, for debuggers.
Death read_assertion(DyingThread& dying) {
  const Module* library = dying.image.module_at(dying.frames[dying.outermost].address.value_or(0));
  const auto variable = library != nullptr ? dying.image.symbol_in(*library, "__glib_assert_msg") : std::nullopt;
  return {mechanisms::assertion,
          dying.image.text(dying.image.word(variable.value_or(0)).value_or(0), 4096).value_or("")};
}

/// The message has been formatted into memory that is not yet freed. The format is the last constant but for its own
/// arguments, so each constant is tried.
Death read_log(DyingThread& dying) {
  Death death{mechanisms::assertion};
  if (dying.find("g_*alloc*"))
    death = {mechanisms::out_of_memory, dying.search.find_formatted("failed to allocate %zu bytes")};
  if (dying.find("g_return_if_fail_warning")) {
    const std::vector<std::string> passed = dying.texts_passed().arguments;
    if (!passed.empty()) death.message = fmt::format("assertion '{}' failed", passed.back());
  }
  for (const std::string& text : dying.texts_passed().arguments) {
    if (!death.message.empty() || !contains(text, " ") || is_source_path(text)) continue;
    death.message = literal_parts(text).size() > 1 ? dying.search.find_formatted(text) : "";
    if (death.message.empty()) death.message = text;
  }
  return death;
}

}  // namespace

const FatalLibrary fatal_libraries::glib = {"GLib", {"g_assertion_message*"}, read_assertion};
const FatalLibrary fatal_libraries::glib_log = {
    "GLib",
    {"g_log", "g_logv", "g_log_structured*", "g_error", "g_return_if_fail_warning", "g_*alloc", "g_*alloc0",
     "g_*alloc_n", "g_*alloc0_n"},
    read_log,
    true};

}  // namespace inquest
