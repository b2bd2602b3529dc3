#include "base/file.h"
#include "base/unicode.h"
#include "cli/command.h"
#include "render/json/results_json.h"
#include "render/text/results_text.h"
#include "store/store.h"

namespace inquest {
namespace {

class Sql final : public Command {
 public:
  Sql() {
    name = "sql";
    summary = "Run a read-only query on the views cases, frames, modules and labels";
    examples = {"inquest sql 'SELECT mechanism, count(*) FROM cases GROUP BY 1'",
                "inquest sql 'SELECT id FROM cases WHERE word(id, rsp - 8) = rip'",
                "inquest sql 'PRAGMA table_info(cases)'"};
    options = {{"QUERY", &query_, "", "One SELECT in the store's SQL dialect, or - for standard input", true}};
  }

  ExitStatus run(Console& console) override {
    if (query_ == "-") query_ = with_context("standard input", [] { return decode_text(read_file("-", 1 << 20)); });
    if (query_.find('\0') != std::string::npos) fail("standard input: the query contains a NUL");
    const QueryResult result = open_store(console.store, StoreAccess::read)->query(query_);
    console.print([&](auto& out) { write_result(out, result); });
    return exit_done;
  }

 private:
  std::string query_;
};

}  // namespace

std::unique_ptr<Command> sql_command() {
  return std::make_unique<Sql>();
}

}  // namespace inquest
