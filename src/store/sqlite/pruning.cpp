#include "store/sqlite/pruning.h"

#include <sqlite3.h>

#include <algorithm>

#include "store/entries.h"
#include "store/sqlite/dictionary.h"

namespace inquest {
namespace {

/// Small steps keep the log short and let other writers in.
constexpr std::int64_t max_cases_per_step = 10'000;

class Pruner {
 public:
  Pruner(Database& database, Time before, const WriteChange& write)
      : database_(database), before_(before), write_(write) {}

  PruneCounts run() {
    database_.execute("PRAGMA secure_delete = ON");
    while (const auto first =
               database_.integer("SELECT n FROM case_facts WHERE n >= ? AND time < ? ORDER BY n", next_, before_)) {
      next_ = *first;
      fit_on_disk([&] { remove_some_cases(); });
      if (is_short_of_space_) give_back_space();
    }
    fit_on_disk([&] { remove_the_rest(); });
    give_back_space();
    database_.execute(is_in_place_ ? "PRAGMA journal_mode = WAL" : "PRAGMA wal_checkpoint(PASSIVE)");
    return removed_;
  }

 private:
  void remove_some_cases() {
    std::int64_t count = 0;
    write_([&] {
      for (const char* rows : rows_of_case) {
        database_.change(
            fmt::format("DELETE FROM {} IN (SELECT n FROM case_facts WHERE n >= ? AND n < ? AND time < ?)", rows),
            next_, next_ + step_, before_);
      }
      count = database_.changed_rows();
    });
    removed_.cases += count;
    next_ += step_;
    step_ = std::min(2 * step_, max_cases_per_step);
  }

  void remove_the_rest() {
    write_([&] {
      database_.change("DELETE FROM host_reports WHERE time < ?", before_);
      removed_.host_reports = database_.changed_rows();
      database_.change("DELETE FROM entries WHERE kind >= ?1 AND kind < ?1 || '~' AND line < ?2", entry_kinds::sighting,
                       sortable_time(before_));
      remove_unused(database_);
      database_.execute("UPDATE revision SET removals = removals + 1");
    });
  }

  void give_back_space() {
    constexpr std::int64_t incremental = 2, min_pages_per_step = 4;
    while (database_.integer("PRAGMA freelist_count") > 0 && database_.integer("PRAGMA auto_vacuum") == incremental) {
      fit_on_disk([&] {
        database_.execute(fmt::format("PRAGMA incremental_vacuum({})", std::max(step_ / 2, min_pages_per_step)));
      });
    }
  }

  /// On a full disk, the steps shrink until one fits into the space that the log already has.
  void fit_on_disk(const std::function<void()>& step) {
    for (;;) {
      try {
        if (is_short_of_space_) database_.execute("PRAGMA wal_checkpoint(RESTART)");
        step();
        return;
      } catch (const DiskFull&) {
        if (is_in_place_) throw;
        if (std::exchange(is_short_of_space_, true) && step_ == 1) {
          write_in_place();
        } else {
          step_ = std::max<std::int64_t>(step_ / 8, 1);
        }
      }
    }
  }

  /// The last resort, because a crash while a step is being written can then damage the database.
  void write_in_place() {
    const int status = sqlite3_exec(database_.handle(), "PRAGMA journal_mode = MEMORY", nullptr, nullptr, nullptr);
    if (status == SQLITE_BUSY || status == SQLITE_LOCKED)
      fail(
          "{}: the disk is full; free a megabyte, or stop the other programs that have the database open, and run this "
          "again",
          database_.name());
    if (status != SQLITE_OK) database_.fail_with_last_error();
    database_.execute("PRAGMA temp_store = MEMORY");
    is_in_place_ = true;
  }

  Database& database_;
  Time before_;
  const WriteChange& write_;
  PruneCounts removed_;
  std::int64_t next_ = 0;
  std::int64_t step_ = max_cases_per_step;
  bool is_short_of_space_ = false;
  bool is_in_place_ = false;
};

}  // namespace

PruneCounts prune_database(Database& database, Time before, const WriteChange& write) {
  return Pruner(database, before, write).run();
}

}  // namespace inquest
