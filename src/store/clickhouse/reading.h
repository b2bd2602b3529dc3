#pragma once

#include <unordered_map>

#include <algorithm>
#include "store/clickhouse/connection.h"
#include "store/store.h"

namespace inquest::clickhouse {

using ModuleLists = std::unordered_map<std::uint64_t, std::vector<ModuleIdentity>>;

/// Fills in the lists of these keys.
void read_module_lists(const Connection& connection, const std::vector<std::uint64_t>& keys, ModuleLists& lists);

/// The cases that meet a condition on `case_rows`, in order of id, a few thousand at a time.
void read_cases(const Connection& connection, const std::string& where, const Store::Visitor<Case>& visit);

constexpr std::string_view sort_on_disk = "&max_bytes_before_external_sort=400000000";

/// For a LIMIT clause, whose two numbers the server adds.
constexpr std::uint64_t bounded(std::uint64_t count) {
  return std::min(count, std::uint64_t{1} << 40);
}

/// Newest first. Only the offset and the limit of `page` apply.
void read_summaries(const Connection& connection, const std::string& where, const CaseQuery& page,
                    const Store::Visitor<CaseSummary>& visit);

SearchResult search_cases(const Connection& connection, const SearchQuery& query);

/// The shards do the counting, and send each distinct text and set only once.
Population read_population(const Connection& connection, const PopulationQuery& query);
std::vector<CaseReference> read_references(const Connection& connection, std::span<const std::uint64_t> id_hashes);

QueryResult run_user_query(const Connection& connection, std::string_view sql);

}  // namespace inquest::clickhouse
