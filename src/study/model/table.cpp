#include "study/model/table.h"

#include <algorithm>

namespace inquest {
namespace {

/// Adds a period of service as two rows, if only a part of it lies in `period`.
void add_hours(const Period& span, const std::optional<Period>& period, Table::Row row, std::vector<Table::Row>& rows) {
  const double inside = period && span.length() > 0 ? overlap(span, *period).length() / span.length() : 0;
  const double exposure = row.exposure;
  for (const bool in_period : {true, false}) {
    row.in_period = in_period;
    row.exposure = exposure * (in_period ? inside : 1 - inside);
    if (row.exposure > 0) rows.push_back(row);
  }
}

}  // namespace

Table::Table(const Cohort& cohort, const Cells& cells, std::span<const double> weights,
             const ComparedExposure& reference, const Options& options)
    : basis(reference.basis()) {
  std::vector<Exposure::Row> drawn = reference.exposure->sample(options.max_rows);
  const bool is_sample = drawn.size() < reference.exposure->rows().size();
  if (reference.own_cluster)
    std::erase_if(drawn, [&](const Exposure::Row& row) { return row.cell->cluster == reference.own_cluster; });
  // A sample of hours is no more precise than as many controls.
  double total = 0;
  double squares = 0;
  for (const Exposure::Row& row : drawn) total += row.weight;
  for (const Exposure::Row& row : drawn) squares += (row.weight / total) * (row.weight / total);
  const double size = is_sample ? std::min(reference.size, 1 / squares) : reference.size;

  const auto row_of = [&](const Cell& cell) {
    const bool in_period = options.period && cell.first != no_time && options.period->contains(cell.first);
    return Row{.host = cell.host,
               .label_set = cell.label_set,
               .module_set = cell.module_set,
               .in_period = in_period,
               .time = cell.first};
  };
  std::vector<Row> unsorted;
  unsorted.reserve(cells.size() + drawn.size());
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (cells[i]->episodes == 0) continue;
    Row& row = unsorted.emplace_back(row_of(*cells[i]));
    row.episodes = cells[i]->episodes;
    row.cases = weights[i];
  }
  for (const Exposure::Row& piece : drawn) {
    const double exposure = piece.weight / total * size;
    if (piece.period != nullptr) {
      const Period& window = cohort.fleet->window;
      add_hours(overlap(piece.period->span(window), window), options.period,
                {.host = piece.host, .label_set = piece.label_set, .exposure = exposure}, unsorted);
      continue;
    }
    Row& row = unsorted.emplace_back(row_of(*piece.cell));
    row.control_episodes = basis == Basis::other_crashes ? piece.cell->episodes : 0;
    row.exposure = exposure;
  }

  std::vector<std::uint64_t> order;
  order.reserve(unsorted.size());
  for (const Row& row : unsorted) order.push_back(std::uint64_t{row.host} << 32 | order.size());
  std::ranges::sort(order);
  rows.reserve(order.size());
  for (const std::uint64_t key : order) rows.push_back(unsorted[static_cast<std::uint32_t>(key)]);
}

}  // namespace inquest
