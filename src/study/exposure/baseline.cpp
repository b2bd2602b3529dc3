#include "study/exposure/baseline.h"

#include <algorithm>

#include "study/counts/statistics.h"

namespace inquest {
namespace {

/// An exact exposure counts as this many events. Its error is then nil beside that of a million episodes.
constexpr double census = 1e12;

ComparedExposure other_crashes(const Controls& controls, Index cluster) {
  ComparedExposure reference{.exposure = controls.crashes(controls.cohort.programs_of(cluster)),
                             .own_cluster = cluster,
                             .own_scale = controls.scale(cluster)};
  double variance = reference.exposure->variance();
  for (const Cell& cell : controls.cohort.cells_of(cluster)) {
    if (cell.episodes > 0) variance -= controls.control_weight(cell) * controls.control_weight(cell) / cell.episodes;
  }
  const double total = reference.exposure->total() - controls.load(cluster);
  if (total < 1e-6 || variance < 1e-9) return reference;
  reference.total = total;
  // Kish's effective sample size.
  reference.size = total * total / variance;
  return reference;
}

}  // namespace

ComparedExposure ComparedExposure::exact(std::shared_ptr<const Exposure> whole) {
  const double total = whole->total();
  return {.exposure = std::move(whole), .total = total, .size = census};
}

double ComparedExposure::with_feature(Index feature, double own) const {
  if (total <= 0) return 0;
  return std::clamp((exposure->counts().weight_of(feature) - own * own_scale) / total, 0.0, 1.0) * size;
}

double ComparedExposure::on_host(Index host, double own) const {
  if (total <= 0) return 0;
  return std::clamp((exposure->weight_of_host(host) - own * own_scale) / total, 0.0, 1.0) * size;
}

Baseline::Baseline(const Controls& all, Index own_cluster)
    : controls(all),
      cohort(all.cohort),
      cluster(own_cluster),
      cells(pointers_to(cohort.cells_of(cluster))),
      crashes_(other_crashes(all, cluster)) {
  if (cohort.fleet == nullptr || !cohort.fleet->fits_selection) return;
  // The hours cover all programs, so they mislead if this one runs on only some of the hosts.
  const std::vector<Index>& programs = cohort.programs_of(cluster);
  if (controls.is_whole_fleet(programs) ||
      (crashes_.size < thresholds::enough_controls && !controls.have_hosts_of_their_own(programs)))
    hours_ = ComparedExposure::exact(controls.hours());
}

ComparedExposure Baseline::for_hosts() const {
  if (hours_) return *hours_;
  if (crashes_.size >= thresholds::enough_controls) return crashes_;
  Cells known = cells;
  for (const Exposure::Row& row : crashes_.exposure->rows()) known.push_back(row.cell);
  return ComparedExposure::exact(std::make_shared<const Exposure>(Exposure::of_hosts(cohort, known)));
}

const FeatureCounts& Baseline::cases() const {
  if (!cases_) cases_ = cohort.tallier().exposures(cells, [this](const Cell& cell) { return controls.weight(cell); });
  return *cases_;
}

std::optional<double> Baseline::expected_share(Index feature) const {
  const ComparedExposure& reference = is_by_hours(feature) ? *hours_ : crashes_;
  if (reference.size < 1 - 1e-9) return std::nullopt;
  return reference.with_feature(feature, cases().weight_of(feature)) / reference.size;
}

double Baseline::chance_of(double with, double size, double share, bool by_hours) const {
  return by_hours ? binomial_tail(with, size, share)
                  : TwoByTwo{with, size - with, share * crashes_.size, (1 - share) * crashes_.size}.fisher_p();
}

}  // namespace inquest
