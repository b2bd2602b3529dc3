#pragma once

#include "store/clickhouse/tables.h"

namespace inquest::clickhouse {

/// Deletes on each server, and returns when all have finished.
void delete_before(const Connection& connection, const Layout& layout, Time time);

void delete_cases(const Connection& connection, const Layout& layout, std::span<const std::string> ids);

}  // namespace inquest::clickhouse
