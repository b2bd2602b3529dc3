#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace inquest {

/// Sets up the servers in DEBUGINFOD_URLS. Call it before starting workers: they share each server's state,
/// so a dead server costs only one timeout.
void start_debuginfod();

enum class Served : std::uint8_t { executable, debuginfo };

/// The file's path in the client's cache; empty if no server has it.
std::string fetch_from_debuginfod(const std::string& build_id, Served kind);

/// Adds a warning for each server that failed.
void add_debuginfod_warnings(std::vector<std::string>& warnings);

}  // namespace inquest
