#include "study/verdict/scatter.h"

#include <algorithm>
#include <map>
#include <set>

#include "model/mechanism.h"
#include "study/counts/statistics.h"

namespace inquest {
namespace {

/// The mechanisms in which a pointer, a return address or the stack has a value that the program never gave it.
constexpr std::array corruptions = {mechanisms::wild_pointer,       mechanisms::bit_flip,
                                    mechanisms::wild_jump,          mechanisms::wild_call,
                                    mechanisms::stack_pointer_skew, mechanisms::return_address_overwritten,
                                    mechanisms::misaligned_access,  mechanisms::heap_corruption,
                                    mechanisms::stack_smash,        mechanisms::context_clobbered};
/// Hardware can cause these too, but they are far more often the program's own.
constexpr std::array other_faults = {mechanisms::null_dereference, mechanisms::null_call, mechanisms::use_after_free,
                                     mechanisms::division_by_zero, mechanisms::unknown};

/// Episodes by distinct fault: its module or else its program, its site, and its flipped bit.
using Spread = std::map<std::tuple<Index, std::string_view, std::optional<int>>, std::uint64_t>;

bool is_scattered(const Spread& spread, std::size_t least) {
  const auto one_offs = static_cast<std::size_t>(
      std::ranges::count_if(spread, [](const auto& entry) { return entry.second < thresholds::min_episodes; }));
  return spread.size() >= least && (one_offs >= thresholds::min_one_offs || spread.size() >= thresholds::wide_scatter);
}

std::optional<int> busy_core(const Cohort& cohort, const Cells& on_host) {
  std::map<int, std::uint64_t> here;
  std::set<Index> programs;
  double known = 0;
  for (const Cell* cell : on_host) {
    if (cell->cpu < 0) continue;
    here[cell->cpu] += cell->episodes;
    known += cell->episodes;
    programs.insert(cell->program);
  }
  const auto most = std::ranges::max_element(here, {}, [](const auto& entry) { return entry.second; });
  if (most == here.end() || static_cast<double>(most->second) < thresholds::busy_core_share * known)
    return std::nullopt;
  double others = 0;
  double others_on_core = 0;
  for (const auto& [program, cells] : cohort.by_program()) {
    if (!programs.contains(program)) continue;
    for (const Cell* cell : cells) {
      if (cell->cpu < 0 || (cell->host == on_host.front()->host && std::ranges::binary_search(on_host, cell))) continue;
      others += cell->episodes;
      if (cell->cpu == most->first) others_on_core += cell->episodes;
    }
  }
  // The first episode selects the core, so it is not counted as evidence.
  const double chance =
      binomial_tail(static_cast<double>(most->second - 1), known - 1, (others_on_core + 1) / (others + 1));
  return chance < thresholds::busy_core_limit ? std::optional(most->first) : std::nullopt;
}

}  // namespace

std::vector<FaultSite> faults_of(const Cohort& cohort, const Cells& cells, const FaultLookup& look_up) {
  std::vector<std::uint64_t> wanted;
  for (const Cell* cell : cells) {
    const Cluster& cluster = cohort.population.clusters[cell->cluster];
    if (cell->episodes > 0 && (cluster.mechanism.empty() || !has_site(cluster))) wanted.push_back(cell->example);
  }
  const std::map<std::uint64_t, FaultSite> found =
      look_up && !wanted.empty() ? look_up(wanted) : std::map<std::uint64_t, FaultSite>();
  std::vector<FaultSite> faults;
  faults.reserve(cells.size());
  for (const Cell* cell : cells) {
    const Cluster& cluster = cohort.population.clusters[cell->cluster];
    const auto known = found.find(cell->example);
    faults.push_back(
        known != found.end()
            ? known->second
            : FaultSite{cluster.mechanism, has_site(cluster) || look_up ? cluster.site : std::to_string(cell->stack)});
  }
  return faults;
}

Scatter measure_scatter(const Cohort& cohort, const Cells& on_host, const std::vector<FaultSite>& faults) {
  Spread corrupt;
  Spread any;
  std::set<Index> programs;
  std::set<std::pair<Index, std::string_view>> sites;
  std::set<int> bits;
  for (std::size_t i = 0; i < on_host.size(); ++i) {
    const Cell& cell = *on_host[i];
    const FaultSite& fault = faults[i];
    const bool is_corruption = std::ranges::count(corruptions, fault.mechanism) > 0;
    if (cell.episodes == 0 || (!is_corruption && std::ranges::count(other_faults, fault.mechanism) == 0)) continue;
    // One bug in a library is one site, whichever programs load it.
    const bool is_in_library = !fault.module.empty() && fault.module != cohort.population.names[cell.program];
    const Index code = cell.site_module != 0 ? cell.site_module : is_in_library ? 0 : cell.program;
    any[{code, fault.site, fault.flipped_bit}] += cell.episodes;
    if (is_corruption) corrupt[{code, fault.site, fault.flipped_bit}] += cell.episodes;
    programs.insert(cell.program);
    sites.emplace(code, fault.site);
    if (fault.flipped_bit) bits.insert(*fault.flipped_bit);
  }
  Scatter scatter{programs.size(), sites.size(), bits.size(), busy_core(cohort, on_host)};
  scatter.is_like_hardware =
      is_scattered(corrupt, thresholds::min_scatter) ||
      (programs.size() >= thresholds::min_scatter_programs && is_scattered(any, thresholds::min_scatter)) ||
      (scatter.core && is_scattered(any, thresholds::min_scatter_on_a_core));
  return scatter;
}

}  // namespace inquest
