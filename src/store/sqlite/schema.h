#pragma once

#include <span>

namespace inquest {

/// The SQL that upgrades the database to each version in turn. The number of steps is the latest version.
using Migrations = std::span<const char* const>;

Migrations released_migrations();

}  // namespace inquest
