#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <vector>

#include "store/sqlite/open_database.h"

namespace inquest {
namespace {

namespace fs = std::filesystem;

constexpr const char* new_column = "ALTER TABLE case_facts ADD COLUMN later INTEGER DEFAULT 7";

/// A store with one case in the current format, to be opened with later migrations.
class Migration : public testing::Test {
 protected:
  void SetUp() override {
    fs::create_directory(folder);
    add_case(*open_store(path, StoreAccess::create), "a");
  }
  void TearDown() override { fs::remove_all(folder); }

  static void add_case(Store& store, const std::string& id) {
    store.add(std::vector<Case>{{.id = id, .derived = {.mechanism = "abort"}}});
  }

  std::unique_ptr<Database> open_later(StoreAccess access, const std::vector<const char*>& more) const {
    const Migrations released = released_migrations();
    std::vector<const char*> steps(released.begin(), released.end());
    for (const char* step : more) steps.push_back(step);
    return open_database(path, access, steps);
  }

  void expect_todays_format() const {
    EXPECT_THROW(open_database(path, StoreAccess::read)->integer("SELECT later FROM case_facts"), Error);
    EXPECT_EQ(open_store(path, StoreAccess::read)->load("a").derived.mechanism, "abort");
  }

  std::string folder = fmt::format("{}inquest-migration-{}", testing::TempDir(), getpid());
  std::string path = folder + "/cases.db";
};

/// Root ignores file permissions.
class WithoutRoot {
 public:
  WithoutRoot() : dropped_(geteuid() == 0 && seteuid(nobody) == 0) {}
  WithoutRoot(const WithoutRoot&) = delete;
  WithoutRoot& operator=(const WithoutRoot&) = delete;
  ~WithoutRoot() { EXPECT_TRUE(!dropped_ || seteuid(0) == 0); }

 private:
  static constexpr uid_t nobody = 65534;
  bool dropped_;
};

TEST_F(Migration, AReaderRunsEachStepOnce) {
  for (int run = 0; run < 2; ++run)
    EXPECT_EQ(open_later(StoreAccess::read, {new_column})->integer("SELECT later FROM case_facts"), 7);
}

TEST_F(Migration, AStepThatFailsUndoesThoseBeforeIt) {
  const std::vector<const char*> steps = {new_column, "DELETE FROM case_blobs; SELECT no_such_column"};
  for (const StoreAccess access : {StoreAccess::read, StoreAccess::write}) {
    EXPECT_THROW(open_later(access, steps), Error);
    expect_todays_format();
  }
}

TEST_F(Migration, AReadOnlyFileIsReadThroughACopy) {
  fs::permissions(folder, fs::perms::all);
  fs::permissions(path, fs::perms::owner_read | fs::perms::group_read | fs::perms::others_read);
  const WithoutRoot user;
  std::error_code unreachable;
  if (geteuid() == 0 || !fs::exists(path, unreachable)) GTEST_SKIP() << "no other user can reach the file";
  EXPECT_EQ(open_later(StoreAccess::read, {new_column})->integer("SELECT later FROM case_facts"), 7);
  expect_todays_format();
}

TEST_F(Migration, AnOlderInquestThatIsStillRunningStops) {
  const std::unique_ptr<Store> older = open_store(path, StoreAccess::write);
  const std::unique_ptr<Database> newer = open_later(StoreAccess::write, {new_column});
  EXPECT_THROW(add_case(*older, "b"), Error);
  EXPECT_THROW(older->revision(), Error);
  EXPECT_EQ(newer->integer("SELECT count(*) FROM cases"), 1);
}

}  // namespace
}  // namespace inquest
