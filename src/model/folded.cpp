#include "model/folded.h"

#include <array>

#include "base/text.h"

namespace inquest {

std::string_view activity_name(Activity activity) {
  constexpr std::array<std::string_view, 8> names = {"lock",    "mpi", "join",      "running",
                                                     "unknown", "io",  "condition", "sleep"};
  return names.at(static_cast<std::size_t>(activity));
}

std::string wait_target(const Wait& wait) {
  if (wait.kind == Wait::Kind::join) return fmt::format("the end of thread {}", wait.owner);
  return fmt::format("{} {}", wait.kind == Wait::Kind::mutex ? "mutex" : "rwlock",
                     wait.name.empty() ? hex(wait.address) : wait.name);
}

}  // namespace inquest
