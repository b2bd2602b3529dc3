#include "logs/dialect_table.h"

#include <algorithm>
#include <array>
#include <vector>

// One line for each file in dialects/. The first dialect that accepts a line gets it, so a form must come before any
// looser form that it resembles.
// clang-format off
#define INQUEST_DIALECTS(DIALECT) \
  DIALECT(lldb)                   \
  DIALECT(pytorch)                \
  DIALECT(android)                \
  DIALECT(sanitizer)              \
  DIALECT(gdb)                    \
  DIALECT(llvm_stack_dump)        \
  DIALECT(llvm_plain_dump)        \
  DIALECT(systemd_coredump)       \
  DIALECT(eu_stack)               \
  DIALECT(windbg)                 \
  DIALECT(dr_watson)              \
  DIALECT(macos)                  \
  DIALECT(folly)                  \
  DIALECT(abseil)                 \
  DIALECT(glog)                   \
  DIALECT(open_mpi)               \
  DIALECT(ceph)                   \
  DIALECT(envoy)                  \
  DIALECT(node)                   \
  DIALECT(redis)                  \
  DIALECT(mysql)                  \
  DIALECT(backtrace_symbols)      \
  DIALECT(valgrind)               \
  DIALECT(go)                     \
  DIALECT(rust)                   \
  DIALECT(faulthandler)           \
  DIALECT(python_traceback)       \
  DIALECT(pystack)                \
  DIALECT(py_spy)                 \
  DIALECT(jstack)                 \
  DIALECT(java_exception)         \
  DIALECT(hs_err)                 \
  DIALECT(kernel_trace)           \
  DIALECT(kernel)                 \
  DIALECT(apport)                 \
  DIALECT(libc)                   \
  DIALECT(cxx_runtime)            \
  DIALECT(glib)                   \
  DIALECT(postgres)               \
  DIALECT(supervisor)             \
  DIALECT(heading)
// clang-format on

namespace inquest {

#define INQUEST_DECLARE(name) extern const Dialect name;
namespace dialects {
INQUEST_DIALECTS(INQUEST_DECLARE)
}

namespace {

#define INQUEST_ADDRESS(name) &dialects::name,
constexpr std::array table = {INQUEST_DIALECTS(INQUEST_ADDRESS)};

using InitialIndex = std::array<std::vector<const Dialect*>, 256>;

InitialIndex index_by_initial() {
  InitialIndex index;
  for (const Dialect* dialect : table) {
    const bool has_free_frames = dialect->is_self_report && dialect->has_unnumbered_frames();
    if (dialect->parse_header == nullptr && dialect->parse_marker == nullptr && !has_free_frames) continue;
    for (std::size_t initial = 0; initial < index.size(); ++initial) {
      if (dialect->initials.empty() || dialect->initials.find(static_cast<char>(initial)) != std::string_view::npos)
        index[initial].push_back(dialect);
    }
  }
  return index;
}

}  // namespace

Dialects all_dialects() {
  return table;
}

std::string names_of_dialects(bool (*is_wanted)(const Dialect& dialect)) {
  std::vector<std::string> names;
  for (const Dialect* dialect : table) {
    if (is_wanted(*dialect) && std::ranges::count(names, dialect->name) == 0) names.emplace_back(dialect->name);
  }
  return list_in_words(names, names.size());
}

Dialects dialects_with_initial(char initial) {
  static const InitialIndex index = index_by_initial();
  return index[static_cast<unsigned char>(initial)];
}

const Dialect* dialect_of(const NumberedLine& line) {
  for (const Dialect* dialect : table) {
    if (dialect->has_numbered_frames() && dialect->claims_numbered(line)) return dialect;
  }
  return nullptr;
}

}  // namespace inquest
