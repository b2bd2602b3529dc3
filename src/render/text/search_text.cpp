#include "render/text/search_text.h"

#include "base/short_name.h"
#include "base/text.h"
#include "render/shared/study_words.h"

namespace inquest {

void write_search(TerminalText& out, const SearchResult& result) {
  constexpr std::size_t max_value_size = 100;
  out.line(result.case_count == 0
               ? "No case has that text in a function, message, module, label or id."
               : fmt::format("{} in {}.", counted(result.case_count, "case"), counted(result.cluster_count, "cluster")),
           Style::strong);
  if (!result.hosts.empty()) out.paragraph("Hosts: ", list_in_words(result.hosts, 10));

  std::vector<TerminalText::Row> rows;
  for (const FoundCluster& cluster : result.clusters) {
    const std::string value = cluster.field == "function" || cluster.field == "site"
                                  ? short_name(cluster.value)
                                  : clipped(cluster.value, max_value_size);
    rows.push_back({cluster.id, with_commas(cluster.count), day_of(cluster.last_seen),
                    cluster_title({cluster.id, cluster.mechanism, cluster.site}),
                    cluster.field.empty() ? "" : cluster.field + " " + value});
  }
  if (!rows.empty()) out.line().table({"cluster", "cases", "last seen", "crash", "found in"}, rows, "lr");

  rows.clear();
  for (const CaseSummary& one : result.cases) {
    const auto host = one.circumstances.labels.find("host");
    rows.push_back({one.id, one.circumstances.time ? format_time(*one.circumstances.time) : "",
                    host != one.circumstances.labels.end() ? host->second : "", one.cluster});
  }
  if (!rows.empty()) out.line().table({"case", "time", "host", "cluster"}, rows);
  if (result.case_count > result.cases.size())
    out.line(fmt::format("{} of the cases are listed, newest first; --limit and --offset list others.",
                         with_commas(result.cases.size())),
             Style::faint);
}

}  // namespace inquest
