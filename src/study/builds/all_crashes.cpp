#include "study/builds/all_crashes.h"

#include <algorithm>
#include <memory>
#include <set>

#include "study/builds/build_rates.h"
#include "study/counts/statistics.h"
#include "study/model/findings.h"

namespace inquest {
namespace {

/// The episodes of some clusters, with the controls' weights.
struct Pool {
  Cells cells;
  std::vector<double> weights;
  std::vector<Index> clusters;

  void add(const Controls& controls, Index cluster) {
    clusters.push_back(cluster);
    for (const Cell& cell : controls.cohort.cells_of(cluster)) {
      if (cell.episodes == 0) continue;
      cells.push_back(&cell);
      weights.push_back(controls.weight(cell));
    }
  }
};

/// Whether hosts can stand in for hours: see `min_episodes_a_host`.
bool can_count_hosts(RateModel& model, const Term& term) {
  const RateModel::Cover cover = model.cover(term);
  if (cover.sums.cases < thresholds::min_episodes_a_host * static_cast<double>(cover.hosts)) return false;
  const RateModel::Column& holding = model.column(term);
  std::array<std::optional<Period>, 2> lives;
  std::array<std::set<Index>, 2> hosts;
  std::size_t on_both = 0;
  for (std::size_t i = 0; i < holding.size(); ++i) {
    const Table::Row& row = model.table.rows[i];
    const Period moment{row.time, row.time};
    if (row.time != no_time) lives.at(holding[i]) = covering(lives.at(holding[i]).value_or(moment), moment);
    if (hosts.at(holding[i]).insert(row.host).second && hosts.at(1 - holding[i]).contains(row.host)) ++on_both;
  }
  return static_cast<double>(on_both) <= (1 - thresholds::hosts_on_one_build) * static_cast<double>(cover.hosts) &&
         (!lives[0] || !lives[1] || lives[1]->length() <= thresholds::max_longer_life * lives[0]->length());
}

/// Builds of different programs are no alternatives to each other.
bool compares_one_program(const Cohort& cohort, const Pool& pool, const Condition& builds) {
  std::map<Index, std::array<double, 2>> by_program;
  for (const Cell* cell : pool.cells)
    by_program[cell->program].at(holds(cohort, builds, cell->label_set, cell->module_set) ? 1 : 0) += 1;
  std::array<double, 2> all{};
  std::array<double, 2> shared{};
  for (const auto& [program, counts] : by_program) {
    for (const std::size_t side : {0U, 1U}) {
      all.at(side) += counts.at(side);
      shared.at(side) += counts.at(1 - side) > 0 ? counts.at(side) : 0;
    }
  }
  return shared[0] >= thresholds::whole_fleet * all[0] && shared[1] >= thresholds::whole_fleet * all[1];
}

}  // namespace

std::optional<OverallFinding> study_all_crashes(const Controls& controls, const CauseFinder& finder,
                                                const std::vector<ClusterStudy>& clusters) {
  const Cohort& cohort = controls.cohort;
  if (cohort.builds.all_series().empty()) return std::nullopt;
  Pool pool;
  for (Index cluster = 0; cluster < cohort.cluster_count(); ++cluster) {
    if (clusters[cluster].findings.empty() && !clusters[cluster].onset && !clusters[cluster].end)
      pool.add(controls, cluster);
  }
  if (pool.clusters.size() < thresholds::min_pooled_clusters) return std::nullopt;
  const BuildSeries* series = main_series(cohort, cohort.tallier().exposures(pool.cells, episodes_of));
  if (series == nullptr) return std::nullopt;
  const bool by_hours = cohort.fleet != nullptr && cohort.fleet->knows(series->builds.front());
  // Hosts that have run many builds say nothing about how long each ran.
  if (!by_hours && series->is_rolling) return std::nullopt;

  const auto make_model = [&](const Dispersion& dispersion) {
    const ComparedExposure reference = ComparedExposure::exact(
        by_hours ? controls.hours() : std::make_shared<const Exposure>(Exposure::of_hosts(cohort, pool.cells)));
    return std::make_unique<RateModel>(cohort, Table(cohort, pool.cells, pool.weights, reference, {}), dispersion,
                                       [&](Index feature) { return cohort.builds.series_of(feature) == series; });
  };
  const Dispersion common{finder.dispersion(by_hours ? Basis::fleet : Basis::other_crashes).variance};
  std::unique_ptr<RateModel> model = make_model(common);
  const std::vector<Candidate>& candidates = model->crosstab({}).candidates();
  if (candidates.empty()) return std::nullopt;
  const Terms terms = {{.conditions = {candidates.front().condition}}};
  if ((!by_hours && !can_count_hosts(*model, terms[0])) || model->cover(terms[0]).hosts < thresholds::min_hosts ||
      !compares_one_program(cohort, pool, terms[0].conditions[0]))
    return std::nullopt;
  const Dispersion own = own_dispersion(model->by_host(terms), common, Repeats::as_given);
  if (own != common) model = make_model(own);
  const double tests = static_cast<double>(series->builds.size()) * multiplicity(cohort, terms[0].conditions[0]);
  const double p =
      tests * p_of_gain(model->log_likelihood(terms) - model->log_likelihood({}), model->fit(terms).effects[0]);
  if (p > thresholds::overall_limit || model->ratio(terms, 0) < thresholds::min_ratio) return std::nullopt;

  // The clusters that showed the same builds on their own are added, or the ratio would be that of the weaker ones.
  const Feature& first = cohort.population.features[terms[0].conditions[0].first];
  for (Index cluster = 0; cluster < cohort.cluster_count(); ++cluster) {
    const std::vector<Finding>& findings = clusters[cluster].findings;
    if (findings.size() == 1 && findings[0].share < 1 &&
        (findings[0].feature == first || std::ranges::count(findings[0].ties, first) > 0))
      pool.add(controls, cluster);
  }
  model = make_model(own);
  OverallFinding found{describe_term(*model, with_open_ends(*model, terms), 0, {1, 1}), pool.clusters.size(),
                       model->whole().episodes};
  found.finding.p_adjusted = p;
  return found;
}

}  // namespace inquest
