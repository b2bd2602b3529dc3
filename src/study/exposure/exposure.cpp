#include "study/exposure/exposure.h"

#include <algorithm>
#include <cmath>
#include <random>
#include "model/case.h"

namespace inquest {
namespace {

constexpr std::size_t host_class_count = 48;

}  // namespace

Exposure::Exposure(const Cohort& cohort, Basis basis, std::vector<Row> rows)
    : cohort_(cohort), basis_(basis), rows_(std::move(rows)) {
  for (const Row& row : rows_) {
    total_ += row.weight;
    if (basis == Basis::other_crashes) variance_ += row.weight * row.weight / row.cell->episodes;
  }
}

Exposure Exposure::of_hours(const Cohort& cohort) {
  std::vector<Row> rows;
  for (const ServicePeriod& period : cohort.fleet->periods) {
    if (period.hours > 0)
      rows.push_back({.period = &period, .host = period.host, .label_set = period.label_set, .weight = period.hours});
  }
  return {cohort, Basis::fleet, std::move(rows)};
}

Exposure Exposure::of_hosts(const Cohort& cohort, const Cells& cells) {
  std::vector<Row> rows;
  rows.reserve(cells.size());
  for (const Cell* cell : cells) rows.push_back({nullptr, cell, cell->host, cell->label_set, cell->module_set, 1});
  std::ranges::stable_sort(rows, {}, &Row::host);
  const auto repeats = std::ranges::unique(rows, {}, &Row::host);
  rows.erase(repeats.begin(), repeats.end());
  return {cohort, Basis::hosts, std::move(rows)};
}

const FeatureCounts& Exposure::counts() const {
  if (!counts_) {
    for (const Row& row : rows_) cohort_.tallier().add(row.label_set, row.module_set, row.host, row.weight);
    counts_ = cohort_.tallier().take();
  }
  return *counts_;
}

double Exposure::weight_of_silent_logs(Index feature) const {
  const Population& population = cohort_.population;
  const auto subject_of = [&](Index index) {
    const Feature& named = population.features[index];
    return std::pair(named.is_code(),
                     named.is_code() ? std::string_view(named.value).substr(0, named.value.find('@')) : named.name);
  };
  if (!log_weight_) {
    for (const Row& row : rows_) {
      if (row.cell != nullptr && trait_named(population, *row.cell, reporter_trait))
        cohort_.tallier().add(row.label_set, row.module_set, row.host, row.weight);
    }
    const FeatureCounts counts = cohort_.tallier().take();
    log_weight_ = counts.total;
    for (const FeatureCounts::Count& count : counts.features) {
      if (population.features[count.feature].kind != Feature::Kind::module_version)
        log_weight_by_subject_[subject_of(count.feature)] += count.weight;
    }
  }
  const auto known = log_weight_by_subject_.find(subject_of(feature));
  return std::max(0.0, *log_weight_ - (known != log_weight_by_subject_.end() ? known->second : 0));
}

const std::vector<Exposure::HostWeight>& Exposure::hosts() const {
  if (!hosts_.empty()) return hosts_;
  // An array by host is faster than sorting, unless the rows are few.
  if (rows_.size() * 16 > cohort_.population.hosts.size()) {
    std::vector<double> weights(cohort_.population.hosts.size());
    for (const Row& row : rows_) {
      if (row.host >= weights.size()) weights.resize(std::size_t{row.host} + 1);
      weights[row.host] += row.weight;
    }
    for (Index host = 0; host < weights.size(); ++host) {
      if (weights[host] > 0) hosts_.push_back({host, weights[host]});
    }
  } else {
    std::map<Index, double> weights;
    for (const Row& row : rows_) weights[row.host] += row.weight;
    for (const auto& [host, weight] : weights) hosts_.push_back({host, weight});
  }
  return hosts_;
}

double Exposure::weight_of_host(Index host) const {
  const auto found = std::ranges::lower_bound(hosts(), host, {}, &HostWeight::host);
  return found != hosts_.end() && found->host == host ? found->weight : 0;
}

std::size_t Exposure::class_of(double host_weight) const {
  // Two classes to a doubling, with the mean weight in the middle.
  const double mean = total_ / static_cast<double>(hosts().size());
  const double place = 2 * std::log2(std::max(host_weight / mean, 1e-9)) + host_class_count / 2.0;
  return static_cast<std::size_t>(std::clamp(place, 0.0, host_class_count - 1.0));
}

const std::vector<Exposure::HostClass>& Exposure::host_classes() const {
  if (!classes_.empty()) return classes_;
  classes_.resize(host_class_count);
  for (const HostWeight& host : hosts()) {
    HostClass& own = classes_[class_of(host.weight)];
    own.hosts += 1;
    own.weight += host.weight;
  }
  return classes_;
}

std::vector<Exposure::Row> Exposure::sample(std::size_t size) const {
  size = std::min(size, thresholds::max_rows);
  if (rows_.size() <= size) return rows_;
  if (by_priority_.empty()) {
    std::mt19937_64 random;
    std::vector<std::pair<double, Index>> order;
    order.reserve(rows_.size());
    for (const Row& row : rows_) {
      const double uniform = static_cast<double>((random() >> 11) + 1) * 0x1p-53;
      order.emplace_back(row.weight / uniform, static_cast<Index>(order.size()));
    }
    const auto kept = order.begin() + static_cast<std::ptrdiff_t>(std::min(order.size(), thresholds::max_rows + 1));
    std::nth_element(order.begin(), kept - 1, order.end(), std::greater());
    std::sort(order.begin(), kept, std::greater());
    for (auto next = order.begin(); next != kept; ++next) by_priority_.push_back({next->first, rows_[next->second]});
  }
  std::vector<Row> drawn;
  drawn.reserve(size);
  for (const Priority& next : std::span(by_priority_).first(size))
    drawn.emplace_back(next.row).weight = std::max(next.row.weight, by_priority_[size].priority);
  return drawn;
}

}  // namespace inquest
