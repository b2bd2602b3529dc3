#include "store/case_rows.h"
#include "store/population_reader.h"
#include "store/schema.h"
#include "store/store.h"
#include "store/user_query.h"

namespace inquest {
namespace {

class SqliteStore final : public Store {
 public:
  SqliteStore(const std::string& path, StoreAccess access)
      : database_(open_database(path, access)), rows_(*database_) {}

  AddOutcome add(std::span<const EncodedCase> cases) override {
    AddOutcome outcome;
    Transaction transaction(*database_, true);
    for (const EncodedCase& incoming : cases) rows_.add(incoming, outcome);
    transaction.commit();
    return outcome;
  }

  std::size_t replace_derived(std::span<const EncodedCase> cases) override {
    std::size_t moved = 0;
    Transaction transaction(*database_, true);
    for (const EncodedCase& incoming : cases) moved += rows_.replace_derived(incoming) ? 1 : 0;
    transaction.commit();
    return moved;
  }

  std::vector<std::string> case_ids(const std::string& prefix, std::size_t limit) override {
    std::vector<std::string> ids;
    Rows rows = database_->select("SELECT id FROM case_details WHERE id >= coalesce(?, '') ORDER BY id", prefix);
    while (ids.size() < limit && rows.next() && rows.text(0).starts_with(prefix)) ids.push_back(rows.text(0));
    return ids;
  }

  Case load(const std::string& id) override { return rows_.load(id); }

  std::optional<std::string> successor_of_cluster(const std::string& prefix) override {
    Rows rows = database_->select(
        "SELECT new FROM cluster_moves WHERE substr(old, 1, length(?1)) = ?1 ORDER BY cases DESC, new", prefix);
    return rows.next() ? std::optional(rows.text(0)) : std::nullopt;
  }

  Population population(bool list_cases) override { return read_population(*database_, list_cases); }
  QueryResult query(const std::string& sql) override { return run_user_query(*database_, sql); }

 private:
  std::unique_ptr<Database> database_;
  CaseRows rows_;
};

}  // namespace

std::unique_ptr<Store> open_store(const std::string& location, StoreAccess access) {
  return std::make_unique<SqliteStore>(location, access);
}

}  // namespace inquest
