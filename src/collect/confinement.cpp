#include "collect/confinement.h"

#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"

namespace inquest {
namespace {

/// struct landlock_ruleset_attr, with the fields that Debian 12's header lacks.
struct HandledRights {
  std::uint64_t files = 0;
  std::uint64_t network = 0;
  std::uint64_t scopes = 0;
};

/// Version 2 of the interface adds renaming, 3 truncating, 4 TCP and 6 signals.
HandledRights rights_of_version(long version) {
  const int file_rights = version >= 3 ? 15 : version == 2 ? 14 : 13;
  return {(1ULL << file_rights) - 1, version >= 4 ? 3U : 0U, version >= 6 ? 3U : 0U};
}

void allow(const File& ruleset, const std::string& path, std::uint64_t rights) {
  const File place(open(path.c_str(), O_PATH | O_CLOEXEC));
  const landlock_path_beneath_attr rule{is_directory(path) ? rights : LANDLOCK_ACCESS_FS_READ_FILE, place.descriptor()};
  // A path that does not exist needs no rule.
  syscall(SYS_landlock_add_rule, ruleset.descriptor(), LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
}

}  // namespace

void confine_to(const std::vector<std::string>& readable, const std::string& writable) {
  const long version = syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION);
  if (version < 1) return;
  const HandledRights handled = rights_of_version(version);
  const File ruleset(static_cast<int>(syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0)));
  for (const std::string& path : readable)
    allow(ruleset, path, LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR);
  allow(ruleset, writable, handled.files);
  if (syscall(SYS_landlock_restrict_self, ruleset.descriptor(), 0) != 0)
    fail("cannot confine the process that reads dumps: {}", system_error_text());
}

}  // namespace inquest
