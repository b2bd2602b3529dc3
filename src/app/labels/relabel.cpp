#include "app/labels/relabel.h"

#include <algorithm>
#include <set>

#include "app/cases/show.h"
#include "app/labels/label_sheet.h"

namespace inquest {

RelabelResult relabel(Store& store, const RelabelOptions& options, Warnings& warnings) {
  std::set<std::string> named;
  for (const std::string& prefix : options.cases) {
    const std::string id = complete_case_id(store, prefix);
    if (id.empty()) fail("there is no case {}", prefix);
    named.insert(id);
  }
  std::optional<LabelSheet> sheet;
  if (!options.csv_path.empty()) {
    sheet.emplace(options.csv_path, std::vector<std::string_view>{"id", "file", "host"}, warnings);
    sheet->check_every_row();
  }

  const auto change_for = [&](std::string id, const Circumstances* row) {
    CaseLabels change{std::move(id), row != nullptr ? *row : Circumstances(), options.removed_keys};
    merge_circumstances(change.circumstances, options.labels);
    return change;
  };
  RelabelResult result;
  std::vector<std::pair<std::string, const Circumstances*>> changing;
  store.visit_summaries(options.query, [&](const CaseSummary& stored) {
    if (!named.empty() && !named.contains(stored.id)) return;
    const Circumstances* row = sheet ? sheet->labels_for(stored) : nullptr;
    if (sheet && row == nullptr) return;
    Circumstances after = stored.circumstances;
    change_for({}, row).apply_to(after);
    if (after == stored.circumstances) {
      ++result.unchanged;
    } else {
      changing.emplace_back(stored.id, row);
    }
  });

  // Sorting by id keeps each batch within one range of the store's index.
  std::ranges::sort(changing);
  constexpr std::size_t batch_size = 20'000;
  for (std::size_t first = 0; first < changing.size(); first += batch_size) {
    std::vector<CaseLabels> batch;
    for (std::size_t i = first; i < std::min(changing.size(), first + batch_size); ++i)
      batch.push_back(change_for(std::move(changing[i].first), changing[i].second));
    result.replaced += store.add_labels(batch);
  }
  result.changed = changing.size();
  if (sheet) sheet->report_unmatched("case", warnings);
  if (result.changed + result.unchanged == 0) warnings.emplace_back("no case was selected");
  return result;
}

}  // namespace inquest
