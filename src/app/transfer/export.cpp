#include "app/transfer/export.h"

#include <algorithm>
#include <set>

#include "base/spill_buffer.h"
#include "base/text.h"
#include "codec/record_line.h"
#include "input/csv.h"

namespace inquest {

namespace {

/// The records that are not cases, waiting to be written into the `records` field of the cases' lines.
class PendingRecords {
 public:
  void gather(Store& store, const Selection& selection) {
    const auto add = [&](const SideRecord& record) {
      ++count;
      lines_.append(format_line(record) + "\n");
    };
    // The runtime frames and the rules go first, so that `import` has them before it stores any case.
    if (RuntimeFrameLines frames{store.runtime_frames()}; !frames.lines.empty()) add(frames);
    std::ranges::for_each(store.cluster_rules(), add);
    std::ranges::for_each(store.moves(), add);
    std::ranges::for_each(store.notes(), add);
    for (const std::string& subject : store.announced()) add(Announcement{subject});
    store.visit_host_reports(selection, add);
    lines_.finish();
    waiting_ = as_text(lines_.bytes());
  }

  /// Moves an even share of the records into a case's line, without exceeding `max_line_size`.
  void attach_to(std::string& line, std::uint64_t lines_left) {
    constexpr std::string_view field = R"(,"records":[)";
    constexpr std::size_t min_share = 64 << 10;
    if (waiting_.empty()) return;
    const std::size_t room = saturating_sub(max_line_size, line.size() + field.size() + 1);
    const std::size_t share = std::max(min_share, waiting_.size() / std::max<std::uint64_t>(lines_left, 1));
    const std::size_t end = waiting_.rfind('\n', std::min(room, waiting_.find('\n', share)));
    if (end == std::string_view::npos) return;
    std::string list(waiting_.substr(0, end));
    std::ranges::replace(list, '\n', ',');
    line.pop_back();
    line.append(field).append(list).append("]}");
    waiting_.remove_prefix(end + 1);
  }

  void write_rest(const LineSink& write) {
    for (std::size_t end = 0; (end = waiting_.find('\n')) != std::string_view::npos; waiting_.remove_prefix(end + 1))
      write(waiting_.substr(0, end));
  }

  std::uint64_t count = 0;

 private:
  SpillBuffer lines_;
  std::string_view waiting_;
};

}  // namespace

ExportCounts export_lines(Store& store, const CaseQuery& query, bool other_records, const LineSink& write,
                          Warnings& warnings) {
  PendingRecords others;
  if (other_records) others.gather(store, query.selection);
  const std::uint64_t expected = others.count > 0 ? store.count_cases(query) : 0;
  ExportCounts counts{.other_records = others.count};
  store.visit_cases(query, [&](const Case& stored) {
    std::string line = format_line(stored);
    others.attach_to(line, saturating_sub(expected, counts.cases++));
    if (line.size() > max_line_size)
      warnings.push_back(fmt::format("the line of case {} is too long for `import`", stored.id));
    write(line);
  });
  others.write_rest(write);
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
