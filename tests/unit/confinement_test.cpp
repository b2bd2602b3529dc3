#include "collect/confinement.h"

#include <gtest/gtest.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <fstream>

#include "base/temporary_folder.h"
#include "process/child_process.h"

namespace inquest {
namespace {

TEST(Confinement, OnlyTheGivenPathsCanBeOpened) {
  if (syscall(SYS_landlock_create_ruleset, nullptr, 0, 1) < 1) GTEST_SKIP() << "this kernel has no Landlock";
  const TemporaryFolder symbols("test"), cache("test"), store("test");
  for (const TemporaryFolder* folder : {&symbols, &cache, &store}) std::ofstream(folder->path() / "file") << "text";
  const auto rights = run_briefly(std::chrono::seconds(10), [&] {
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    confine_to({symbols.path(), ""}, cache.path());
    std::string found;
    for (const TemporaryFolder* folder : {&symbols, &cache, &store}) {
      found += std::ifstream(folder->path() / "file") ? 'r' : '-';
      found += std::ofstream(folder->path() / "file") ? 'w' : '-';
    }
    return found;
  });
  EXPECT_EQ(rights, "r-rw--");
}

}  // namespace
}  // namespace inquest
