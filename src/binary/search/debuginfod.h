#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace inquest {

/// Readies the servers in DEBUGINFOD_URLS. Call it before starting workers: they share what is learnt of each server,
/// so one that is dead costs a single time-out.
void start_debuginfod();

enum class Served : std::uint8_t { executable, debuginfo };

/// The file's path in the client's cache; empty if no server has it.
std::string fetch_from_debuginfod(const std::string& build_id, Served kind);

/// One for each server that was given up.
void add_debuginfod_warnings(std::vector<std::string>& warnings);

}  // namespace inquest
