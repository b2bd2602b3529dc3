#include "app/export.h"

#include <algorithm>
#include <set>

#include "base/csv.h"
#include "base/text.h"
#include "model/record_line.h"

namespace inquest {

ExportCounts export_lines(Store& store, const CaseQuery& query, bool other_records, const LineSink& write,
                          Warnings& warnings) {
  ExportCounts counts;
  store.visit_cases(query, [&](const Case& stored) {
    const std::string line = format_line(stored);
    if (line.size() > max_line_size)
      warnings.push_back(fmt::format("the line of case {} is too long for `import`", stored.id));
    write(line);
    ++counts.cases;
  });
  if (!other_records) return counts;
  const auto write_record = [&](const SideRecord& record) {
    write(format_line(record));
    ++counts.other_records;
  };
  store.visit_host_reports(query.selection, write_record);
  std::ranges::for_each(store.moves(), write_record);
  std::ranges::for_each(store.notes(), write_record);
  for (const std::string& subject : store.announced()) write_record(Announcement{subject});
  return counts;
}

ExportCounts export_csv(Store& store, const CaseQuery& query, const LineSink& write) {
  constexpr std::size_t max_label_columns = 1000;
  std::set<std::string> keys;
  store.visit_summaries(query, [&](const CaseSummary& summary) {
    for (const auto& [key, value] : summary.circumstances.labels) {
      if (key != "host") keys.insert(key);
    }
    if (keys.size() > max_label_columns)
      fail("the cases have more than the limit of {} different labels for CSV; export them as JSON Lines",
           max_label_columns);
  });
  const std::vector<std::string> fixed = {"id",   "cluster", "mechanism", "site", "program",
                                          "host", "time",    "signal",    "path", "message"};
  std::vector<std::string> cells = fixed;
  for (const std::string& key : keys)
    cells.push_back(std::ranges::count(fixed, to_lower(key)) > 0 || key.starts_with("label:") ? "label:" + key : key);
  write(format_csv_row(cells));

  ExportCounts counts;
  store.visit_summaries(query, [&](const CaseSummary& one) {
    const Circumstances& circumstances = one.circumstances;
    const auto label = [&](const std::string& key) {
      const auto found = circumstances.labels.find(key);
      return found != circumstances.labels.end() ? found->second : "";
    };
    cells = {one.id,
             one.cluster,
             one.mechanism,
             one.site,
             one.program,
             label("host"),
             circumstances.time ? format_time(*circumstances.time) : "",
             one.signal,
             circumstances.path,
             one.message};
    for (const std::string& key : keys) cells.push_back(label(key));
    write(format_csv_row(cells));
    ++counts.cases;
  });
  return counts;
}

}  // namespace inquest
