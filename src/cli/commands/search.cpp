#include "app/cases/search.h"

#include "app/study/inherited_labels.h"
#include "cli/command.h"
#include "cli/selection_flags.h"
#include "render/json/annotated_study_json.h"
#include "render/text/search_text.h"
#include "store/id_lookup.h"

namespace inquest {
namespace {

class Search final : public Command {
 public:
  Search() {
    name = "search";
    summary = "Find the cases and clusters that have a text in a function, message, module, label or id";
    examples = {"inquest search Quota::charge", "inquest search 'unknown column' --since 2026-03-01",
                "inquest search region=west --json --limit 5000"};
    options = {
        {"TEXT", &words_, "", "What to look for, in any letter case", true},
        {"--cluster", &cluster_, "ID", "Only the cases of this cluster"},
        {"--limit", &limit_, "N", "How many cases, and how many clusters, to list (default: 15, or 1000 with --json)"},
        {"--offset", &offset_, "N", "How many of each to pass over first"}};
    selection_.add_to(options);
  }

  ExitStatus run(Console& console) override {
    if (limit_ < 0 || offset_ < 0) fail("--limit and --offset cannot be negative");
    const std::uint64_t limit = limit_ > 0 ? limit_ : console.json ? 1000 : 15, offset = offset_;
    const std::unique_ptr<Store> store = open_store(console.store, StoreAccess::read);
    const Selection selection = with_inherited_labels(*store, std::nullopt, selection_.selection());
    const SearchResult result = search(
        *store, {join(words_, " "), {selection, whole_cluster_id(*store, cluster_), offset, limit}, offset, limit});
    if (result.case_count > offset + limit && console.json)
      console.warnings.push_back(fmt::format("{} of {} are listed; --limit and --offset list others",
                                             with_commas(limit), counted(result.case_count, "case")));
    console.print([&](auto& out) { write_search(out, result); });
    return exit_done;
  }

 private:
  std::vector<std::string> words_;
  std::string cluster_;
  int limit_ = 0;
  int offset_ = 0;
  SelectionFlags selection_;
};

}  // namespace

std::unique_ptr<Command> search_command() {
  return std::make_unique<Search>();
}

}  // namespace inquest
