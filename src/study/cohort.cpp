#include "study/cohort.h"

#include <algorithm>
#include <set>

#include "model/mechanism.h"

namespace inquest {
namespace {

/// A cluster of up to this many episodes or hosts is used as a control at full weight.
constexpr double small_cluster = 30;

}  // namespace

bool has_site(const Cluster& cluster) {
  return is_local(cluster.mechanism) && !cluster.site.empty();
}

Cohort::Cohort(const Population& cases, const Denominators* denominators)
    : population(cases),
      fleet(denominators),
      starts_(cases.clusters.size() + 1),
      sampled_(cases.cells.size()),
      scales_(cases.clusters.size(), 1),
      programs_(cases.clusters.size()),
      tallier_(cases) {
  weights_.reserve(cases.cells.size());
  for (const Cell& cell : cases.cells) {
    weights_.push_back(cell.episodes);
    starts_[cell.cluster + 1] = weights_.size();
    if (cell.episodes > 0) by_program_[cell.program].push_back(&cell);
  }
  std::vector<std::uint64_t> sizes;
  for (Index cluster = 0; cluster < cases.clusters.size(); ++cluster) {
    if (is_studied(cluster)) sizes.push_back(cases.clusters[cluster].episodes);
    if (!is_local(cases.clusters[cluster].mechanism)) continue;
    std::set<Index> programs;
    for (const Cell& cell : cells_of(cluster)) programs.insert(cell.program);
    if (programs.size() < by_program_.size()) programs_[cluster].assign(programs.begin(), programs.end());
  }
  studied_count_ = std::max(1.0, static_cast<double>(sizes.size()));
  std::sort(sizes.begin(), sizes.end());
  largest_control_ = std::max(small_cluster, sizes.empty() ? 0.0 : static_cast<double>(sizes[(sizes.size() - 1) / 2]));
  choose_sample();
  count_hosts_by_feature();
}

void Cohort::choose_sample() {
  // Far more controls than this would cost time and add no power.
  constexpr double enough_in_all = 60'000;
  const double enough = std::max(small_cluster, enough_in_all / studied_count_);
  for (Index cluster = 0; cluster < population.clusters.size(); ++cluster) {
    const Cluster& counts = population.clusters[cluster];
    const double rate = enough / static_cast<double>(counts.episodes);
    const auto hosts = static_cast<double>(counts.hosts + counts.cases_without_host);
    // Steps of the golden ratio spread evenly, whatever pattern the hosts' names follow.
    constexpr double step = 0.6180339887498949;
    double turn = cluster * step * step;
    bool taken = false;
    for (const Cell& cell : cells_of(cluster)) {
      const bool is_first = &cell == cells_of(cluster).data();
      if (is_first || cell.host != (&cell - 1)->host) {
        turn += step;
        turn -= static_cast<double>(static_cast<std::int64_t>(turn));
        taken = turn < rate || hosts <= small_cluster;
      }
      sampled_[place(cell)] = taken && cell.episodes > 0;
    }
    rescale(cluster);
  }
}

void Cohort::count_hosts_by_feature() {
  std::vector<FewHosts> by_set(population.feature_sets.size());
  for (const Cell& cell : population.cells) {
    by_set[cell.label_set].add(cell.host);
    by_set[cell.module_set].add(cell.host);
  }
  hosts_with_.resize(population.features.size());
  for (Index set = 0; set < by_set.size(); ++set) {
    for (const Index feature : population.feature_sets[set]) {
      for (std::size_t i = 0; i < by_set[set].count && !hosts_with_[feature].is_full(); ++i)
        hosts_with_[feature].add(by_set[set].hosts[i]);
    }
  }
  testable_features_ = std::max(1.0, static_cast<double>(std::ranges::count_if(hosts_with_, &FewHosts::is_full)));
  if (fleet == nullptr) return;
  for (const ServicePeriod& stint : fleet->stints) {
    for (const Index label : population.feature_sets[stint.label_set]) hosts_with_[label].add(stint.host);
  }
}

std::span<const Cell> Cohort::cells_of(Index cluster) const {
  return std::span(population.cells).subspan(starts_[cluster], starts_[cluster + 1] - starts_[cluster]);
}

Cells Cohort::cells_on(Index cluster, Index host) const {
  const std::span<const Cell> cells = cells_of(cluster);
  const auto found = std::ranges::equal_range(cells, host, {}, &Cell::host);
  return pointers_to({found.begin(), found.end()});
}

double Cohort::load_scale(Index cluster) const {
  return std::min(1.0, largest_control_ / static_cast<double>(population.clusters[cluster].episodes));
}

void Cohort::set_scale(Index cluster, double scale) {
  scales_[cluster] = scale;
  const std::vector<Index>& own = programs_[cluster];
  for (auto& [programs, known] : strata_) {
    if (own.empty() || programs.empty() || std::ranges::find_first_of(programs, own) != programs.end())
      known.tally.reset();
  }
}

void Cohort::rescale(Index cluster) {
  double total = 0;
  double in_sample = 0;
  for (const Cell& cell : cells_of(cluster)) {
    total += weight(cell);
    in_sample += sampled_[place(cell)] ? weight(cell) : 0;
  }
  set_scale(cluster, in_sample > 0 ? std::min(total, largest_control_) / in_sample : 0);
}

void Cohort::name_hosts(Index cluster, const std::vector<Index>& hosts) {
  if (hosts.empty()) return;
  for (const Index host : hosts) {
    const Cells on_host = cells_on(cluster, host);
    const auto episodes = static_cast<double>(count_episodes(on_host));
    for (const Cell* cell : on_host) weights_[place(*cell)] = cell->episodes / episodes;
  }
  rescale(cluster);
}

void Cohort::peel(Index cluster) {
  set_scale(cluster, 0);
}

FeatureCounts Cohort::tally_cases(const Cells& cells) const {
  return tallier_.exposures(cells, [this](const Cell& cell) { return weight(cell); });
}

FeatureCounts Cohort::tally_controls(const Cells& cells) const {
  return tallier_.exposures(cells, [this](const Cell& cell) { return control_weight(cell); });
}

Stratum& Cohort::stratum(const std::vector<Index>& programs) const {
  const auto [entry, is_new] = strata_.try_emplace(programs);
  Stratum& made = entry->second;
  if (!is_new) return made;
  made.programs = programs;
  for (const auto& [program, cells] : by_program_) {
    if (!programs.empty() && !std::ranges::binary_search(programs, program)) continue;
    for (const Cell* cell : cells) {
      for (Stratum::Load* load : {&made.load, &made.by_host[cell->host]}) {
        load->weight += cell->episodes * load_scale(cell->cluster);
        load->episodes += cell->episodes;
      }
      if (sampled_[place(*cell)]) made.sample.push_back(cell);
    }
  }
  std::sort(made.sample.begin(), made.sample.end());
  return made;
}

const FeatureCounts& Cohort::stratum_tally(Index cluster) const {
  Stratum& own = stratum(programs_[cluster]);
  if (!own.tally) own.tally = tally_controls(own.sample);
  return *own.tally;
}

Cells Cohort::controls_of(Index cluster) const {
  return select(stratum_of(cluster).sample,
                [&](const Cell& cell) { return cell.cluster != cluster && scales_[cell.cluster] > 0; });
}

}  // namespace inquest
