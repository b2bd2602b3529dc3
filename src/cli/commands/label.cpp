#include "app/cases/case_choice.h"
#include "app/labels/relabel.h"
#include "base/text.h"
#include "cli/selection_flags.h"

namespace inquest {
namespace {

void write_counts(TerminalText& page, const RelabelResult& result) {
  page.line(fmt::format("{} changed ({} had a label replaced), {} unchanged.", counted(result.changed, "case"),
                        with_commas(result.replaced), with_commas(result.unchanged)));
}

void write_counts(JsonWriter& json, const RelabelResult& result) {
  json.key("changed").integer(result.changed);
  json.key("replaced").integer(result.replaced);
  json.key("unchanged").integer(result.unchanged);
}

class Label final : public Command {
 public:
  Label() {
    name = "label";
    summary = "Add, change or remove labels on stored cases";
    examples = {"inquest label --labels hosts.csv", "inquest label --label host=h17 --since 2026-03-04 --set bios=2.1",
                "inquest label 3f9a --set ticket=OPS-12", "inquest label --all --remove pod"};
    options = {{"CASE_ID", &request_.cases, "", "Only these cases; an id prefix is enough"},
               {"--set", &set_, "KEY=VALUE", "A label to set (repeatable)"},
               {"--labels", &request_.csv_path, "FILE.csv",
                "Labels to set: an `id`, `file` or `host` column, and one column for each label"},
               {"--remove", &request_.removed_keys, "KEY", "A label to remove (repeatable)"},
               {"--all", &all_, "", "Every case"},
               {"--cluster", &cluster_, "ID", "Only this cluster's cases"}};
    selection_.add_to(options);
  }

  ExitStatus run(Console& console) override {
    request_.labels = labels_from_flags(set_, "--set");
    request_.query.selection = selection_.selection();
    if (request_.labels == Circumstances() && request_.removed_keys.empty() && request_.csv_path.empty())
      fail(
          "there is nothing to change: give --set KEY=VALUE, --labels FILE.csv or --remove KEY (--label only selects "
          "cases)");
    if (!all_ && request_.cases.empty() && request_.csv_path.empty() && cluster_.empty() &&
        request_.query.selection.is_everything())
      fail("say which cases: give their ids, --cluster, --label, --since or --until, or else --all");
    for (std::string& key : request_.removed_keys) {
      if (to_lower(key) == "time") fail("a time cannot be removed; change it with --set time=TIME");
      if (to_lower(key) == "host") key = "host";
    }
    const std::unique_ptr<Store> store = open_store(console.store, StoreAccess::write);
    request_.query.cluster = whole_cluster_id(*store, cluster_);
    const RelabelResult result = relabel(*store, request_, console.warnings);
    console.print([&](auto& out) { write_counts(out, result); });
    return exit_done;
  }

 private:
  RelabelOptions request_;
  std::vector<std::string> set_;
  std::string cluster_;
  bool all_ = false;
  SelectionFlags selection_;
};

}  // namespace

std::unique_ptr<Command> label_command() {
  return std::make_unique<Label>();
}

}  // namespace inquest
