#include "study/mixtures/parts.h"
#include "base/text.h"

#include <algorithm>
#include <set>
#include <utility>

namespace inquest {

void separate_parts(Population& population, std::vector<Mixture>& mixtures) {
  std::vector<Cell>& cells = population.cells;
  for (auto& [whole, parts] : mixtures) {
    for (Part& part : parts) {
      whole.parts.push_back(fmt::format("{}.{}", whole.cluster.id, whole.parts.size() + 1));
      for (const Cell* start : std::exchange(part.cells, {})) {
        // All the cells of an episode move with its first cell.
        auto cell = cells.begin() + (start - cells.data());
        do {
          cell->cluster = static_cast<Index>(population.clusters.size());
          ++cell;
        } while (cell != cells.end() && cell->episodes == 0);
      }
      population.clusters.push_back({whole.parts.back(), whole.cluster.mechanism, whole.cluster.site});
    }
  }
  std::ranges::stable_sort(cells, {}, &Cell::cluster);
  recount_clusters(population);
}

void add_whole(Mixture mixture, std::vector<ClusterStudy>& entries) {
  ClusterStudy& whole = mixture.whole;
  std::set<Verdict> verdicts;
  for (std::size_t i = 0; i < whole.parts.size(); ++i) {
    ClusterStudy& part =
        *std::ranges::find(entries, whole.parts[i], [](const ClusterStudy& e) { return e.cluster.id; });
    part.parent = whole.cluster.id;
    part.defined_by = std::move(mixture.parts[i].defined_by);
    verdicts.insert(part.verdict);
    for (Finding finding : part.findings) {
      finding.part = part.cluster.id;
      whole.findings.push_back(std::move(finding));
    }
  }
  std::ranges::stable_sort(whole.findings, std::greater(), &Finding::excess_episodes);
  whole.verdict = verdicts.size() == 1 ? *verdicts.begin() : Verdict::undetermined;
  whole.reason =
      fmt::format("The cluster is a mixture of {} populations, which are studied separately.", whole.parts.size());
  if (whole.findings.empty()) whole.why_no_finding = "None of its parts has a finding.";
  entries.push_back(std::move(whole));
}

}  // namespace inquest
